// A full-screen reader with search. Its keys are those of `less`.

import { clip, widthOf } from "../../../core.ts";
import { bold, dim, inverse } from "../../../shared/style.ts";
import type { Component } from "../../../shared/terminal/components.ts";
import { Editor } from "../../../shared/terminal/editor.ts";
import type { Keymap } from "../../../shared/terminal/keymap.ts";
import type { Key } from "../../../shared/terminal/keys.ts";
import { type Direction, DocumentRows, nearest, type Part, type Place } from "./pager-rows.ts";
import { Search } from "./pager-search.ts";

export interface Document {
  title: string;
  /** A part is called only when the view comes near it, or a search needs it. */
  parts: Part[];
  startAtEnd?: boolean;
  /** Keys that go to the next or previous row that starts with one of these texts. During a search, `n` is the search's. */
  jumps?: { name: string; next: string; previous: string; starts: string[] }[];
}

export class Pager implements Component {
  readonly #rows: DocumentRows;
  readonly #search: Search;
  #page = 1;
  /** The first row in view. */
  #top: Place;
  #typing: Editor | undefined;

  constructor(
    private readonly document: Document,
    private readonly keymap: Keymap,
    private readonly done: () => void,
    redraw = (): void => {},
  ) {
    this.#rows = new DocumentRows(document.parts);
    this.#search = new Search(this.#rows, (match) => this.#showMatch(match), redraw);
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
    if (width !== this.#rows.width) this.#resize(width);
    // The view never goes past the end.
    this.#scroll(this.#rowsInView().length - this.#page);
    const shown = this.#rowsInView();
    const rows = Array.from({ length: this.#page }, (_, index) => this.#search.highlight(shown[index] ?? ""));
    return [...rows, this.#typing ? `/${this.#typing.render(width - 1, 1)[0]}` : this.#status()];
  }

  #press(key: string): void {
    const is = (...names: string[]): boolean => names.includes(key);
    const jump = this.document.jumps?.find(({ next, previous }) => is(next, previous));
    if (jump && !(this.#search.isActive && is("n", "N"))) this.#jump(jump.starts, is(jump.next) ? 1 : -1);
    else if (is("q", "escape", "ctrl+c", "ctrl+o")) this.#close();
    else if (is("/", "?", "ctrl+f")) this.#askForQuery();
    else if (is("n")) this.#search.visitNext(1);
    else if (is("N")) this.#search.visitNext(-1);
    else if (is("j", "down", "enter")) this.#scroll(1);
    else if (is("k", "up")) this.#scroll(-1);
    else if (is(" ", "f", "pagedown")) this.#scroll(this.#page);
    else if (is("b", "pageup")) this.#scroll(-this.#page);
    else if (is("d", "ctrl+d")) this.#scroll(Math.ceil(this.#page / 2));
    else if (is("u", "ctrl+u")) this.#scroll(-Math.ceil(this.#page / 2));
    else if (is("g", "home")) this.#top = { part: 0, row: 0 };
    else if (is("G", "end")) this.#top = { part: this.document.parts.length, row: 0 };
  }

  #close(): void {
    this.#search.stop();
    this.done();
  }

  #rowsInView(): string[] {
    const rows: string[] = [];
    for (let { part, row } = this.#top; rows.length < this.#page && part < this.document.parts.length; part++, row = 0)
      rows.push(...this.#rows.of(part).slice(row, row + this.#page - rows.length));
    return rows;
  }

  #scroll(rows: number): void {
    let { part, row } = this.#top;
    row += rows;
    while (row < 0 && part > 0) row += this.#rows.of(--part).length;
    while (part < this.document.parts.length && row >= this.#rows.of(part).length) row -= this.#rows.of(part++).length;
    this.#top = { part, row: part < this.document.parts.length ? Math.max(0, row) : 0 };
  }

  /** With no stop below, the view stays. With none above, it goes to the start. */
  #jump(starts: string[], step: 1 | -1): void {
    const isStop = (text: string): boolean =>
      starts.some((start) => text.includes(start) && Bun.stripANSI(text).startsWith(start));
    const way: Direction = { from: this.#top, step };
    const stops = this.#rows.partsAlong(way).map((part) => nearest(this.#rows.placesIn(part, isStop), way));
    this.#top = stops.find(Boolean) ?? (step === 1 ? this.#top : { part: 0, row: 0 });
  }

  #askForQuery(): void {
    this.#typing = new Editor(this.keymap, { singleLine: true });
    void this.#search.prepare();
  }

  #typeQuery(editor: Editor, key: Key): void {
    if (!["enter", "escape", "ctrl+c"].includes(key.name)) return void editor.handleKey(key);
    this.#typing = undefined;
    const isSent = key.name === "enter";
    if (isSent && editor.draft.text) this.#search.start(editor.draft.text, this.#top);
    else if (isSent || !this.#search.isActive) this.#search.stop();
  }

  #showMatch(match: Place): void {
    this.#top = match;
    this.#scroll(-Math.floor(this.#page / 3));
  }

  /** The view stays as far into its part as it was. */
  #resize(width: number): void {
    const { part, row } = this.#top;
    const share = row / (this.#rows.heights.get(part) || 1);
    this.#search.resize(width);
    this.#top = { part, row: Math.floor(share * this.#rows.of(part).length) };
  }

  #status(): string {
    const jumps = (this.document.jumps ?? []).map(({ name, next, previous }) => `${next} ${previous} ${name}`);
    const hints = this.#search.isActive ? [this.#search.status()] : [...jumps, "/ search"];
    const keys = ["q close", ...hints, this.#rest()].join(" · ");
    const title = clip(this.document.title, Math.max(10, this.#rows.width - widthOf(keys) - 3));
    return `${inverse(bold(` ${title} `))} ${dim(keys)}`;
  }

  /** The rows below can be counted only once they have all been laid out. */
  #rest(): string {
    let below = -this.#top.row - this.#page;
    for (let { part } = this.#top; part < this.document.parts.length; part++) {
      const height = this.#rows.heights.get(part);
      if (height === undefined) return "more below";
      below += height;
    }
    return below > 0 ? `${below} more below` : "end";
  }
}
