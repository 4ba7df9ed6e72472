// A full-screen reader with search. Its keys are those of `less`.
//
// A document may be huge, so a place in it is a part and a row of that part, and only the parts in view are laid out.
// A search needs all parts. It lays each out once and keeps only its plain text, which tells in which parts to look.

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
type Way = { from: Place; step: 1 | -1 };

const SLICE_MS = 10;
/** A search that has to lay out more parts than this lets keys through in between. */
const PARTS_AT_ONCE = 250;
/** More than any screen shows. */
const MAX_KEPT_PARTS = 300;

export class Pager implements Component {
  readonly #laidOut = new Map<number, string[]>();
  readonly #heights = new Map<number, number>();
  /** As UTF-8, because a string with one symbol in it takes two bytes for every character. */
  readonly #plainTexts = new Map<number, Buffer>();
  /** How many parts, from the first on, `#prepareTexts` has still to go through. */
  #unprepared = 0;
  /** Other words share a row now. The current search goes on with its texts, and the next one makes new ones. */
  #wasResized = false;
  #width = 0;
  #page = 1;
  /** The first row in view. The part after the last stands for the end. */
  #top: Place;
  #typing: Editor | undefined;
  #pattern: RegExp | undefined;
  /** The matching row that was visited last, and how many rows match in each part, once all are counted. */
  #match: Place | undefined;
  #counts: number[] | undefined;
  readonly #matchesByPart = new Map<number, Place[]>();
  /** The search that is under way. Closing the pager or another search ends it. */
  #seeking: Way[] | undefined;
  #isClosed = false;

  constructor(
    private readonly document: Document,
    private readonly keymap: Keymap,
    private readonly done: () => void,
    private readonly redraw = (): void => {},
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
    else if (is("q", "escape", "ctrl+c", "ctrl+o")) this.#close();
    else if (is("/", "?", "ctrl+f")) this.#askForQuery();
    else if (is("n")) this.#visitNext(1);
    else if (is("N")) this.#visitNext(-1);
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
    this.#isClosed = true;
    this.done();
  }

  /** With the blank row that follows a part. There are none beyond the document's ends. */
  #layOut(part: number): string[] {
    const lines = renderSafely(() => this.document.parts[part]?.(this.#width) ?? []);
    const rows = lines.length > 0 ? [...wrap(lines.join("\n"), this.#width), ""] : [];
    this.#heights.set(part, rows.length);
    return rows;
  }

  #rowsOf(part: number): string[] {
    if (this.#laidOut.size > MAX_KEPT_PARTS) this.#laidOut.clear();
    return this.#laidOut.getOrInsertComputed(part, () => this.#layOut(part));
  }

  /** Rows that are made only for this are not kept even briefly, or the collector would take them for long-lived. */
  #plainTextOf(part: number): string {
    const rows = (): string[] => this.#laidOut.get(part) ?? this.#layOut(part);
    return this.#plainTexts.getOrInsertComputed(part, () => Buffer.from(Bun.stripANSI(rows().join("\n")))).toString();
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
    const isStop = (text: string): boolean =>
      starts.some((start) => text.includes(start) && Bun.stripANSI(text).startsWith(start));
    const way = { from: this.#top, step };
    const stops = this.#partsOn(way).map((part) => nearest(this.#placesIn(part, isStop), way));
    this.#top = stops.find(Boolean) ?? (step === 1 ? this.#top : { part: 0, row: 0 });
  }

  *#partsOn({ from, step }: Way): Generator<number> {
    for (let { part } = from; part >= 0 && part <= this.document.parts.length; part += step) yield part;
  }

  #placesIn(part: number, isWanted: (text: string) => boolean): Place[] {
    return this.#rowsOf(part).flatMap((text, row) => (isWanted(text) ? { part, row } : []));
  }

  #askForQuery(): void {
    this.#typing = new Editor(this.keymap, { singleLine: true });
    if (this.#wasResized) this.#plainTexts.clear();
    this.#wasResized = false;
    void this.#prepareTexts();
  }

  /** The plain texts are made between keys. Most are ready in the time that it takes to type the query. */
  async #prepareTexts(): Promise<void> {
    const isUnderWay = this.#unprepared > 0;
    this.#unprepared = this.document.parts.length;
    if (isUnderWay) return;
    while (this.#unprepared > 0) {
      await Bun.sleep(1);
      if (this.#isClosed || !(this.#typing || this.#pattern)) this.#unprepared = 0;
      const until = performance.now() + SLICE_MS;
      while (this.#unprepared > 0 && performance.now() < until) this.#plainTextOf(--this.#unprepared);
    }
    this.redraw();
  }

  #typeQuery(editor: Editor, key: Key): void {
    if (["enter", "escape", "ctrl+c"].includes(key.name)) this.#typing = undefined;
    else editor.handleKey(key);
    if (key.name !== "enter") return;
    this.#pattern = editor.draft.text ? new RegExp(RegExp.escape(editor.draft.text), "gi") : undefined;
    this.#counts = this.#match = undefined;
    this.#matchesByPart.clear();
    const from = { part: this.#top.part, row: this.#top.row - 1 };
    const ways: Way[] = [
      { from, step: 1 },
      { from: this.#top, step: -1 },
    ];
    void this.#visitNearest(this.#pattern ? ways : []);
  }

  #matchesIn(part: number): Place[] {
    return this.#matchesByPart.getOrInsertComputed(part, () =>
      this.#isMatch(this.#plainTextOf(part)) ? this.#placesIn(part, (text) => this.#isMatch(text)) : [],
    );
  }

  #isMatch(text: string): boolean {
    return this.#pattern !== undefined && Bun.stripANSI(text).search(this.#pattern) >= 0;
  }

