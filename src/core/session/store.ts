// Where entries are kept. A store only appends and reads back; the tree is the session's business.

import type { Entry, Header } from "./entries.ts";

export interface SessionStore {
  readonly header: Header;
  readonly file?: string;
  /** What the disk cannot take now is kept, and saved with a later entry. */
  append(entry: Entry): void;
  /** Lazy, so a reader that stops early pays only for what it took. With `hint`, it may skip entries whose JSON lacks that. */
  newestFirst(hint?: string): Iterable<Entry>;
  close(): void;
}

export class MemoryStore implements SessionStore {
  constructor(
    readonly header: Header,
    private readonly entries: Entry[] = [],
  ) {}

  append(entry: Entry): void {
    this.entries.push(entry);
  }

  newestFirst(): Iterable<Entry> {
    return this.entries.toReversed();
  }

  close(): void {}
}
