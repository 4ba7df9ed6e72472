// Keeps the file tools out of each other's way, and remembers how much of each file the model has been shown.

import type { FileInfo, FileOperations } from "../operations.ts";

interface Seen {
  version: string;
  /** From the first line on, without a gap. Infinity for the whole file. */
  lines: number;
  /** The reply that asked for the last of these lines. They reach the model only after that reply's other calls. */
  reply?: object;
}

export class FileLedger {
  #seen = new Map<string, Seen>();
  #lastInLine = new Map<string, Promise<unknown>>();
  #admitting: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly files: FileOperations,
    private readonly currentReply: () => object | undefined = () => undefined,
  ) {}

  /** Work on one file runs in the order asked for, however its path is spelled. Other files do not wait. */
  async inTurn<T>(path: string, work: (canonicalPath: string) => Promise<T>): Promise<T> {
    // Paths are resolved one after another, so that a slow lookup cannot lose a call its place.
    const admitted = this.#admitting.then(async () => ({ done: this.#enqueue(await this.files.resolve(path), work) }));
    this.#admitting = admitted.catch(() => {});
    return (await admitted).done;
  }

  /** A result shows the lines after `skipped`, up to line `last`. */
  markShown(file: string, info: FileInfo, skipped: number, last: number): void {
    const known = this.linesShown(file, info);
    if (skipped > known || last <= known) return;
    this.#seen.set(file, { version: info.version, lines: last, reply: this.currentReply() });
  }

  /** The model made this version, from nothing or from one that it knew whole. */
  markWritten(file: string, info: FileInfo | undefined): void {
    if (info) this.#seen.set(file, { version: info.version, lines: Infinity });
  }

  linesShown(file: string, info: FileInfo): number {
    const seen = this.#seen.get(file);
    return seen?.version === info.version ? seen.lines : 0;
  }

  /** Whether all of the file, as it is now, had reached the model when it wrote the current reply. */
  isKnown(file: string, info: FileInfo): boolean {
    const reply = this.#seen.get(file)?.reply;
    return this.linesShown(file, info) === Infinity && (!reply || reply !== this.currentReply());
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
