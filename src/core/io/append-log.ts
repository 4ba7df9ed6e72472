// A private file of lines that only grows. It outlasts a full disk, a torn last line and its own deletion.

import * as fs from "node:fs";
import { dirname, extname } from "node:path";
import { type Line, linesFromEnd } from "./file-lines.ts";

const COPY_BYTES = 1024 * 1024;
/** What a power cut can cost. The sync runs off the main thread, and a run that is over sooner does not wait for it. */
const SYNC_AFTER_MS = 500;

export class AppendLog {
  /** Undefined until the file exists. */
  #fd: number | undefined;
  /** Earlier files stay open for paused readers. */
  readonly #replaced: number[] = [];
  #waiting: string[] = [];
  /** How much of the first waiting line a failed write got out. The next write carries on from there. */
  #bytesOut = 0;
  #syncTimer: Timer | undefined;

  /** A new log reaches the disk with its first `flush`. */
  constructor(
    public path: string,
    private readonly beforeCreating: (path: string) => void,
  ) {
    if (!fs.existsSync(path)) return;
    this.#fd = fs.openSync(path, "a+");
    fs.fchmodSync(this.#fd, 0o600);
    const [last] = this.linesFromEnd();
    if (last?.text) this.add("");
  }

  /** Another program has cut the file to nothing. */
  get wasEmptied(): boolean {
    return this.#fd !== undefined && this.#waiting.length === 0 && fs.fstatSync(this.#fd).size === 0;
  }

  add(line: string): void {
    this.#waiting.push(`${line}\n`);
  }

  /** Writes the waiting lines in order. After a throw, the rest are still waiting. */
  flush(): void {
    if (this.#waiting.length === 0) return;
    const fd = this.#currentFile();
    for (let line = this.#waiting[0]; line !== undefined; line = this.#waiting[0]) {
      const bytes = Buffer.from(line);
      while (this.#bytesOut < bytes.length) this.#bytesOut += fs.writeSync(fd, bytes, this.#bytesOut);
      this.#bytesOut = 0;
      this.#waiting.shift();
    }
    this.#syncTimer ??= setTimeout(() => this.#sync(), SYNC_AFTER_MS).unref();
  }

  /** Includes the waiting lines. A reader may pause for any time: it ends early only if the log is closed. */
  *linesFromEnd(hint?: string): Generator<Line> {
    const fd = this.#fd;
    const size = fd === undefined ? 0 : fs.fstatSync(fd).size - this.#bytesOut;
    for (const text of this.#waiting.toReversed()) yield { text, offset: size };
    if (fd === undefined) return;
    for (const line of linesFromEnd(fd, size, hint)) {
      yield line;
      if (this.#fd === undefined) return;
    }
  }

  close(): void {
    if (this.#fd !== undefined) fs.closeSync(this.#fd);
    for (const fd of this.#replaced.splice(0)) fs.closeSync(fd);
    this.#fd = undefined;
  }

  #sync(): void {
    this.#syncTimer = undefined;
    if (this.#fd !== undefined) fs.fdatasync(this.#fd, () => {});
  }

  /** A deleted file can still be read through its descriptor, so it is written again whole. */
  #currentFile(): number {
    const old = this.#fd;
    const atPath = fs.statSync(this.path, { throwIfNoEntry: false });
    if (old !== undefined && atPath?.ino === fs.fstatSync(old).ino) return old;
    // Whatever took the name is not ours to overwrite.
    const path = atPath ? `${this.path}.${Date.now()}${extname(this.path)}` : this.path;
    this.beforeCreating(path);
    const fd = createFile(path, (created) => old !== undefined && copyBytes(old, created));
    if (old !== undefined) this.#replaced.push(old);
    this.path = path;
    this.#fd = fd;
    return fd;
  }
}

/** Makes a new owner-only file and leaves it open. If `fill` throws, no file is left. */
export function createFile(path: string, fill: (fd: number) => unknown): number {
  fs.mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
  const fd = fs.openSync(path, "ax+", 0o600);
  try {
    fill(fd);
    return fd;
  } catch (error) {
    fs.closeSync(fd);
    fs.rmSync(path);
    throw error;
  }
}

export function copyBytes(from: number, to: number, start = 0, end = fs.fstatSync(from).size): void {
  const buffer = Buffer.allocUnsafe(COPY_BYTES);
  for (let position = start; position < end; ) {
    const length = fs.readSync(from, buffer, 0, Math.min(COPY_BYTES, end - position), position);
    if (length === 0) return;
    position += fs.writeSync(to, buffer, 0, length);
  }
}
