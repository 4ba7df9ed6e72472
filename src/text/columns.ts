// Rows of cells as aligned plain text.

import { plainText } from "./plain.ts";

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
