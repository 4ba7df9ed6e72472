// The pager's search.
//
// It needs every part of the document, and the rows of a huge one would not fit in memory. So it lays each part out
// once and keeps only its plain text, which tells in which parts to look. That work is done in slices, between keys.

import { inverse } from "../../../shared/style.ts";
import { type Direction, type DocumentRows, nearest, type Place } from "./pager-rows.ts";

const SLICE_MS = 10;
/** A search that has to lay out more parts than this lets keys through in between. */
const PARTS_AT_ONCE = 250;

export class Search {
  /** As UTF-8, because a string with one symbol in it takes two bytes for every character. */
  readonly #plainTexts = new Map<number, Buffer>();
  /** How many parts, from the first on, `prepare` has still to go through. */
  #unprepared = 0;
  /** Other words share a row now. The current search goes on with its texts, and the next one makes new ones. */
  #wasResized = false;
  #pattern: RegExp | undefined;
  /** The matching row that was visited last. */
  #match: Place | undefined;
  /** How many rows match in each part, once all are counted. */
  #counts: number[] | undefined;
  readonly #matchesByPart = new Map<number, Place[]>();
  /** Where a match is being sought. Replacing it ends that search. */
  #seeking: Direction[] | undefined;

  constructor(
    private readonly rows: DocumentRows,
    private readonly show: (match: Place) => void,
    private readonly redraw: () => void,
  ) {}

  get isActive(): boolean {
    return this.#pattern !== undefined;
  }

  /** Makes the plain texts. Most are ready in the time that it takes to type the query. */
  async prepare(): Promise<void> {
    if (this.#wasResized) this.#plainTexts.clear();
    this.#wasResized = false;
    this.#unprepared = this.rows.partCount;
    while (this.#unprepared > 0) {
      await Bun.sleep(1);
      const until = performance.now() + SLICE_MS;
      while (this.#unprepared > 0 && performance.now() < until) this.#plainTextOf(--this.#unprepared);
    }
    this.redraw();
  }

  stop(): void {
    this.#unprepared = 0;
    this.#seeking = this.#pattern = this.#counts = this.#match = undefined;
    this.#matchesByPart.clear();
  }

  /** Shows the first match from `top` on, or else the nearest one above it. */
  start(query: string, top: Place): void {
    this.#pattern = new RegExp(RegExp.escape(query), "gi");
    this.#counts = this.#match = undefined;
    this.#matchesByPart.clear();
    const down: Direction = { from: { part: top.part, row: top.row - 1 }, step: 1 };
    void this.#visitNearest([down, { from: top, step: -1 }]);
  }

  /** After the last match comes the first again. */
  visitNext(step: 1 | -1): void {
    const otherEnd = { part: step === 1 ? 0 : this.rows.partCount, row: -1 };
    if (this.#match) void this.#visitNearest([this.#match, otherEnd].map((from) => ({ from, step })));
  }

  /** Gives the rows another width. The match stays the same one of its part. */
  resize(width: number): void {
    const match = this.#match && { part: this.#match.part, index: this.#indexInPart(this.#match) };
    this.rows.resize(width);
    this.#matchesByPart.clear();
    this.#wasResized = true;
    if (match) this.#match = this.#matchesIn(match.part)[match.index] ?? this.#match;
  }

  highlight(text: string): string {
    return this.#pattern && this.#isMatch(text) ? Bun.stripANSI(text).replace(this.#pattern, inverse) : text;
  }

  status(): string {
    if (this.#seeking) return "searching…";
    return this.#match ? `match ${this.#position(this.#match)} · n/N next` : "no match";
  }

  /** Tries one direction after the other. */
  async #visitNearest(directions: Direction[]): Promise<void> {
    this.#seeking = directions;
    const steps = directions.values().flatMap((way) => this.rows.partsAlong(way).map((part) => ({ way, part })));
    let laidOut = 0;
    for (const { way, part } of steps) {
      if (!this.#plainTexts.has(part) && ++laidOut % PARTS_AT_ONCE === 0) await Bun.sleep(1);
      if (this.#seeking !== directions) return;
      const match = nearest(this.#matchesIn(part), way);
      if (!match) continue;
      this.#match = match;
      this.show(match);
      break;
    }
    this.#seeking = undefined;
    if (laidOut >= PARTS_AT_ONCE) this.redraw();
  }

  #plainTextOf(part: number): string {
    return this.#plainTexts.getOrInsertComputed(part, () => Buffer.from(this.rows.plainTextOf(part))).toString();
  }

  #matchesIn(part: number): Place[] {
    return this.#matchesByPart.getOrInsertComputed(part, () =>
      this.#isMatch(this.#plainTextOf(part)) ? this.rows.placesIn(part, (text) => this.#isMatch(text)) : [],
    );
  }

  #isMatch(text: string): boolean {
    return this.#pattern !== undefined && Bun.stripANSI(text).search(this.#pattern) >= 0;
  }

  #indexInPart({ part, row }: Place): number {
    return this.#matchesIn(part).filter((place) => place.row < row).length;
  }

  /** Such as `3/40`. */
  #position(match: Place): string {
    if (this.#unprepared > 0 && this.#plainTexts.size < this.rows.partCount) return "…";
    const matchingRow = new RegExp(`${this.#pattern?.source}.*`, "gi");
    const countIn = (part: number): number => this.#plainTextOf(part).match(matchingRow)?.length ?? 0;
    this.#counts ??= Array.from({ length: this.rows.partCount }, (_, part) => countIn(part));
    const sum = (counts: number[]): number => counts.reduce((total, count) => total + count, 0);
    const position = sum(this.#counts.slice(0, match.part)) + this.#indexInPart(match) + 1;
    return `${position}/${Math.max(position, sum(this.#counts))}`;
  }
}
