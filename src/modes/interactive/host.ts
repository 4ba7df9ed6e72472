// What the client and the slash commands need of a user interface. The full one and the plain line mode both give it.

import type { Choice, Chosen, TextQuestion } from "../../terminal/dialogs.ts";
import type { Document } from "../../terminal/pager.ts";
import type { Output } from "./transcript.ts";

export interface Host extends Output {
  open(): void;
  close(): Promise<void>;
  /** Something that may be on screen has changed. It shows with the next frame, unless it is wanted `now`. */
  redraw(now?: boolean): void;
  /** Starts on an empty screen, for another session or branch. */
  clear(): void;

  /** Both give undefined when the user cancels or `signal` is aborted. Questions wait for their turn. */
  choose<Value>(choice: Choice<Value>, signal?: AbortSignal): Promise<Chosen<Value> | undefined>;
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
