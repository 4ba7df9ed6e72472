// A named pipe that carries one command's output straight to pith.

import { closeSync, constants, fstatSync, openSync, readSync } from "node:fs";
import { codeOf, type Env, spawn } from "../../core.ts";
import { MAX_LOG_BYTES } from "./log-file.ts";

const { O_RDONLY, O_WRONLY, O_NONBLOCK, O_NOFOLLOW } = constants;
/** Most commands end sooner than this, and one read then gets all their output. That is cheaper than a stream. */
const STREAM_AFTER_MS = 20;
const MAX_READS = 16;
const buffer = Buffer.allocUnsafe(64 * 1024);

/** Appends to the log until that is full, then discards, so the writer never blocks. Sizes are in blocks. */
const DRAIN = `trap '' XFSZ; (ulimit -f ${MAX_LOG_BYTES / 1024}; exec cat >>"$0"); exec cat >/dev/null`;

export class OutputPipe {
  #reader: number | undefined;
  /** Held until the command has exited: a pipe without a writer reads as ended. */
  #writer: number | undefined;
  #stream: { cancel(): Promise<void> } | undefined;
  #timer: Timer;

  constructor(
    readonly path: string,
    private readonly onOutput: (chunk: Uint8Array) => void,
  ) {
    this.#reader = openPipe(path, O_RDONLY | O_NONBLOCK);
    this.#writer = openPipe(path, O_WRONLY | O_NONBLOCK);
    this.#timer = setTimeout(() => void this.#follow().catch(() => {}), STREAM_AFTER_MS);
  }

  /** Delivers what is waiting. True when no process can write any more. */
  flush(): boolean {
    this.#releaseWriter();
    for (let reads = 0; this.#reader !== undefined && reads < MAX_READS; reads++) {
      try {
        const length = readSync(this.#reader, buffer);
        if (length === 0) return true;
        this.onOutput(buffer.subarray(0, length));
      } catch (error) {
        if (codeOf(error) === "EAGAIN") return false;
        throw error;
      }
    }
    return false;
  }

  /** Leaves the reading to a process of its own, which ends with the last writer. */
  handOver(logPath: string, env: Env): void {
    // Opening a pipe in blocking mode waits for a writer, so pith is the writer for a moment.
    this.#writer ??= openPipe(this.path, O_WRONLY | O_NONBLOCK);
    const stdin = openPipe(this.path, O_RDONLY);
    const argv = ["/bin/sh", "-c", DRAIN, logPath];
    spawn(argv, { stdio: [stdin, "ignore", "ignore"], cwd: "/", env, kind: "free" }).unref();
    closeSync(stdin);
    this.close();
  }

  close(): void {
    clearTimeout(this.#timer);
    void this.#stream?.cancel();
    this.#releaseWriter();
    if (this.#reader !== undefined) closeSync(this.#reader);
    this.#reader = undefined;
  }

  #releaseWriter(): void {
    if (this.#writer !== undefined) closeSync(this.#writer);
    this.#writer = undefined;
  }

  async #follow(): Promise<void> {
    if (this.#reader === undefined) return;
    const stream = Bun.file(this.#reader).stream().getReader();
    this.#stream = stream;
    for (let next = await stream.read(); !next.done; next = await stream.read()) this.onOutput(next.value);
  }
}

/** Commands can write in the pipes' folder, so they could swap a pipe for a link to a file that they may not read. */
export function openPipe(path: string, flags: number): number {
  const file = openSync(path, flags | O_NOFOLLOW);
  if (fstatSync(file).isFIFO()) return file;
  closeSync(file);
  throw new Error(`${path} is no longer a pipe. Run the command again.`);
}
