// A full-screen reader with search. Its keys are those of `less`.

import { bold, dim, inverse } from "../../../shared/style.ts";
import type { Component } from "../../../shared/terminal/components.ts";
import { Editor } from "../../../shared/terminal/editor.ts";
import type { Keymap } from "../../../shared/terminal/keymap.ts";
import type { Key } from "../../../shared/terminal/keys.ts";
import { wrap } from "../../../shared/terminal/layout.ts";
import { renderSafely } from "./screen.ts";

export interface Document {
  title: string;
  /** A part gives its lines for a width, and is called only when the view comes near it. Wide lines are wrapped. */
  parts: ((width: number) => string[])[];
  startAtEnd?: boolean;
  /** Keys that go to the next or previous row that starts with one of these texts. During a search, `n` is the search's. */
  jumps?: { name: string; next: string; previous: string; starts: string[] }[];
}

const SLICE_MS = 10;

export class Pager implements Component {
  #rows: string[] = [];
  /** How many parts come before `rows` and are not laid out yet. */
  #unseen = 0;
  #width = 0;
  #page = 1;
  #top = 0;
  #typing: Editor | undefined;
  #pattern: RegExp | undefined;
  /** The rows that match, and which of them was visited last. */
  #matches: number[] = [];
  #match = 0;

  constructor(
    private readonly document: Document,
    private readonly keymap: Keymap,
    private readonly done: () => void,
  ) {}

  handleKey(key: Key): void {
    if (this.#typing) this.#typeQuery(this.#typing, key);
    else if (key.name !== "text") this.#press(key.name);
    else if (key.text && [...key.text].length > 1) for (const text of key.text) this.handleKey({ name: "text", text });
    else this.#press(key.text ?? "");
  }

  render(width: number, height: number): string[] {
    this.#page = Math.max(1, height - 1);
    if (width !== this.#width) this.#reset(width);
    this.#layOutEarlier(() => this.#top < this.#page);
    this.#top = Math.max(0, Math.min(this.#top, this.#rows.length - this.#page));
    const rows = Array.from({ length: this.#page }, (_, index) => this.#highlight(this.#rows[this.#top + index] ?? ""));
    return [...rows, this.#typing ? `/${this.#typing.render(width - 1, 1)[0]}` : this.#status()];
  }

  #press(key: string): void {
    const is = (...names: string[]): boolean => names.includes(key);
    const jump = this.document.jumps?.find(({ next, previous }) => is(next, previous));
    if (jump && !(this.#pattern && is("n", "N"))) this.#jump(jump.starts, is(jump.next));
    else if (is("q", "escape", "ctrl+c", "ctrl+o")) this.done();
    else if (is("/", "?", "ctrl+f")) void this.#askForQuery();
    else if (is("n")) this.#visit(this.#match + 1);
    else if (is("N")) this.#visit(this.#match - 1);
    else if (is("j", "down", "enter")) this.#top += 1;
    else if (is("k", "up")) this.#top -= 1;
    else if (is(" ", "f", "pagedown")) this.#top += this.#page;
    else if (is("b", "pageup")) this.#top -= this.#page;
    else if (is("d", "ctrl+d")) this.#top += Math.ceil(this.#page / 2);
    else if (is("u", "ctrl+u")) this.#top -= Math.ceil(this.#page / 2);
    else if (is("g", "home")) this.#top = -Infinity;
    else if (is("G", "end")) this.#top = this.#rows.length;
  }

  #jump(starts: string[], isForward: boolean): void {
    const isStop = (row: string): boolean => starts.some((start) => Bun.stripANSI(row).startsWith(start));
    const next = isForward ? this.#rows.findIndex((row, index) => index > this.#top && isStop(row)) : -1;
    if (isForward) this.#top = Math.max(this.#top, next);
    else this.#top = this.#rows.findLastIndex((row, index) => index < this.#top && isStop(row));
  }

  /** A search needs every row, and most rows can be laid out in the time that it takes to type the query. */
  async #askForQuery(): Promise<void> {
    this.#typing = new Editor(this.keymap, { singleLine: true });
    for (await Bun.sleep(1); this.#typing && this.#unseen > 0; await Bun.sleep(1)) {
      const until = performance.now() + SLICE_MS;
      this.#layOutEarlier(() => performance.now() < until);
    }
  }

  #typeQuery(editor: Editor, key: Key): void {
    if (["enter", "escape", "ctrl+c"].includes(key.name)) this.#typing = undefined;
    else editor.handleKey(key);
    if (key.name !== "enter") return;
    this.#pattern = editor.draft.text ? new RegExp(RegExp.escape(editor.draft.text), "gi") : undefined;
    this.#findMatches();
    // With none below, -1 is the nearest one above.
    this.#visit(this.#matches.findIndex((row) => row >= this.#top));
  }

  #findMatches(): void {
    this.#layOutEarlier(() => true);
    this.#matches = this.#rows.flatMap((row, index) => (this.#isMatch(row) ? index : []));
  }

  #isMatch(row: string): boolean {
    return this.#pattern !== undefined && Bun.stripANSI(row).search(this.#pattern) >= 0;
  }

  #visit(match: number): void {
    if (this.#matches.length === 0) return;
    this.#match = (match + this.#matches.length) % this.#matches.length;
    this.#top = (this.#matches[this.#match] ?? 0) - Math.floor(this.#page / 3);
  }

  #reset(width: number): void {
    const isFirst = this.#width === 0;
    const rowsBelow = isFirst ? this.#page : ((this.#rows.length - this.#top) * this.#width) / width;
    const atStart = isFirst ? !this.document.startAtEnd : this.#top === 0;
    this.#rows = [];
    this.#unseen = this.document.parts.length;
    this.#width = width;
    this.#top = atStart ? -Infinity : -Math.round(rowsBelow);
    if (this.#pattern) this.#findMatches();
  }

  /** Works from the end backwards, with a blank row between parts, and keeps the same rows in view. */
  #layOutEarlier(needsMore: () => boolean): void {
    const added: string[][] = [];
    while (this.#unseen > 0 && needsMore()) {
      const part = this.document.parts[--this.#unseen];
      const rows = renderSafely(() => part?.(this.#width) ?? []).flatMap((line) => wrap(line, this.#width));
      if (rows.length > 0) rows.push("");
      added.push(rows);
      this.#top += rows.length;
    }
    if (added.length > 0) this.#rows = added.reverse().flat().concat(this.#rows);
  }

  #highlight(row: string): string {
    return this.#pattern && this.#isMatch(row) ? Bun.stripANSI(row).replace(this.#pattern, inverse) : row;
  }

  #status(): string {
    const below = this.#rows.length - this.#top - this.#page;
    const place = below > 0 ? `${below} more below` : "end";
    const found = this.#matches.length > 0 ? `match ${this.#match + 1}/${this.#matches.length} · n/N next` : "no match";
    const jumps = (this.document.jumps ?? []).map(({ name, next, previous }) => `${next} ${previous} ${name}`);
    const keys = ["q close", ...(this.#pattern ? [found] : [...jumps, "/ search"]), place];
    return `${inverse(bold(` ${this.document.title} `))} ${dim(keys.join(" · "))}`;
  }
}
