// The differential renderer: it turns frames into bytes, and does no I/O.
//
// The screen has two parts. Finished lines are written once and belong to the terminal from then on. Below them is the
// live area, which is shorter than the screen, so the cursor can always get back to its first row. All moves are
// relative to that row, and nothing above it is ever touched.
//
//   CSI ?2026 h/l   begin and end a synchronized frame     CSI n A/B/C   cursor up, down, right
//   CSI ?25 h/l     show and hide the cursor               CSI K         erase the rest of the row
//   CSI ?7 h/l      wrap at the edge, or do not            CSI J         erase the rest of the screen
//   CSI H           cursor to the top left corner

/** The only escape sequences that a line may hold: SGR styles and OSC 8 links. */
export const STYLE = /(\x1b\[[\d;]*m|\x1b\]8;;[!-~]*\x1b\\)/;

/** A component puts this in a line to say where the real cursor belongs. */
export const CARET = "\0";

export interface Picture {
  /** Draws at the cursor, without moving it. */
  sequence: string;
  rows: number;
}

/** A finished line may be wider than the screen: the terminal wraps it, so it is copied as one line. */
export type Finished = string | Picture;

export interface Size {
  columns: number;
  rows: number;
}

/** From the second column, since tmux saves a screen that is erased from its corner into the scrollback. */
const ERASE_DOWN = "\x1b[K\x1b[C\x1b[J\r";
const STYLE_OR_CONTROL = new RegExp(`${STYLE.source}|[\\x01-\\x08\\x0a-\\x1f\\x7f-\\x9f]`, "g");
const COLOR = /\x1b\[(?:[349]\d|10\d)[\d;]*m/g;

export class Renderer {
  #drawn: string[] = [];
  #cursor = { row: 0, column: 0, visible: true };
  /** Bytes that the next frame must start with. */
  #prelude = "";

  constructor(
    private size: Size,
    private readonly color = true,
  ) {}

  /** The bytes that add `finished` to the scrollback and bring the live area up to date. Empty if nothing changed. */
  frame(finished: Finished[], live: string[]): string {
    const { rows, caret } = this.#fit(live);
    let bytes = this.#prelude;
    this.#prelude = "";
    if (finished.length > 0) bytes += this.erase() + finished.map((item) => this.#finish(item)).join("");
    const changes = this.#rewrite(rows);
    // With wrapping off, a terminal that measures a row wider than we do still cannot shift the next one.
    if (changes) bytes += `\x1b[?7l${changes}\x1b[?7h`;
    bytes += this.#placeCursor(caret, bytes !== "");
    return bytes && `\x1b[?2026h${bytes}\x1b[?2026l`;
  }

  /** Removes the live area, leaving the cursor where the next finished line would go. */
  erase(): string {
    const bytes = this.#drawn.length > 0 ? this.#moveTo(0) + ERASE_DOWN : "";
    this.#drawn = [];
    return bytes;
  }

  /** Makes the next frame start at the top of an empty screen. What was there moves into the scrollback. */
  clearScreen(): void {
    this.#prelude += `${this.erase()}${"\n".repeat(this.size.rows - 1)}\x1b[H${ERASE_DOWN}`;
  }

  /** Most terminals rewrap their rows when they narrow, which moves the cursor away from the live area's top. */
  resize(size: Size, rewraps: boolean): void {
    if (rewraps) {
      const height = (row: string): number => Math.max(1, Math.ceil(widthOf(row) / size.columns));
      const above = this.#drawn.slice(0, this.#cursor.row).reduce((sum, row) => sum + height(row), 0);
      this.#cursor.row = above + Math.floor(this.#cursor.column / size.columns);
    }
    this.size = size;
    this.#prelude += this.erase();
  }

  /** Keeps the rows that fit, from the bottom up but never without the caret's, and clips each to the width. */
  #fit(live: string[]): { rows: string[]; caret?: { row: number; column: number } } {
    const room = Math.max(1, this.size.rows - 1);
    const caretLine = live.findIndex((line) => line.includes(CARET));
    const first = Math.max(0, Math.min(live.length - room, caretLine < 0 ? Infinity : caretLine));
    const lines = live.slice(first, first + room).map((line) => expandTabs(this.#harmless(line)));
    const rows = lines.map((line) => clip(line.replaceAll(CARET, ""), this.size.columns));
    const line = lines[caretLine - first];
    if (line === undefined) return { rows };
    const column = Math.min(widthOf(line.slice(0, line.indexOf(CARET))), this.size.columns - 1);
    return { rows, caret: { row: caretLine - first, column } };
  }

  #finish(item: Finished): string {
    if (typeof item === "string") return `${this.#harmless(item).replaceAll(CARET, "")}\r\n`;
    // Scrolling comes first, so that the picture has all its rows on screen when it is drawn.
    return `${"\n".repeat(item.rows)}\x1b[${item.rows}A${item.sequence}\x1b[${item.rows}B`;
  }

  #rewrite(rows: string[]): string {
    let bytes = "";
    for (const [index, row] of rows.entries()) {
      if (row !== this.#drawn[index]) bytes += `${this.#moveTo(index)}\x1b[K${row}`;
    }
    if (rows.length < this.#drawn.length) bytes += this.#moveTo(rows.length) + ERASE_DOWN;
    this.#drawn = rows;
    return bytes;
  }

  #placeCursor(caret: { row: number; column: number } | undefined, moved: boolean): string {
    const { row, column } = caret ?? { row: 0, column: 0 };
    const visible = caret !== undefined;
    let bytes = "";
    if (moved || row !== this.#cursor.row || column !== this.#cursor.column) {
      bytes += this.#moveTo(row) + (column > 0 ? `\x1b[${column}C` : "");
    }
    if (visible !== this.#cursor.visible) bytes += visible ? "\x1b[?25h" : "\x1b[?25l";
    this.#cursor = { row, column, visible };
    return bytes;
  }

  /** Goes to the start of a row. Down is by line feeds, which scroll when the row does not exist yet. */
  #moveTo(row: number): string {
    const distance = row - this.#cursor.row;
    this.#cursor = { ...this.#cursor, row, column: 0 };
    return distance < 0 ? `\r\x1b[${-distance}A` : `\r${"\n".repeat(distance)}`;
  }

  /** The last gate: whatever a line holds, only styles and links reach the terminal as commands. */
  #harmless(line: string): string {
    const text = line.replace(STYLE_OR_CONTROL, "$1");
    return this.color ? text : text.replace(COLOR, "");
  }
}

/** There is one rule for widths: text is as wide as Bun says. */
export const widthOf = (text: string): number => Bun.stringWidth(text);

export function expandTabs(text: string): string {
  return text.replaceAll("\t", "    ");
}

export function clip(line: string, width: number): string {
  if (widthOf(line) <= width) return line;
  const clipped = Bun.sliceAnsi(line, 0, Math.max(1, width), "…");
  // A wide character that straddles the cut comes along whole.
  return widthOf(clipped) <= width ? clipped : Bun.sliceAnsi(line, 0, Math.max(1, width - 1), "…");
}
