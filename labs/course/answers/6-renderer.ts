// Stage 6, a worked answer. pith's own is in src/core/renderer/renderer.ts.

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

const ERASE_ROW = "\r\x1b[K";
const ERASE_DOWN = "\r\x1b[J";

export class Renderer {
  /** The live rows that are on the screen. */
  private drawn: string[] = [];
  /** The cursor's row, counted from the first live row. */
  private row = 0;

  constructor(private readonly size: Size) {}

  frame(finished: readonly string[], live: readonly string[]): string {
    const rows = live.slice(-(this.size.rows - 1)).map((line) => line.slice(0, this.size.columns - 1));
    let output = "";

    if (finished.length > 0) {
      output += this.moveTo(0) + ERASE_DOWN + finished.map((line) => `${line}\r\n`).join("");
      // The cursor is now on an empty row, which is the first row of the new live area.
      this.drawn = [];
    }
    for (const [index, line] of rows.entries()) {
      if (line !== this.drawn[index]) output += this.moveTo(index) + ERASE_ROW + line;
    }
    if (rows.length < this.drawn.length) output += this.moveTo(rows.length) + ERASE_DOWN;
    this.drawn = rows;
    if (output === "") return "";

    const column = rows.at(-1)?.length ?? 0;
    return `${output}${this.moveTo(rows.length - 1)}\r${column > 0 ? `\x1b[${column}C` : ""}`;
  }

  /** Goes down with line feeds, because they make a new row at the bottom of the screen. */
  private moveTo(row: number): string {
    const distance = row - this.row;
    this.row = row;
    return distance < 0 ? `\x1b[${-distance}A` : "\n".repeat(distance);
  }
}
