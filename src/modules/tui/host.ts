// The two sides of the terminal UI. The client turns input into calls on pith, and events into lines. A host reads the
// keyboard and shows the lines: either the full interface, or the plain line mode.

import type { Chosen, Menu } from "../../shared/picker.ts";
import type { Terminal } from "../../shared/terminal/components.ts";
import type { ApprovalView, Verdict } from "./terminal/approval-dialog.ts";
import type { TextQuestion } from "./terminal/dialogs.ts";
import type { Document } from "./terminal/pager.ts";

/** The line mode leaves out the optional methods. */
export interface Output {
  readonly width: number;
  print(lines: string[]): void;
  printImage(base64: string, placeholder: string): void;
  /** Something that may be on screen has changed. The change shows with the next frame, unless it is wanted `now`. */
  redraw(now?: boolean): void;
  /** Gets the attention of someone who is in another window. */
  alert(message: string): void;
  clear?(): void;
  setTitle?(title: string): void;
  copy?(text: string): void;
}

export interface Host {
  readonly output: Output;
  /** The line mode has none. */
  readonly terminal?: Terminal;
  open(): void;
  close(): Promise<void>;

  /** These give undefined when the user cancels or `signal` is aborted. Call them through `Client.inTurn`. */
  choose<Value>(menu: Menu<Value>, signal?: AbortSignal): Promise<Chosen<Value> | undefined>;
  ask(question: TextQuestion, signal?: AbortSignal): Promise<string | undefined>;
  approve(approval: ApprovalView, signal?: AbortSignal): Promise<Verdict | undefined>;
  showDocument(document: Document): void;

  /** Puts text in the editor. With `keepDraft`, the text goes before what the user has typed. */
  setDraft(text: string, keepDraft?: boolean): void;
}
