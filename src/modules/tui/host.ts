// The two sides of the terminal UI. The client turns input into calls on pith and events into lines. A host draws them:
// the full interface, or the plain line mode.

import type { Chosen, Menu } from "../../shared/picker.ts";
import type { TextQuestion } from "./terminal/dialogs.ts";
import type { Document } from "./terminal/pager.ts";
import type { Printer } from "./transcript.ts";

export interface Host extends Printer {
  open(): void;
  close(): Promise<void>;
  /** Something that may be on screen has changed. It shows with the next frame, unless it is wanted `now`. */
  redraw(now?: boolean): void;
  /** Starts on an empty screen, for another session or branch. */
  clear(): void;

  /** Both give undefined when the user cancels or `signal` is aborted. Questions wait for their turn. */
  choose<Value>(menu: Menu<Value>, signal?: AbortSignal): Promise<Chosen<Value> | undefined>;
  ask(question: TextQuestion, signal?: AbortSignal): Promise<string | undefined>;
  read(document: Document): void;

  setDraft(text: string): void;
  /** Returns text that was not sent, without losing what has been typed since. */
  giveBack(text: string): void;

  setTitle(title: string): void;
  /** Gets the attention of someone who is in another window. */
  alert(message: string): void;
  /** False where the terminal cannot be asked to. */
  copy(text: string): boolean;
}
