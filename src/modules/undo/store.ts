// One project folder's private store: compressed copies named by their SHA-256, and a lock around every change.
// A copy is not flushed to disk when it is written, so it is checked against its name when it is read.

import { mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf, orUndefined, readText } from "../../core.ts";
import { withLock } from "../../shared/with-lock.ts";

/**
 * The entries of a store's folder. `latest` holds the hash of the newest snapshot, which spares the next scan from reading
 * unchanged files. `size` holds byte counts that add up to the size of `objects`. `pruned` holds a time (prune.ts).
 */
type Entry = "objects" | "journals" | "latest" | "size" | "pruned" | "lock";

const BLOCK_BYTES = 4096;

export function hashOf(content: string | Uint8Array): string {
  return Bun.SHA256.hash(content, "hex");
}

export function bytesOnDisk(size: number): number {
  return Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
}

export class Store {
  #uncountedBytes = 0;
  /** The latest snapshot, which is slow to parse in a large project. */
  #newest: { hash: string; value: object } | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(readonly path: string) {}

  pathOf(entry: Entry, name = ""): string {
    return join(this.path, entry, name);
  }

  read(entry: Entry): string {
    return readText(this.pathOf(entry), { lenient: true }) ?? "";
  }

  write(entry: Entry, text: string, flag = "w"): void {
    writeFileSync(this.pathOf(entry), text, { mode: 0o600, flag });
  }

  /** Work runs in the order given. Pruning takes the same lock, and deletes any copy that `work` left unreferenced. */
  locked<T>(work: () => Promise<T> | T): Promise<T> {
    const result = this.#queue.then(() => {
      for (const name of ["objects", "journals"] as const)
        mkdirSync(this.pathOf(name), { recursive: true, mode: 0o700 });
      return withLock(this.pathOf("lock"), () => Promise.try(work).finally(() => this.#saveSize()));
    });
    this.#queue = result.catch(() => {});
    return result.catch((error) => {
      throw codeOf(error) === "ENOSPC" ? new Error(`There is no room in ${this.path}. Free some disk space`) : error;
    });
  }

  put(content: string | Uint8Array): string {
    const hash = hashOf(content);
    const path = this.pathOf("objects", hash);
    const packed = Bun.zstdCompressSync(content, { level: 1 });
    // A copy that a crash cut short is written again.
    if (statSync(path, { throwIfNoEntry: false })?.size === packed.length) return hash;
    writeFileSync(path, packed, { mode: 0o600 });
    this.#uncountedBytes += bytesOnDisk(packed.length);
    return hash;
  }

  /** Undefined when the copy is missing or damaged. */
  get(hash: string): Buffer | undefined {
    const content = orUndefined(() => Bun.zstdDecompressSync(readFileSync(this.pathOf("objects", hash))));
    return content && hashOf(content) === hash ? content : undefined;
  }

  putJson(value: object): string {
    const hash = this.put(JSON.stringify(value));
    this.#newest = { hash, value };
    return hash;
  }

  getJson<T>(hash: string): T | undefined {
    if (hash === this.#newest?.hash) return this.#newest.value as T;
    const content = this.get(hash);
    return content && JSON.parse(content.toString());
  }

  size(): number {
    const lines = this.read("size").split("\n");
    return lines.reduce((sum, line) => sum + (Number(line) || 0), 0);
  }

  #saveSize(): void {
    if (this.#uncountedBytes > 0) this.write("size", `${this.#uncountedBytes}\n`, "a");
    this.#uncountedBytes = 0;
  }
}
