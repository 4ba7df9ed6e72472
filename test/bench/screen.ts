// A program in a 120x40 emulated terminal that answers the usual queries, so that nobody waits for a timeout.

import { Terminal } from "@xterm/headless";

const SIZE = { cols: 120, rows: 40 };
const ECHO_FLAG = 0o10;
const PATIENCE_MS = 120_000;
const COLOURS = { 10: "ffff/ffff/ffff", 11: "0000/0000/0000" };

export class Screen {
  /** What the program has written so far. */
  bytes = 0;
  #emulator = new Terminal({ ...SIZE, scrollback: 0, allowProposedApi: true });
  #pty;
  #onChange;

  constructor(command, options) {
    this.#emulator.onData((answer) => this.type(answer));
    for (const [code, colour] of Object.entries(COLOURS)) {
      this.#emulator.parser.registerOscHandler(Number(code), (query) => {
        if (query === "?") this.type(`\x1b]${code};rgb:${colour}\x1b\\`);
        return true;
      });
    }
    this.startedAt = performance.now();
    const terminal = { ...SIZE, data: (_pty, chunk) => this.#receive(chunk) };
    this.#pty = Bun.spawn(command, { ...options, terminal }).terminal;
    // Text on the screen must be the program's doing, not the kernel's echo.
    this.#pty.localFlags &= ~ECHO_FLAG;
  }

  #receive(chunk) {
    const arrivedAt = performance.now();
    this.bytes += chunk.length;
    this.#emulator.write(chunk.slice(), () => this.#onChange?.(arrivedAt));
  }

  type(keys) {
    if (!this.#pty.closed) this.#pty.write(keys);
  }

  /** Gives the time at which the program was told. The screen is blank by then, so all that shows later is redrawn. */
  async resize(columns) {
    this.#emulator.resize(columns, SIZE.rows);
    await new Promise((resolve) => this.#emulator.write("\x1b[2J", resolve));
    const toldAt = performance.now();
    this.#pty.resize(columns, SIZE.rows);
    return toldAt;
  }

  text() {
    const buffer = this.#emulator.buffer.active;
    const row = (_, index) => buffer.getLine(buffer.baseY + index).translateToString(true);
    return Array.from({ length: SIZE.rows }, row).join("\n");
  }

  /** When the bytes arrived that put `text` on the screen. The emulator's own time is not counted. */
  async shows(text) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const timer = setTimeout(() => reject(new Error(`"${text}" never showed:\n${this.text().trim()}`)), PATIENCE_MS);
    this.#onChange = (arrivedAt) => this.text().includes(text) && resolve(arrivedAt);
    this.#onChange(performance.now());
    try {
      return await promise;
    } finally {
      clearTimeout(timer);
      this.#onChange = undefined;
    }
  }

  /** Types until it shows, since a program may drop what came before it was ready. */
  async typeUntilShown(text) {
    this.type(text);
    const timer = setInterval(() => this.type(text), 20);
    return await this.shows(text).finally(() => clearInterval(timer));
  }

  close() {
    this.#pty.close();
  }
}
