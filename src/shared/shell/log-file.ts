// A private, capped file of clean command output. Failing to write it is never an error: the output is only not kept.

import { accessSync, closeSync, constants, ftruncateSync, mkdirSync, openSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { formatBytes, messageOf, pathsIn, statsOf } from "../../core.ts";
import { CleanLines } from "./clean-output.ts";
import { isAlive } from "./processes.ts";

export const MAX_LOG_BYTES = 32 * 1024 * 1024;
const MAX_FOLDER_BYTES = 256 * 1024 * 1024;
const MAX_AGE_MS = 3 * 24 * 60 * 60 * 1000;

export class LogFile {
  readonly path: string;
  /** Why the file is missing or incomplete. */
  failure: string | undefined;
  /** How much of the output the file holds. */
  extent = "All of it is";
  /** When full, a log keeps its `start`, or is emptied to make room for the `latest`. */
  keeps: "start" | "latest" = "start";
  #file: number | undefined;
  #size = 0;
  readonly #lines = new CleanLines((text) => this.#attempt(() => this.#write(text)));

  constructor(folder: string) {
    this.path = join(folder, `${Math.random().toString(36).slice(2, 10)}.log`);
    this.#attempt(() => {
      mkdirSync(folder, { recursive: true, mode: 0o700 });
      pruneLogs(folder);
      this.#file = openSync(this.path, "ax", 0o600);
    });
  }

  append(chunk: Uint8Array): void {
    if (this.#size <= MAX_LOG_BYTES || this.keeps === "latest") this.#lines.add(chunk);
  }

  close(): void {
    this.#lines.flush();
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #write(text: string): void {
    if (this.#file === undefined || this.failure) return;
    const limit = formatBytes(MAX_LOG_BYTES);
    this.#size += Buffer.byteLength(text);
    if (this.#size > MAX_LOG_BYTES) {
      this.extent = this.keeps === "start" ? `The first ${limit} are` : "The latest of it is";
      if (this.keeps === "start") return;
      ftruncateSync(this.#file);
      writeFileSync(this.#file, `[The log reached ${limit} and began again.]\n`);
      this.#size = Buffer.byteLength(text);
    }
    writeFileSync(this.#file, text);
  }

  #attempt(work: () => void): void {
    try {
      work();
    } catch (error) {
      this.failure = messageOf(error);
    }
  }
}

/** Deletes the logs that are old, and the oldest of the rest while they take too much room. */
function pruneLogs(folder: string): void {
  const logs = pathsIn(folder).flatMap((path) => {
    const stats = !isInUse(path) && statsOf(path);
    return stats ? [{ path, size: stats.size, time: stats.mtimeMs }] : [];
  });
  let total = 0;
  for (const { path, size, time } of logs.sort((a, b) => b.time - a.time)) {
    total += size;
    const isOld = Date.now() - time > MAX_AGE_MS;
    if (isOld || (total > MAX_FOLDER_BYTES && path.endsWith(".log"))) rmSync(path, { recursive: true, force: true });
  }
}

/** Creates the folder, and clears it and its neighbours of what earlier runs left. False when it cannot be written. */
export function prepareLogFolder(folder: string): boolean {
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    accessSync(folder, constants.W_OK);
    for (const neighbour of pathsIn(dirname(folder))) pruneLogs(neighbour);
    return true;
  } catch {
    return false;
  }
}

/** Whether pruning must spare a path. Only logs, and the pipe folders of a pith that has gone, may be deleted. */
function isInUse(path: string): boolean {
  const owner = basename(path).match(/^pipes-(\d+)-/)?.[1];
  return owner ? isAlive(Number(owner)) : !path.endsWith(".log");
}
