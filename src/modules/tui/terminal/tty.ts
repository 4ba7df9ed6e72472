// The real terminal: raw mode, key input, size, and putting everything back. Nothing else touches stdin or stdout.
//
//   CSI ?2004 h/l   bracketed paste            CSI >5u, CSI <u       Kitty keys, with their Latin-layout codes
//   CSI c           ask for device attributes  CSI >4;2m, CSI >4m    xterm's modifyOtherKeys
//   CSI 22t, 23t    save and restore the title

import { closeSync, constants, openSync } from "node:fs";
import { orUndefined, readChunk, type Size, within, writeOut } from "../../../core.ts";
import { type Key, KeyDecoder } from "../../../shared/terminal/keys.ts";

interface Listener {
  onKeys(keys: Key[]): void;
  onResize?(): void;
}

const MODES_ON = "\x1b[?2004h\x1b[>4;2m\x1b[>5u\x1b[22;0t";
const MODES_OFF = "\x1b[<u\x1b[>4m\x1b[?2004l\x1b[?25h\x1b[?7h\x1b[0m\x1b[23;0t";
const DRAIN_LIMIT_MS = 500;

interface Handle {
  setRawMode(mode: 0 | 1): unknown;
  getWindowSize(into: number[]): unknown;
}

/**
 * Node's tty streams take as long to load as Bun takes to start, so this uses the handle behind them. That handle is
 * not documented, and where it is gone the streams do the same.
 */
function handleOf(fd: number): Handle {
  try {
    const internals = process as unknown as { binding(name: "tty_wrap"): { TTY: new (fd: number) => Handle } };
    return new (internals.binding("tty_wrap").TTY)(fd);
  } catch {
    return {
      setRawMode: (mode) => process.stdin.setRawMode(mode === 1),
      getWindowSize: (into) => into.splice(0, 2, ...process.stdout.getWindowSize()),
    };
  }
}

/** What was typed before now. A stream would deliver it too, but only after the first frame. */
function typedAhead(): Uint8Array | undefined {
  const fd = orUndefined(() => openSync("/dev/tty", constants.O_RDONLY | constants.O_NONBLOCK));
  if (fd === undefined) return undefined;
  const bytes = orUndefined(() => readChunk(fd, null, 4096));
  closeSync(fd);
  return bytes;
}

export class Tty {
  size: Size = { columns: 80, rows: 24 };
  readonly #handle = handleOf(0);
  readonly #decoder = new KeyDecoder();
  #listener: Listener | undefined;
  #reader: { cancel(): Promise<void> } | undefined;
  #flushTimer: Timer | undefined;

  write(bytes: string): void {
    if (bytes) writeOut(bytes);
  }

  open(listener: Listener): void {
    this.#listener = listener;
    this.#measure();
    this.#handle.setRawMode(1);
    this.write(MODES_ON);
    process.on("SIGWINCH", this.#onResize);
    void this.#read();
  }

  /** The modes are off before the first `await`, so this also serves in an exit handler. `open` may follow. */
  async close(): Promise<void> {
    process.off("SIGWINCH", this.#onResize);
    this.write(MODES_OFF);
    if (this.#decoder.sawExtended) await this.#drain();
    const reader = this.#reader;
    this.#listener = this.#reader = undefined;
    clearTimeout(this.#flushTimer);
    this.#handle.setRawMode(0);
    await reader?.cancel().catch(() => {});
  }

  async #read(): Promise<void> {
    const utf8 = new TextDecoder();
    this.#deliver(this.#decoder.feed(utf8.decode(typedAhead(), { stream: true })));
    const reader = Bun.file(0).stream().getReader();
    this.#reader = reader;
    for (;;) {
      const { value } = await reader.read().catch(() => ({ value: undefined }));
      if (!value) break;
      this.#deliver(this.#decoder.feed(utf8.decode(value, { stream: true })));
    }
    // The terminal has gone, whether or not a signal says so.
    if (this.#reader === reader) process.emit("SIGHUP");
  }

  readonly #onResize = (): void => {
    this.#measure();
    this.#listener?.onResize?.();
  };

  #measure(): void {
    const size = [0, 0];
    this.#handle.getWindowSize(size);
    this.size = { columns: size[0] || 80, rows: size[1] || 24 };
  }

  /** Swallows the key reports that are still on their way. The terminal answers in order, so its reply comes last. */
  async #drain(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    this.#listener = { onKeys: (keys) => keys.some((key) => key.name === "device-attributes") && resolve() };
    this.write("\x1b[c");
    await within(DRAIN_LIMIT_MS, promise);
  }

  #deliver(keys: Key[]): void {
    clearTimeout(this.#flushTimer);
    const { waitMs } = this.#decoder;
    if (waitMs !== undefined) this.#flushTimer = setTimeout(() => this.#deliver(this.#decoder.flush()), waitMs);
    if (keys.length > 0) this.#listener?.onKeys(keys);
  }
}
