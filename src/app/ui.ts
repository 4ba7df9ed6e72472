// How a feature talks to the user, in any mode. A dialog goes out as an event and its answer comes back as a command.

import type { Listener } from "../agent/types.ts";
import type { AppEvent, Dialog, Display } from "./events.ts";

export interface Answer {
  value?: string;
  confirmed?: boolean;
  cancelled?: boolean;
}

interface Patience {
  /** Milliseconds. */
  timeout?: number;
  signal?: AbortSignal;
}

export class Ui {
  /** False when nobody can answer: every dialog is then cancelled at once. */
  available: boolean;
  #emit: Listener<AppEvent>;
  #open = new Map<string, (answer: Answer) => void>();
  #nextId = 1;

  constructor(emit: Listener<AppEvent>, available: boolean) {
    this.#emit = emit;
    this.available = available;
  }

  /** Returns one of the options, or nothing. */
  async select(
    title: string,
    options: string[],
    more: Patience & { message?: string } = {},
  ): Promise<string | undefined> {
    const { value } = await this.#ask({ method: "select", title, options, message: more.message }, more);
    return options.find((option) => option === value);
  }

  async confirm(title: string, message: string, more: Patience = {}): Promise<boolean> {
    return (await this.#ask({ method: "confirm", title, message }, more)).confirmed === true;
  }

  async input(
    title: string,
    placeholder?: string,
    more: Patience & { secret?: boolean } = {},
  ): Promise<string | undefined> {
    return (await this.#ask({ method: "input", title, placeholder, secret: more.secret }, more)).value;
  }

  async editor(title: string, prefill?: string, more: Patience = {}): Promise<string | undefined> {
    return (await this.#ask({ method: "editor", title, prefill }, more)).value;
  }

  notify(message: string, notifyType: "info" | "warning" | "error" = "info", format?: "diff"): void {
    this.show({ method: "notify", message, notifyType, format });
  }

  /** A status, a widget, the title or the editor's text. */
  show(display: Display): void {
    void this.#emit({ type: "extension_ui_request", id: String(this.#nextId++), ...display });
  }

  answer(id: string, answer: Answer): void {
    this.#open.get(id)?.(answer.cancelled ? {} : answer);
  }

  /** The user has left. */
  close(): void {
    this.available = false;
    for (const id of this.#open.keys()) this.#cancel(id);
  }

  async #ask(dialog: Dialog, { timeout, signal }: Patience): Promise<Answer> {
    if (!this.available || signal?.aborted) return {};
    const id = String(this.#nextId++);
    const { promise, resolve } = Promise.withResolvers<Answer>();
    const cancel = (): void => this.#cancel(id);
    const timer = timeout ? setTimeout(cancel, timeout) : undefined;
    signal?.addEventListener("abort", cancel);
    this.#open.set(id, resolve);
    void this.#emit({ type: "extension_ui_request", id, ...dialog, timeout });
    const answer = await promise;
    this.#open.delete(id);
    clearTimeout(timer);
    signal?.removeEventListener("abort", cancel);
    return answer;
  }

  #cancel(id: string): void {
    this.answer(id, {});
    void this.#emit({ type: "extension_ui_closed", id });
  }
}
