// How pith talks to the user, in any mode. A dialog goes out as an event, and the client calls `answer`.

import type { Listener } from "../agent/types.ts";
import { within } from "../io/within.ts";
import type { AppEvent, Dialog, Display } from "./events.ts";

export interface DialogAnswer {
  value?: string;
  confirmed?: boolean;
  cancelled?: boolean;
}

export interface DialogOptions {
  /** Milliseconds. */
  timeout?: number;
  signal?: AbortSignal;
}

type NoteFormat = Extract<Display, { method: "notify" }>["format"];
type InputOptions = DialogOptions & { secret?: boolean };

export class Ui {
  readonly #open = new Map<string, { dialog: Dialog; resolve: (answer: DialogAnswer) => void }>();
  readonly #warned = new Set<string>();
  #nextId = 1;

  constructor(
    private readonly emit: Listener<AppEvent>,
    /** False when nobody can answer: every dialog is then cancelled at once. Only `close` changes it. */
    public available: boolean,
  ) {}

  /** Returns one of the options, or nothing. */
  async select(title: string, options: string[], more: DialogOptions & { message?: string } = {}) {
    const { value } = await this.ask({ method: "select", title, options, message: more.message }, more);
    return options.find((option) => option === value);
  }

  async confirm(title: string, message: string, more?: DialogOptions): Promise<boolean> {
    return (await this.ask({ method: "confirm", title, message }, more)).confirmed === true;
  }

  async input(title: string, placeholder?: string, more?: InputOptions): Promise<string | undefined> {
    return (await this.ask({ method: "input", title, placeholder, secret: more?.secret }, more)).value;
  }

  async ask(dialog: Dialog, { timeout, signal }: DialogOptions = {}): Promise<DialogAnswer> {
    if (!this.available || signal?.aborted) return {};
    const id = String(this.#nextId++);
    const answered = new Promise<DialogAnswer>((resolve) => this.#open.set(id, { dialog, resolve }));
    void this.emit({ type: "extension_ui_request", id, ...dialog, timeout });
    const answer = await within(timeout || Infinity, answered, signal);
    if (!answer) this.#cancel(id);
    return answer ?? {};
  }

  notify(message: string, notifyType: "info" | "warning" | "error" = "info", format?: NoteFormat): void {
    this.show({ method: "notify", message, notifyType, format });
  }

  readonly warn = (message: string): void => this.notify(message, "warning");

  readonly warnOnce = (message: string): void => {
    if (!this.#warned.has(message)) this.warn(message);
    this.#warned.add(message);
  };

  /** A status, a widget, the title or the editor's text. */
  show(display: Display): void {
    void this.emit({ type: "extension_ui_request", id: String(this.#nextId++), ...display });
  }

  /** Gives the dialog, if it was still open. */
  answer(id: string, answer: DialogAnswer): Dialog | undefined {
    const open = this.#open.get(id);
    this.#open.delete(id);
    open?.resolve(answer.cancelled ? {} : answer);
    return open?.dialog;
  }

  /** The user has left: open and later dialogs count as cancelled. */
  close(): void {
    this.available = false;
    this.cancelDialogs();
  }

  cancelDialogs(): void {
    for (const id of this.#open.keys()) this.#cancel(id);
  }

  #cancel(id: string): void {
    this.answer(id, {});
    void this.emit({ type: "extension_ui_closed", id });
  }
}
