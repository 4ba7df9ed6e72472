// The rows of the pager's document at one width.
//
// A document may be huge, so a place in it is a part and a row of that part, and only the parts in use are laid out.

import { wrap } from "../../../shared/terminal/layout.ts";
import { renderSafely } from "./screen.ts";

/** Gives its lines for a width. Wide lines are wrapped. */
export type Part = (width: number) => string[];
/** The part after the last stands for the document's end. */
export type Place = { part: number; row: number };
export type Direction = { from: Place; step: 1 | -1 };

/** More than any screen shows. */
const MAX_KEPT_PARTS = 300;

export class DocumentRows {
  /** The number of rows of each part that has been laid out at this width. */
  readonly heights = new Map<number, number>();
  readonly #kept = new Map<number, string[]>();
  #width = 0;

  constructor(private readonly parts: Part[]) {}

  get partCount(): number {
    return this.parts.length;
  }

  get width(): number {
    return this.#width;
  }

  resize(width: number): void {
    this.#width = width;
    this.#kept.clear();
    this.heights.clear();
  }

  /** With the blank row that follows a part. There are none beyond the document's ends. */
  of(part: number): string[] {
    if (this.#kept.size > MAX_KEPT_PARTS) this.#kept.clear();
    return this.#kept.getOrInsertComputed(part, () => this.#layOut(part));
  }

  /** Rows that are made only for this are not kept even briefly, or the collector would take them for long-lived. */
  plainTextOf(part: number): string {
    return Bun.stripANSI((this.#kept.get(part) ?? this.#layOut(part)).join("\n"));
  }

  placesIn(part: number, isWanted: (text: string) => boolean): Place[] {
    return this.of(part).flatMap((text, row) => (isWanted(text) ? { part, row } : []));
  }

  *partsAlong({ from, step }: Direction): Generator<number> {
    for (let { part } = from; part >= 0 && part <= this.partCount; part += step) yield part;
  }

  #layOut(part: number): string[] {
    const lines = renderSafely(() => this.parts[part]?.(this.#width) ?? []);
    const rows = lines.length > 0 ? [...wrap(lines.join("\n"), this.#width), ""] : [];
    this.heights.set(part, rows.length);
    return rows;
  }
}

/** The first of `places`, which are in order, that lies in this direction. */
export function nearest(places: Place[], { from, step }: Direction): Place | undefined {
  const isBeyond = ({ part, row }: Place): boolean => step * (part - from.part || row - from.row) > 0;
  return places.filter(isBeyond).at(step === 1 ? 0 : -1);
}
