// A full-screen reader with search. Its keys are those of `less`.
//
// A document may be huge, so a place in it is a part and a row of that part, and only the parts in view are laid out.

import { clip, widthOf } from "../../../core.ts";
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

type Place = { part: number; row: number };

const SLICE_MS = 10;

export class Pager implements Component {
  readonly #laidOut = new Map<number, string[]>();
  #width = 0;
  #page = 1;
  /** The first row in view. The part after the last stands for the end. */
  #top: Place;
  #typing: Editor | undefined;
  #pattern: RegExp | undefined;
  /** The rows that match, and which of them was visited last. */
  #matches: Place[] = [];
  #match = 0;

  constructor(
    private readonly document: Document,
    private readonly keymap: Keymap,
    private readonly done: () => void,
  ) {
    this.#top = { part: document.startAtEnd ? document.parts.length : 0, row: 0 };
  }

  handleKey(key: Key): void {
    if (this.#typing) this.#typeQuery(this.#typing, key);
    else if (key.name !== "text") this.#press(key.name);
    else if (key.text && [...key.text].length > 1) for (const text of key.text) this.handleKey({ name: "text", text });
    else this.#press(key.text ?? "");
  }

  render(width: number, height: number): string[] {
    this.#page = Math.max(1, height - 1);
    if (width !== this.#width) this.#resize(width);
    // The view never goes past the end.
    this.#scroll(this.#rowsInView().length - this.#page);
    const shown = this.#rowsInView();
    const rows = Array.from({ length: this.#page }, (_, index) => this.#highlight(shown[index] ?? ""));
    return [...rows, this.#typing ? `/${this.#typing.render(width - 1, 1)[0]}` : this.#status()];
  }

  #press(key: string): void {
    const is = (...names: string[]): boolean => names.includes(key);
    const jump = this.document.jumps?.find(({ next, previous }) => is(next, previous));
    if (jump && !(this.#pattern && is("n", "N"))) this.#jump(jump.starts, is(jump.next) ? 1 : -1);
    else if (is("q", "escape", "ctrl+c", "ctrl+o")) this.done();
    else if (is("/", "?", "ctrl+f")) void this.#askForQuery();
    else if (is("n")) this.#visit(this.#match + 1);
    else if (is("N")) this.#visit(this.#match - 1);
    else if (is("j", "down", "enter")) this.#scroll(1);
    else if (is("k", "up")) this.#scroll(-1);
    else if (is(" ", "f", "pagedown")) this.#scroll(this.#page);
    else if (is("b", "pageup")) this.#scroll(-this.#page);
    else if (is("d", "ctrl+d")) this.#scroll(Math.ceil(this.#page / 2));
    else if (is("u", "ctrl+u")) this.#scroll(-Math.ceil(this.#page / 2));
    else if (is("g", "home")) this.#top = { part: 0, row: 0 };
    else if (is("G", "end")) this.#top = { part: this.document.parts.length, row: 0 };
  }

  /** With the blank row that follows a part. There are none beyond the document's ends. */
  #rowsOf(part: number): string[] {
    return this.#laidOut.getOrInsertComputed(part, () => {
      const lines = renderSafely(() => this.document.parts[part]?.(this.#width) ?? []);
      return lines.length > 0 ? [...lines.flatMap((line) => wrap(line, this.#width)), ""] : [];
    });
  }

  #rowsInView(): string[] {
    const rows: string[] = [];
    for (let { part, row } = this.#top; rows.length < this.#page && part < this.document.parts.length; part++, row = 0)
      rows.push(...this.#rowsOf(part).slice(row, row + this.#page - rows.length));
    return rows;
  }

  #scroll(rows: number): void {
    let { part, row } = this.#top;
    row += rows;
    while (row < 0 && part > 0) row += this.#rowsOf(--part).length;
    while (part < this.document.parts.length && row >= this.#rowsOf(part).length) row -= this.#rowsOf(part++).length;
    this.#top = { part, row: part < this.document.parts.length ? Math.max(0, row) : 0 };
  }

  /** With no stop below, the view stays. With none above, it goes to the start. */
  #jump(starts: string[], step: 1 | -1): void {
    const isStop = (text: string): boolean => starts.some((start) => Bun.stripANSI(text).startsWith(start));
    for (let { part } = this.#top; part >= 0 && part <= this.document.parts.length; part += step) {
      const stops = this.#placesIn(part, isStop).filter((place) => step * compare(place, this.#top) > 0);
      const nearest = stops.at(step === 1 ? 0 : -1);
      if (!nearest) continue;
      this.#top = nearest;
      return;
    }
    if (step === -1) this.#top = { part: 0, row: 0 };
  }

  #placesIn(part: number, isWanted: (text: string) => boolean): Place[] {
    return this.#rowsOf(part).flatMap((text, row) => (isWanted(text) ? { part, row } : []));
  }

  /** A search needs every row, and most rows can be laid out in the time that it takes to type the query. */
  async #askForQuery(): Promise<void> {
    this.#typing = new Editor(this.keymap, { singleLine: true });
    for (let part = this.document.parts.length; part > 0; ) {
      await Bun.sleep(1);
      if (!this.#typing) return;
      const until = performance.now() + SLICE_MS;
      while (part > 0 && performance.now() < until) this.#rowsOf(--part);
    }
  }

  #typeQuery(editor: Editor, key: Key): void {
    if (["enter", "escape", "ctrl+c"].includes(key.name)) this.#typing = undefined;
    else editor.handleKey(key);
    if (key.name !== "enter") return;
    this.#pattern = editor.draft.text ? new RegExp(RegExp.escape(editor.draft.text), "gi") : undefined;
    this.#findMatches();
    // With none below, -1 is the nearest one above.
    this.#visit(this.#matches.findIndex((place) => compare(place, this.#top) >= 0));
  }

  #findMatches(): void {
    const parts = this.#pattern ? this.document.parts : [];
    this.#matches = parts.flatMap((_, part) => this.#placesIn(part, (text) => this.#isMatch(text)));
  }

  #isMatch(text: string): boolean {
    return this.#pattern !== undefined && Bun.stripANSI(text).search(this.#pattern) >= 0;
  }

  #visit(match: number): void {
    if (this.#matches.length === 0) return;
    this.#match = (match + this.#matches.length) % this.#matches.length;
    this.#top = this.#matches[this.#match] ?? this.#top;
    this.#scroll(-Math.floor(this.#page / 3));
  }

  /** The view stays as far into its part as it was. */
  #resize(width: number): void {
    const { part, row } = this.#top;
    const share = row / (this.#laidOut.get(part)?.length || 1);
    this.#laidOut.clear();
    this.#width = width;
    this.#top = { part, row: Math.floor(share * this.#rowsOf(part).length) };
    this.#findMatches();
  }

  #highlight(text: string): string {
    return this.#pattern && this.#isMatch(text) ? Bun.stripANSI(text).replace(this.#pattern, inverse) : text;
  }

  #status(): string {
    const found = this.#matches.length > 0 ? `match ${this.#match + 1}/${this.#matches.length} · n/N next` : "no match";
    const jumps = (this.document.jumps ?? []).map(({ name, next, previous }) => `${next} ${previous} ${name}`);
    const keys = ["q close", ...(this.#pattern ? [found] : [...jumps, "/ search"]), this.#rest()].join(" · ");
    const title = clip(this.document.title, Math.max(10, this.#width - widthOf(keys) - 3));
    return `${inverse(bold(` ${title} `))} ${dim(keys)}`;
  }

  /** The rows below can be counted only once they have all been laid out. */
  #rest(): string {
    let below = -this.#top.row - this.#page;
    for (let { part } = this.#top; part < this.document.parts.length; part++) {
      const rows = this.#laidOut.get(part);
      if (!rows) return "more below";
      below += rows.length;
    }
    return below > 0 ? `${below} more below` : "end";
  }
}

function compare(a: Place, b: Place): number {
  return a.part - b.part || a.row - b.row;
}
