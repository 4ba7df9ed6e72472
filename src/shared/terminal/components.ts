// What a module can put on the terminal beyond the plain data of `pith.ui`: anything that maps a width to lines.
// Only the full terminal UI offers this, so a module needs a plain way to do without it.

import type { CustomMessage, ToolCall, ToolResult } from "../../core.ts";
import type { Keymap } from "./keymap.ts";
import type { Key } from "./keys.ts";

declare module "../../core/app/hooks.ts" {
  interface Hooks {
    /** Comes once, before `load`. */
    terminal_opened: { terminal: Terminal };
    /** The user pressed the key that interrupts, which also comes while pith is idle. */
    escape: object;
    /** The user is about to quit. Add a line for each thing that would stop with pith, such as `job 2: npm run dev`. */
    before_quit: { stopping: string[] };
  }
}

/** Lines may hold colours, links and one `CARET`. Any other escape sequence is dropped, and a throw is shown in place. */
export interface Widget {
  /** `height` is the room there is. Lines that are too wide or too many are clipped. */
  render(width: number, height: number): string[];
}

export interface Component extends Widget {
  handleKey(key: Key): void;
}

export interface Space {
  width: number;
  /** The pager's view, which leaves nothing out. */
  full?: boolean;
}

export type Call = Pick<ToolCall, "id" | "name" | "arguments">;

/** Draws parts of the transcript. Undefined leaves the part to the next painter, and in the end to pith. */
export interface Painter {
  /** A call's heading, which pith puts behind the mark for running, done or failed. */
  call?(call: Call, space: Space): string[] | undefined;
  /** What stands under the heading. While `isRunning`, the result is the latest update. */
  result?(call: Call, result: ToolResult, space: Space & { isRunning: boolean }): string[] | undefined;
  message?(message: CustomMessage, space: Space): string[] | undefined;
  /** An entry that was just added to the session. pith itself shows none. */
  entry?(entry: object, space: Space): string[] | undefined;
}

export interface Terminal {
  readonly width: number;
  readonly height: number;
  readonly keymap: Keymap;
  /** What the user has typed and not sent. */
  readonly draft: string;
  /** Call it when a component has changed by anything but a key. */
  redraw(): void;
  /** Shows the component in the editor's place, in turn with other dialogs, until `closed` is aborted. */
  showDialog(component: Component, closed: AbortSignal): Promise<void>;
  /** Shares its keys with the `setWidget` of `pith.ui`. Without a widget, it removes the one under that key. */
  setWidget(key: string, widget?: Widget, placement?: "aboveEditor" | "belowEditor"): void;
  /** Returns the function that takes the painter back. */
  addPainter(painter: Painter): () => void;
}
