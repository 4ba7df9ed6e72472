// Stage 6: the renderer.
//
// The screen has two parts. Finished lines are written once, and then belong to the terminal, which scrolls them like
// any other output. Below them is the live area: the reply as it streams, a status, the line that you type. Only that
// area is redrawn, and only its rows that changed, so a frame costs the same however long the conversation is.
//
//   frame([], ["Working 1s", "> hi"])    draws both rows
//   frame([], ["Working 2s", "> hi"])    goes up, rewrites that one row, and comes back
//   frame(["Done."], ["> hi"])           erases the live area, writes "Done." for good, and draws the area below it
//
// You do not know where on the screen you are, so every move is relative to the cursor. These are all that you need:
//
//   "\r"       to the start of the row        "\n"       down one row, in the same column; scrolls at the bottom
//   "\x1b[3A"  up 3 rows                      "\x1b[3B"  down 3 rows; does not scroll
//   "\x1b[3C"  right 3 columns                "\x1b[K"   erase from the cursor to the end of the row
//                                             "\x1b[J"   erase from the cursor to the end of the screen
//
// A count of 0 moves by 1, so leave such a move out. Lines are plain text, and you may take a character as one column.

export interface Size {
  readonly columns: number;
  readonly rows: number;
}

export class Renderer {
  // Add the fields that you need.

  /** The cursor starts at the beginning of an empty row, below whatever the shell has printed. */
  constructor(readonly size: Size) {}

  /**
   * Returns the text to write to the terminal, or "" when nothing has changed. `finished` has only the lines that are
   * new in this frame. `live` is the whole live area, and has at least one line.
   * - The cursor ends just after the last live line.
   * - A finished line is written whole, and the terminal wraps it if it is too wide.
   * - A live line is cut to `columns - 1` characters, since a row that wrapped would spoil your count of rows.
   * - Only the last `rows - 1` live lines are shown, since the cursor cannot reach a row that has scrolled away.
   */
  frame(finished: readonly string[], live: readonly string[]): string {
    throw new Error("TODO: frame");
  }
}
