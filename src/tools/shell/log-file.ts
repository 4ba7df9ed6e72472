// A private, capped file of command output. Failing to write it is never an error: the output is only not kept.

import {
  accessSync,
  closeSync,
  constants,
  ftruncateSync,
  mkdirSync,
  openSync,
  readdirSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../io/errors.ts";
import { isAlive } from "../../io/signals.ts";
import { formatBytes } from "../../text/bytes.ts";

export const MOST_LOG_BYTES = 32 * 1024 * 1024;
const MOST_FOLDER_BYTES = 256 * 1024 * 1024;
const MOST_AGE_MS = 3 * 24 * 60 * 60 * 1000;

export class LogFile {
  readonly path: string;
  /** Why the file is missing or incomplete. */
  failure: string | undefined;
  isFull = false;
  #file: number | undefined;
  #size = 0;
  #keeps: "start" | "latest";

  /** When full, a log keeps its `start`, or is emptied to make room for the `latest`. */
  constructor(folder: string, keeps: "start" | "latest") {
    this.#keeps = keeps;
    this.path = join(folder, `${Math.random().toString(36).slice(2, 10)}.log`);
    this.#attempt(() => {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      pruneLogs(folder);
      this.#file = openSync(this.path, "ax", 0o600);
    });
  }

  append(chunk: Uint8Array): void {
    const file = this.#file;
    if (file === undefined) return;
    this.#attempt(() => {
      this.#size += chunk.length;
      if (this.#size > MOST_LOG_BYTES && this.#keeps === "start") {
        this.isFull = true;
        return this.close();
      }
      if (this.#size > MOST_LOG_BYTES) {
        ftruncateSync(file);
        writeFileSync(file, `[The log reached ${formatBytes(MOST_LOG_BYTES)} and began again.]\n`);
        this.#size = chunk.length;
      }
      writeFileSync(file, chunk);
    });
  }

  close(): void {
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.failure = messageOf(error);
      this.close();
    }
  }
}

/** Creates the folder, and clears it and its neighbours of what earlier runs left. False when it cannot be written. */
export function prepareLogFolder(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
    for (const name of readdirSync(dirname(folder))) pruneLogs(join(dirname(folder), name));
    return true;
  } catch {
    return false;
  }
}

/** Deletes the logs that are old, and the oldest of the rest while they take too much room. */
function pruneLogs(folder: string): void {
  const entries = readdirSync(folder).flatMap((name) => {
    const stats = statSync(join(folder, name), { throwIfNoEntry: false });
    return stats && !isInUse(name) ? [{ path: join(folder, name), size: stats.size, time: stats.mtimeMs }] : [];
  });
  let total = 0;
  for (const { path, size, time } of entries.sort((a, b) => b.time - a.time)) {
    total += size;
    const isOld = Date.now() - time > MOST_AGE_MS;
    if (isOld || (total > MOST_FOLDER_BYTES && path.endsWith(".log"))) rmSync(path, { recursive: true, force: true });
  }
}

/** All but logs, and the pipes that a killed pith left. */
function isInUse(name: string): boolean {
  const owner = name.match(/^pipes-(\d+)-/)?.[1];
  return owner ? isAlive(Number(owner)) : !name.endsWith(".log");
}
