// `pith login [provider] [--key | --browser | --device]` and `pith logout [provider]`.

import { createInterface } from "node:readline";
import { Writable } from "node:stream";
import { writeErr } from "../../../core/io/stdio.ts";
import { plainText } from "../../../core/io/text.ts";
import { UsageError } from "../../../shared/usage.ts";
import type { AllModels } from "../models.ts";
import { type Asker, METHODS, type Method, methodsOf, signIn, signOut } from "./sign-in.ts";

export async function login(args: string[], models: AllModels): Promise<number> {
  const flagged = (Object.keys(METHODS) as Method[]).find((method) => args.includes(`--${method}`));
  const rest = args.filter((arg) => arg !== `--${flagged}`);
  const name = nameIn(rest, "pith login [provider] [--key | --browser | --device]");
  const method = flagged ?? (name && !process.stdin.isTTY ? unaskedMethod(models, name) : undefined);
  return converse((ask) => signIn(models, ask, name, method));
}

export async function logout(args: string[], models: AllModels): Promise<number> {
  const name = nameIn(args, "pith logout [provider]");
  return converse((ask) => signOut(models, ask, name));
}

/** The message never repeats an argument: a second one is probably a key. */
function nameIn(args: string[], usage: string): string | undefined {
  if (args.length > 1 || args[0]?.startsWith("-")) throw new UsageError(`Usage: ${usage}`);
  return args[0];
}

/** What is piped in for a vendor is its key. */
function unaskedMethod(models: AllModels, name: string): Method | undefined {
  return models.requireConfig(name).keyVariables ? "key" : methodsOf(models, name)[0];
}

async function converse(dialogue: (ask: Asker) => Promise<unknown>): Promise<number> {
  const questions = new Questions();
  const done = await dialogue(questions).finally(() => questions.close());
  if (!done) writeErr("Nothing was changed.\n");
  return done ? 0 : 1;
}

/** Asks on standard error, and reads a line of standard input for each answer. */
class Questions implements Asker {
  #hidden = false;
  readonly #terminal = Boolean(process.stdin.isTTY);
  readonly #echo = new Writable({
    write: (chunk, _encoding, done) => {
      if (!this.#hidden) writeErr(String(chunk));
      done();
    },
  });
  readonly #reader = createInterface({
    input: process.stdin,
    output: this.#echo,
    terminal: this.#terminal,
    historySize: 0,
  });
  readonly #lines = this.#reader[Symbol.asyncIterator]();

  notify(message: string): void {
    writeErr(`${plainText(message)}\n`);
  }

  async select(title: string, options: string[], more: { signal?: AbortSignal } = {}): Promise<string | undefined> {
    if (options.length === 1 && more.signal) return this.#waitForCancel(title, more.signal);
    this.notify([title, ...options.map((option, index) => `${String(index + 1).padStart(3)}  ${option}`)].join("\n"));
    for (let answer = await this.input("Number or name"); answer; answer = await this.input("Not in the list. Again")) {
      const choice = options.find((option, index) => option === answer || String(index + 1) === answer);
      if (choice) return choice;
    }
  }

  async input(
    title: string,
    hint?: string,
    more: { secret?: boolean; signal?: AbortSignal } = {},
  ): Promise<string | undefined> {
    const prompt = plainText(`${title}${hint ? ` (${hint})` : ""}: `);
    this.#reader.setPrompt(prompt);
    writeErr(prompt);
    this.#hidden = more.secret === true;
    const line = await this.#nextLine(more.signal);
    if (this.#hidden || !this.#terminal || line === undefined) writeErr("\n");
    this.#hidden = false;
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
    const calledOff = new Promise<undefined>((resolve) => signal?.addEventListener("abort", () => resolve(undefined)));
    const next = await Promise.race([this.#lines.next(), calledOff]);
    return next?.done && signal && !this.#terminal ? calledOff : next?.value;
  }
}
