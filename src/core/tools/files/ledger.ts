// Keeps the file tools out of each other's way, and remembers which version of each file the model has seen.

import type { FileInfo, FileOperations } from "../operations.ts";

export class FileLedger {
  #seen = new Map<string, string>();
  #lastInLine = new Map<string, Promise<unknown>>();
  #admitting: Promise<unknown> = Promise.resolve();

  constructor(private readonly files: FileOperations) {}

  /** Work on one file runs in the order asked for, however its path is spelled. Other files do not wait. */
  async inTurn<T>(path: string, work: (canonicalPath: string) => Promise<T>): Promise<T> {
    // Paths are resolved one after another, so that a slow lookup cannot lose a call its place.
    const admitted = this.#admitting.then(async () => ({ done: this.#enqueue(await this.files.resolve(path), work) }));
    this.#admitting = admitted.catch(() => {});
    return (await admitted).done;
  }

  markSeen(file: string, info: FileInfo | undefined): void {
    if (info) this.#seen.set(file, info.version);
  }

  /** Whether the model has seen the file as it is now. */
  status(file: string, info: FileInfo): "unread" | "changed" | "current" {
    if (!this.#seen.has(file)) return "unread";
    return this.#seen.get(file) === info.version ? "current" : "changed";
  }

  /** For when the model's context is replaced. */
  forget(): void {
    this.#seen.clear();
  }

  #enqueue<T>(file: string, work: (file: string) => Promise<T>): Promise<T> {
    const done = Promise.resolve(this.#lastInLine.get(file)).then(() => work(file));
    const leave = (): void => {
      if (this.#lastInLine.get(file) === settled) this.#lastInLine.delete(file);
    };
    const settled = done.then(leave, leave);
    this.#lastInLine.set(file, settled);
    return done;
  }
}
