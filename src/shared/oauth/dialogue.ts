// A sign-in's questions, asked by a subcommand on standard error and answered on standard input.

import { stdin } from "node:process";
import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { type DialogOptions, plainText, writeErr } from "../../core.ts";
import type { Asker } from "./flows.ts";

/** Gives the exit code. A dialogue that returns nothing was given up. */
export async function runDialogue(dialogue: (ask: Asker) => Promise<unknown>): Promise<number> {
  const asker = new StdioAsker();
  const done = await dialogue(asker).finally(() => asker.close());
  if (!done) writeErr("Nothing was changed.\n");
  return done ? 0 : 1;
}

/** Asks on standard error, and reads a line of standard input for each answer. */
class StdioAsker implements Asker {
  #isHidden = false;
  readonly #isTerminal = Boolean(stdin.isTTY);
  readonly #echo = new Writable({
    write: (chunk, _encoding, done) => {
      if (!this.#isHidden) writeErr(String(chunk));
      done();
    },
  });
  readonly #reader = createInterface({ input: stdin, output: this.#echo, terminal: this.#isTerminal, historySize: 0 });
  readonly #lines = this.#reader[Symbol.asyncIterator]();

  notify(message: string): void {
    writeErr(`${plainText(message)}\n`);
  }

  async select(title: string, options: string[], more: DialogOptions = {}): Promise<string | undefined> {
    if (options.length === 1 && more.signal) return this.#waitForCancel(title, more.signal);
    this.notify([title, ...options.map((option, index) => `${String(index + 1).padStart(3)}  ${option}`)].join("\n"));
    for (let answer = await this.input("Number or name"); answer; answer = await this.input("Not in the list. Again")) {
      const choice = options.find((option, index) => option === answer || String(index + 1) === answer);
      if (choice) return choice;
    }
  }

  async input(title: string, hint?: string, more: DialogOptions & { secret?: boolean } = {}) {
    const prompt = plainText(`${title}${hint ? ` (${hint})` : ""}: `);
    this.#reader.setPrompt(prompt);
    writeErr(prompt);
    this.#isHidden = more.secret === true;
    const line = await this.#nextLine(more.signal);
    if (this.#isHidden || !this.#isTerminal || line === undefined) writeErr("\n");
    this.#isHidden = false;
    return line?.trim();
  }

  close(): void {
    this.#reader.close();
  }

  async #waitForCancel(title: string, signal: AbortSignal): Promise<undefined> {
    this.notify(`${title}. Ctrl+C cancels.`);
    while ((await this.#nextLine(signal)) !== undefined);
  }

  /** With a signal, the answer may come from elsewhere, so the end of a pipe is no reason to give up. */
  async #nextLine(signal?: AbortSignal): Promise<string | undefined> {
    const aborted = new Promise<undefined>((resolve) => signal?.addEventListener("abort", () => resolve(undefined)));
    const next = await Promise.race([this.#lines.next(), aborted]);
    return next?.done && signal && !this.#isTerminal ? aborted : next?.value;
  }
}