  /** After the last match comes the first again. */
  #visitNext(step: 1 | -1): void {
    const otherEnd = { part: step === 1 ? 0 : this.document.parts.length, row: -1 };
    if (this.#match) void this.#visitNearest([this.#match, otherEnd].map((from) => ({ from, step })));
  }

  /** Tries one way after the other. */
  async #visitNearest(ways: Way[]): Promise<void> {
    this.#seeking = ways;
    let laidOut = 0;
    for (const [way, part] of ways.flatMap((way) => [...this.#partsOn(way).map((part) => [way, part] as const)])) {
      if (!this.#plainTexts.has(part) && ++laidOut % PARTS_AT_ONCE === 0) await Bun.sleep(1);
      if (this.#isClosed || this.#seeking !== ways) return;
      const match = nearest(this.#matchesIn(part), way);
      if (!match) continue;
      this.#top = this.#match = match;
      this.#scroll(-Math.floor(this.#page / 3));
      break;
    }
    this.#seeking = undefined;
    if (laidOut >= PARTS_AT_ONCE) this.redraw();
  }

  /** The view stays as far into its part as it was, and the match stays the same one of its part. */
  #resize(width: number): void {
    const { part, row } = this.#top;
    const share = row / (this.#heights.get(part) || 1);
    const match = this.#match && { part: this.#match.part, index: this.#indexInPart(this.#match) };
    for (const byPart of [this.#laidOut, this.#heights, this.#matchesByPart]) byPart.clear();
    this.#wasResized = true;
    this.#width = width;
    this.#top = { part, row: Math.floor(share * this.#rowsOf(part).length) };
    if (match) this.#match = this.#matchesIn(match.part)[match.index] ?? this.#match;
  }

  #indexInPart({ part, row }: Place): number {
    return this.#matchesIn(part).filter((place) => place.row < row).length;
  }

  /** Such as `3/40`. */
  #position(match: Place): string {
    const { parts } = this.document;
    if (!parts.every((_, part) => this.#plainTexts.has(part))) return "…";
    const matchingRow = new RegExp(`${this.#pattern?.source}.*`, "gi");
    this.#counts ??= parts.map((_, part) => this.#plainTextOf(part).match(matchingRow)?.length ?? 0);
    const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
    const position = sum(this.#counts.slice(0, match.part)) + this.#indexInPart(match) + 1;
    return `${position}/${Math.max(position, sum(this.#counts))}`;
  }

  #highlight(text: string): string {
    return this.#pattern && this.#isMatch(text) ? Bun.stripANSI(text).replace(this.#pattern, inverse) : text;
  }

  #status(): string {
    const outcome = this.#match ? `match ${this.#position(this.#match)} · n/N next` : "no match";
    const found = this.#seeking ? "searching…" : outcome;
    const jumps = (this.document.jumps ?? []).map(({ name, next, previous }) => `${next} ${previous} ${name}`);
    const keys = ["q close", ...(this.#pattern ? [found] : [...jumps, "/ search"]), this.#rest()].join(" · ");
    const title = clip(this.document.title, Math.max(10, this.#width - widthOf(keys) - 3));
    return `${inverse(bold(` ${title} `))} ${dim(keys)}`;
  }

  /** The rows below can be counted only once they have all been laid out. */
  #rest(): string {
    let below = -this.#top.row - this.#page;
    for (let { part } = this.#top; part < this.document.parts.length; part++) {
      const height = this.#heights.get(part);
      if (height === undefined) return "more below";
      below += height;
    }
    return below > 0 ? `${below} more below` : "end";
  }
}

function nearest(places: Place[], { from, step }: Way): Place | undefined {
  return places.filter((place) => step * compare(place, from) > 0).at(step === 1 ? 0 : -1);
}

function compare(a: Place, b: Place): number {
  return a.part - b.part || a.row - b.row;
}
