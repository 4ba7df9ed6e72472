// One line of prose: a heading, a list item, a quote or a piece of a paragraph. A long line is given in pieces, and only
// its last row is kept, so a paragraph of any length costs the same per piece.

import { expandTabs, widthOf } from "../../../core.ts";
import { blue, bold, dim, magenta, type Style, underline } from "../../style.ts";
import { wrap } from "../layout.ts";
import { renderInline } from "./inline.ts";

/** Quote marks, indentation, then a list marker with its checkbox or a heading's hashes. */
const MARKERS = /^((?: {0,3}> ?)*)(\s*)(?:([-*+]|\d{1,9}[.)]) +(?:\[([ xX])\] +)?|(#{1,6}) +)?/;

export class Prose {
  /** How much of the line its markers took. */
  readonly markerLength: number;
  #prefix: string;
  readonly #hanging: string;
  readonly #style: Style;
  #lastRow = "";

  constructor(line: string) {
    const [all = "", quotes = "", indent = "", marker, checkbox, hashes] = MARKERS.exec(line) ?? [];
    const margin = dim("│ ").repeat(quotes.split(">").length - 1) + expandTabs(indent);
    const box = checkbox === undefined ? "" : checkbox === " " ? "☐ " : "☑ ";
    const bullet = marker === undefined ? "" : marker.length > 1 ? `${marker} ${box}` : box || "• ";
    this.markerLength = all.length;
    this.#prefix = margin + (bullet && blue(bullet));
    this.#hanging = margin + " ".repeat(widthOf(bullet));
    this.#style = hashes ? headingStyle(hashes.length) : String;
  }

  /** The rows that are not finished yet, were the line to end with `text`. */
  rows(text: string, width: number): string[] {
    return this.#indent(this.#wrapped(text, width));
  }

  /** Takes a piece of the line, and returns the rows that nothing later can change. */
  add(text: string, width: number): string[] {
    const rows = this.#wrapped(text, width);
    this.#lastRow = rows.pop() ?? "";
    const finished = this.#indent(rows);
    if (finished.length > 0) this.#prefix = this.#hanging;
    return finished;
  }

  #wrapped(text: string, width: number): string[] {
    return wrap(this.#lastRow + this.#style(renderInline(text)), Math.max(width - widthOf(this.#hanging), width >> 1));
  }

  #indent(rows: string[]): string[] {
    return rows.map((row, index) => (index === 0 ? this.#prefix : this.#hanging) + row);
  }
}

function headingStyle(level: number): Style {
  if (level > 2) return bold;
  return (text) => bold(magenta(level === 1 ? underline(text) : text));
}
