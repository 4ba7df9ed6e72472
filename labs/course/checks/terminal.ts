// A small model of a terminal: enough to tell what a renderer's output would leave on the screen.

import type { Size } from "../starter/6-renderer.ts";

/** A control sequence with its number and its final letter, or else one character. */
const TOKEN = /\x1b\[([\d;?]*)([@-~])|[\s\S]/gu;

export class Terminal {
  /** The scrollback and then the screen, as rows of characters. */
  private readonly cells: string[][] = [[]];
  row = 0;
  /** After a character in the last column this is `columns`: the terminal wraps only when one more comes. */
  column = 0;

  constructor(private readonly size: Size) {}

  /** Returns the first sequence that this model does not know, if there is one. */
  write(output: string): string | undefined {
    for (const [token, parameter = "", letter] of output.matchAll(TOKEN)) {
      const isKnown = letter ? this.control(letter, parameter) : this.character(token);
      if (!isKnown) return token;
    }
  }

  /** Every row down to the cursor or the last text, without the blanks at its end. */
  lines(): string[] {
    const lines = this.cells.map((cells) =>
      Array.from(cells, (cell) => cell ?? " ")
        .join("")
        .trimEnd(),
    );
    return lines.slice(0, Math.max(lines.findLastIndex(Boolean), this.row) + 1);
  }

  /** The index of the screen's first row. */
  private get top(): number {
    return Math.max(this.cells.length - this.size.rows, 0);
  }

  private goToRow(row: number): void {
    while (this.cells.length <= row) this.cells.push([]);
    this.row = row;
  }

  private moveTo(row: number, column: number): void {
    this.goToRow(Math.min(Math.max(row, this.top), this.top + this.size.rows - 1));
    this.column = Math.min(Math.max(column, 0), this.size.columns - 1);
  }

  private character(character: string): boolean {
    if (character === "\r") this.column = 0;
    else if (character === "\b") this.moveTo(this.row, this.column - 1);
    else if (character === "\n") {
      this.goToRow(this.row + 1);
      this.moveTo(this.row, this.column);
    } else if (character < " ") return false;
    else {
      if (this.column === this.size.columns) this.write("\r\n");
      const cells = this.cells[this.row] ?? [];
      cells[this.column++] = character;
    }
    return true;
  }

  private control(letter: string, parameter: string): boolean {
    const count = Number(parameter) || 1;
    const { row } = this;
    const column = Math.min(this.column, this.size.columns - 1);
    const sequence = parameter + letter;

    if (letter === "A") this.moveTo(row - count, column);
    else if (letter === "B") this.moveTo(row + count, column);
    else if (letter === "C") this.moveTo(row, column + count);
    else if (letter === "D") this.moveTo(row, column - count);
    else if (letter === "E") this.moveTo(row + count, 0);
    else if (letter === "F") this.moveTo(row - count, 0);
    else if (letter === "G") this.moveTo(row, count - 1);
    else if (sequence === "2K") this.cells[row] = [];
    else if (/^0?[JK]$/.test(sequence)) {
      this.cells[row]?.splice(column);
      if (letter === "J") for (const below of this.cells.slice(row + 1)) below.length = 0;
    }
    // Styles, hiding the cursor and synchronized frames change no text.
    else return letter === "m" || /^\?(25|2026)[hl]$/.test(sequence);
    return true;
  }
}
