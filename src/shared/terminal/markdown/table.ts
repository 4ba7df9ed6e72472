// A table that arrives row by row. Its first rows are held back to size the columns; from then on the sizes are fixed
// and every row is finished as it comes, so a long table costs no more per row than a short one.

import { widthOf } from "../../../core.ts";
import { bold, dim } from "../../style.ts";
import { hang, wrap } from "../layout.ts";
import { renderInline } from "./inline.ts";

const SAMPLE_ROWS = 24;
/** Extra room in each column of a long table, for the wider cells that may follow. */
const SLACK = 4;
const MIN_COLUMN = 6;
const GAP = 3;

export const DELIMITER_ROW = /^(?=.*\|)\s*\|?\s*:?-+:?\s*(?:\|\s*:?-+:?\s*)*\|?\s*$/;

export class Table {
  readonly #header: string[];
  readonly #alignments: string[];
  #held: string[][] = [];
  #fixed: { widths: number[] | undefined; width: number } | undefined;

  constructor(header: string, delimiter: string) {
    this.#header = cellsOf(header).map((cell) => bold(renderInline(cell)));
    this.#alignments = cellsOf(delimiter);
  }

  /** The lines that this row finishes. */
  add(line: string, width: number): string[] {
    const cells = this.#parse(line);
    if (this.#fixed?.width === width) return this.#row(cells, this.#fixed.widths, width);
    this.#held.push(cells);
    if (this.#held.length < SAMPLE_ROWS) return [];
    const lines = this.#layOut(width, SLACK);
    this.#fixed = { widths: this.#columnWidths(width, SLACK), width };
    this.#held = [];
    return lines;
  }

  /** The lines that are still held back. */
  pending(width: number): string[] {
    return this.#fixed && this.#held.length === 0 ? [] : this.#layOut(width, 0);
  }

  #parse(line: string): string[] {
    const cells = cellsOf(line);
    // Cells beyond the header's are most often one cell with a bare `|` in it.
    const last = cells.splice(this.#header.length - 1).join(" | ");
    return [...cells, last].map((cell) => renderInline(cell).replace(/<br ?\/?>/g, "\n"));
  }

  #layOut(width: number, slack: number): string[] {
    const widths = this.#columnWidths(width, slack);
    const body = this.#held.flatMap((cells) => this.#row(cells, widths, width));
    if (!widths) return body.length > 0 ? body : this.#header;
    const rule = dim(widths.map((size) => "─".repeat(size)).join("─┼─"));
    return [...this.#row(this.#header, widths, width), rule, ...body];
  }

  /** Narrow columns keep their size and wide ones share the rest. Undefined when there is no room for columns. */
  #columnWidths(width: number, slack: number): number[] | undefined {
    const rows = [this.#header, ...this.#held];
    const wanted = this.#header.map((_, column) => Math.max(1, ...rows.map((cells) => widthOf(cells[column] ?? ""))));
    const room = width - GAP * (wanted.length - 1);
    const total = (limit: number): number => wanted.reduce((sum, size) => sum + Math.min(size, limit), 0);
    let limit = width;
    while (limit >= MIN_COLUMN && total(limit) > room) limit--;
    if (limit < MIN_COLUMN) return undefined;
    const extra = Math.min(slack, Math.floor((room - total(limit)) / wanted.length));
    return wanted.map((size) => Math.min(size, limit) + extra);
  }

  #row(cells: string[], widths: number[] | undefined, width: number): string[] {
    if (!widths) {
      const fields = this.#header.map((name, column) => `${name}: ${cells[column] ?? ""}`);
      return fields.flatMap((field, column) => hang(column ? "  " : "• ", field, width));
    }
    const columns = widths.map((size, column) => wrap(cells[column] ?? "", size));
    return Array.from({ length: Math.max(...columns.map((rows) => rows.length)) }, (_, line) =>
      columns
        .map((rows, column) => align(rows[line] ?? "", widths[column] ?? 0, this.#alignments[column] ?? ""))
        .join(` ${dim("│")} `)
        .trimEnd(),
    );
  }
}

function cellsOf(line: string): string[] {
  const inner = line.trim().replace(/^\||(?<!\\)\|$/g, "");
  return inner.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll("\\|", "|"));
}

function align(text: string, width: number, delimiter: string): string {
  const spare = Math.max(0, width - widthOf(text));
  const left = !delimiter.endsWith(":") ? 0 : delimiter.startsWith(":") ? Math.floor(spare / 2) : spare;
  return " ".repeat(left) + text + " ".repeat(spare - left);
}
