// One project folder's private store: compressed copies named by their SHA-256, and a lock around all that changes them.
// Nothing is flushed to disk on the way in, so a copy is checked against its name on the way out.

import { appendFileSync, mkdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { withLock } from "../../core/io/lock.ts";
import { readText } from "../../core/io/text-file.ts";
import { codeOf } from "../../core/io/values.ts";

const BLOCK_BYTES = 4096;

export function hashOf(content: string | Uint8Array): string {
  return Bun.SHA256.hash(content, "hex");
}

export function bytesOnDisk(size: number): number {
  return Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
}

export class Store {
  readonly objects: string;
  readonly journals: string;
  /** Names the newest snapshot, which spares the next one from reading unchanged files. */
  readonly latestFile: string;
  /** Byte counts, one a line, that add up to the size of the objects. */
  readonly sizeFile: string;
  readonly lockFile: string;
  #uncounted = 0;
  /** The latest snapshot, which is slow to parse in a large project. */
  #newest: { hash: string; value: object } | undefined;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(readonly path: string) {
    this.objects = join(path, "objects");
    this.journals = join(path, "journals");
    this.latestFile = join(path, "latest");
    this.sizeFile = join(path, "size");
    this.lockFile = join(path, "lock");
  }

  /** Work runs in the order given, and must leave what it stored referenced: pruning takes the same lock. */
  locked<T>(work: () => Promise<T> | T): Promise<T> {
    const result = this.#queue.then(() => {
      for (const folder of [this.objects, this.journals]) mkdirSync(folder, { recursive: true, mode: 0o700 });
      return withLock(this.lockFile, () => Promise.try(work).finally(() => this.#count()));
    });
    this.#queue = result.catch(() => {});
    return result.catch((error) => {
      throw codeOf(error) === "ENOSPC" ? new Error(`There is no room in ${this.path}. Free some disk space`) : error;
    });
  }

  put(content: string | Uint8Array): string {
    const hash = hashOf(content);
    const path = join(this.objects, hash);
    const packed = Bun.zstdCompressSync(content, { level: 1 });
    // A copy that a crash cut short is written again.
    if (statSync(path, { throwIfNoEntry: false })?.size === packed.length) return hash;
    writeFileSync(path, packed, { mode: 0o600 });
    this.#uncounted += bytesOnDisk(packed.length);
    return hash;
  }

  /** Undefined when the copy is missing or damaged. */
  get(hash: string): Buffer | undefined {
    try {
      const content = Bun.zstdDecompressSync(readFileSync(join(this.objects, hash)));
      return hashOf(content) === hash ? content : undefined;
    } catch {
      return undefined;
    }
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
    const lines = readText(this.sizeFile, { lenient: true })?.split("\n") ?? [];
    return lines.reduce((sum, line) => sum + (Number(line) || 0), 0);
  }

  #count(): void {
    if (this.#uncounted > 0) appendFileSync(this.sizeFile, `${this.#uncounted}\n`, { mode: 0o600 });
    this.#uncounted = 0;
  }
}
