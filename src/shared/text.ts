// Text for people: exact, or in aligned columns.

import { plainText } from "../core/io/text.ts";

const INVISIBLE = /[\x00-\x08\x0b-\x1f\x7f-\x9f\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff]/g;

/** Spells out what could hide or reorder a text that a person must judge exactly, such as a command to approve. */
export function visibleText(text: string): string {
  return text.replace(INVISIBLE, (character) => `\\u{${character.charCodeAt(0).toString(16)}}`);
}

/** One line for each row, with two spaces between columns. */
export function columns(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => plainText(cell).replace(/\s/g, " ")));
  const widths: number[] = [];
  for (const row of cells) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, Bun.stringWidth(cell));
  }
  const padded = (cell: string, index: number): string =>
    cell + " ".repeat((widths[index] ?? 0) - Bun.stringWidth(cell));
  return cells.map((row) => `${row.map(padded).join("  ").trimEnd()}\n`).join("");
}
