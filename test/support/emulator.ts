// An emulated terminal, to read what a person would see.

import { Terminal } from "@xterm/headless";

export function emulator(columns = 80, rows = 24) {
  const terminal = new Terminal({ cols: columns, rows, scrollback: 50_000, allowProposedApi: true, logLevel: "off" });
  const buffer = () => terminal.buffer.active;

  /** Rows that the terminal wrapped are joined, as they are when copied. */
  function read(from) {
    const lines = [];
    for (let index = from; index < buffer().length; index++) {
      const row = buffer().getLine(index);
      const text = row.translateToString(true);
      if (row.isWrapped && lines.length > 0) lines[lines.length - 1] += text;
      else lines.push(text);
    }
    const trimmed = lines.map((line) => line.trimEnd());
    return trimmed.slice(0, trimmed.findLastIndex(Boolean) + 1);
  }

  return {
    terminal,
    write: (bytes) => new Promise((resolve) => terminal.write(bytes, resolve)),
    /** The scrollback and the screen. */
    lines: () => read(0),
    screen: () => read(buffer().baseY),
    /** The row that holds the cursor, and the cursor's column. */
    cursor: () => ({
      line: buffer()
        .getLine(buffer().baseY + buffer().cursorY)
        .translateToString(true),
      column: buffer().cursorX,
    }),
    /** The first cell of the last place where `text` shows. */
    cellOf(text) {
      for (let index = buffer().length - 1; index >= 0; index--) {
        const column = buffer().getLine(index).translateToString().indexOf(text);
        if (column >= 0) return buffer().getLine(index).getCell(column);
      }
    },
  };
}
