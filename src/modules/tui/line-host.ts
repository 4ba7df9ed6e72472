// The plain line mode, for TERM=dumb and screen readers: whole lines in, whole lines out, and no escape sequence.
// The terminal's own line editing does the rest.

import { createInterface, type Interface } from "node:readline";
import { plainText, spawn, within, writeOut } from "../../core.ts";
import { fuzzyFilter } from "../../shared/fuzzy.ts";
import type { Chosen, Menu } from "../../shared/picker.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";
import type { Client } from "./client.ts";
import type { Host, Output } from "./host.ts";
import { type ApprovalView, type Verdict, verdictOf } from "./terminal/approval-dialog.ts";
import type { TextQuestion } from "./terminal/dialogs.ts";
import { takeOverInterrupt } from "./terminal/interrupt.ts";
import type { Document } from "./terminal/pager.ts";

const MAX_CHOICES = 30;
/** Marks that a screen reader would spell out or skip. */
const SPOKEN: Record<string, string> = { "┃": "You:", "●": "Tool:", "✗": "Failed:", "!": "Warning:", "◆": "Note:" };

export class LineHost implements Host, Output {
  readonly output: Output = this;
  /** Wide enough that the terminal, not pith, breaks the lines. */
  readonly width = 2000;
  #input: Interface | undefined;
  #onAnswer: ((line: string | undefined) => void) | undefined;
  #update: Timer | undefined;
  #prompted = false;
  #restoreInterrupt: (() => void) | undefined;

  constructor(private readonly client: Client) {}

  open(): void {
    this.#input = createInterface({ input: process.stdin, terminal: false });
    this.#input.on("line", (line) => this.#onLine(line)).on("close", () => this.client.ended.resolve(0));
    this.#restoreInterrupt = takeOverInterrupt(() => this.#onInterrupt());
  }

  async close(): Promise<void> {
    clearTimeout(this.#update);
    this.#input?.close();
    this.#input = undefined;
    this.#restoreInterrupt?.();
    this.print([]);
  }

  print(lines: string[]): void {
    const spoken = (line: string): string =>
      line.replace(/^(?:\x1b\[\d+m)+(.)/, (start, mark) => SPOKEN[mark] ?? start);
    writeOut((this.#prompted ? "\n" : "") + lines.map((line) => `${plainText(spoken(line))}\n`).join(""));
    this.#prompted = false;
  }

  redraw(): void {
    this.#update ??= setTimeout(() => {
      this.#update = undefined;
      this.client.transcript.update();
      if (this.#input && !this.client.activity.busy && !this.#onAnswer) this.#prompt("\n> ");
    }, 30);
  }

  printImage(_: string, placeholder: string): void {
    this.print([placeholder]);
  }

  async choose<Value>(menu: Menu<Value>, signal?: AbortSignal): Promise<Chosen<Value> | undefined> {
    this.print(["", menu.title, ...(menu.message ? [menu.message] : [])]);
    for (let query = menu.query ?? ""; ; ) {
      const items = fuzzyFilter(menu.items, query, (item) => item.label).slice(0, MAX_CHOICES);
      this.print(numbered(items));
      const line = (await this.#readLine("A number, words to search for, or nothing to cancel: ", signal))?.trim();
      const item = items[Number(line) - 1];
      if (!line || item) return item && { value: item.value };
      query = line;
    }
  }

  async ask({ title, initial = "", secret }: TextQuestion, signal?: AbortSignal): Promise<string | undefined> {
    this.print(["", title, ...(initial ? [initial] : [])]);
    if (secret) await this.#stty("-echo");
    const line = await this.#readLine("Your answer: ", signal);
    if (secret) await this.#stty("echo");
    return line === "" ? initial : line;
  }

  async approve(approval: ApprovalView, signal?: AbortSignal): Promise<Verdict | undefined> {
    const { title, why, body, choices } = approval;
    this.print(["", title, ...(why ? [why] : []), ...body(this.width), ...numbered(choices)]);
    const line = await this.#readLine("A number, y or n. Other words are a reason for no: ", signal);
    return verdictOf(approval, line ?? "");
  }

  showDocument(document: Document): void {
    this.print(document.parts.flatMap((part) => ["", ...part(this.width)]));
  }

  setDraft(text: string): void {
    if (text) this.print([`To send if you want: ${text}`]);
  }

  alert(): void {
    writeOut("\x07");
  }

  #stty(mode: string): Promise<number> {
    const env = trustedEnv(this.client.pith);
    return spawn(["stty", mode], { env, stdio: ["inherit", "ignore", "ignore"], kind: "terminal" }).exited;
  }

  #onLine(line: string): void {
    this.#prompted = false;
    if (this.#onAnswer) this.#onAnswer(line);
    else if (line.trim()) void this.client.submit(line.trimEnd());
    else this.redraw();
  }

  #onInterrupt(): void {
    if (this.#onAnswer) this.#onAnswer(undefined);
    else if (this.client.activity.busy) void this.client.attempt(() => this.client.interrupt());
    else this.client.ended.resolve(130);
  }

  #prompt(text: string): void {
    if (!this.#prompted) writeOut(text);
    this.#prompted = true;
  }

  async #readLine(prompt: string, signal?: AbortSignal): Promise<string | undefined> {
    if (signal?.aborted) return undefined;
    const { promise, resolve } = Promise.withResolvers<string | undefined>();
    this.#onAnswer = resolve;
    this.#prompt(prompt);
    const line = await within(Infinity, promise, signal);
    this.#onAnswer = undefined;
    this.redraw();
    return line;
  }
}

function numbered(items: { label: string; detail?: string }[]): string[] {
  return items.map(({ label, detail }, index) => `${index + 1}. ${label}${detail ? ` (${detail})` : ""}`);
}
