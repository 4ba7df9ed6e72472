// The real terminal: raw mode, key input, size, and putting everything back. Nothing else touches stdin or stdout.
//
//   CSI ?2004 h/l   bracketed paste            CSI >5u, CSI <u       Kitty keys, with their Latin-layout codes
//   CSI c           ask for device attributes  CSI >4;2m, CSI >4m    xterm's modifyOtherKeys
//   CSI 22t, 23t    save and restore the title

import { type Key, KeyDecoder } from "./keys.ts";
import type { Size } from "./renderer.ts";

/** What a screen needs of a terminal. */
export interface Device {
  readonly size: Size;
  write(bytes: string): void;
  open(listener: { onKeys(keys: Key[]): void; onResize(): void }): void;
  /** Restores every mode. The device can be opened again. */
  close(): Promise<void>;
}

const MODES_ON = "\x1b[?2004h\x1b[>4;2m\x1b[>5u\x1b[22;0t";
const MODES_OFF = "\x1b[<u\x1b[>4m\x1b[?2004l\x1b[?25h\x1b[?7h\x1b[0m\x1b[23;0t";
const DRAIN_LIMIT_MS = 500;

export class Tty implements Device {
  private readonly decoder = new KeyDecoder();
  private readonly utf8 = new TextDecoder();
  private listener: Parameters<Device["open"]>[0] | undefined;
  private patience: Timer | undefined;
  private modesOn = false;

  constructor(onHangUp: () => void) {
    process.stdin.on("data", (data: Buffer) =>
      this.deliver(this.decoder.feed(this.utf8.decode(data, { stream: true }))),
    );
    process.stdin.on("end", onHangUp).on("error", onHangUp);
    process.stdout.on("resize", () => this.listener?.onResize()).on("error", onHangUp);
    // The last resort, for an exit that did not close the device.
    process.on("exit", () => this.turnModesOff());
  }

  get size(): Size {
    return { columns: process.stdout.columns || 80, rows: process.stdout.rows || 24 };
  }

  write(bytes: string): void {
    if (bytes) process.stdout.write(bytes);
  }

  open(listener: Parameters<Device["open"]>[0]): void {
    this.listener = listener;
    // A resize that happened while another program had the terminal was not announced to this one.
    process.emit("SIGWINCH");
    process.stdin.setRawMode(true);
    process.stdin.resume();
    this.modesOn = true;
    this.write(MODES_ON);
  }

  async close(): Promise<void> {
    this.turnModesOff();
    if (this.decoder.sawExtended) await this.drain();
    this.listener = undefined;
    clearTimeout(this.patience);
    process.stdin.pause();
    process.stdin.setRawMode(false);
  }

  private turnModesOff(): void {
    if (this.modesOn) this.write(MODES_OFF);
    this.modesOn = false;
  }

  /** Swallows the key reports that are still on their way. The terminal answers in order, so its reply comes last. */
  private async drain(): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<void>();
    const limit = setTimeout(resolve, DRAIN_LIMIT_MS);
    this.listener = {
      onKeys: (keys) => keys.some((key) => key.name === "device-attributes") && resolve(),
      onResize() {},
    };
    this.write("\x1b[c");
    await promise;
    clearTimeout(limit);
  }

  private deliver(keys: Key[]): void {
    clearTimeout(this.patience);
    const { patienceMs } = this.decoder;
    if (patienceMs !== undefined) this.patience = setTimeout(() => this.deliver(this.decoder.flush()), patienceMs);
    if (keys.length > 0) this.listener?.onKeys(keys);
  }
}
