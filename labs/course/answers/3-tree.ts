// Stage 3, a worked answer. pith's own is in src/core/session/session.ts and file-store.ts.

import type { Item } from "./types.ts";

export interface Entry {
  readonly id: string;
  readonly parentId: string | null;
  readonly item: Item;
}

export class Tree {
  /** A map keeps the order in which its keys were added, so this is also the order of the file. */
  private readonly entries = new Map<string, Entry>();
  private leafId: string | null = null;
  private endsMidLine: boolean;

  constructor(
    saved: string,
    private readonly write: (text: string) => void,
  ) {
    this.endsMidLine = saved !== "" && !saved.endsWith("\n");
    for (const line of saved.split("\n")) {
      try {
        const entry: Entry = JSON.parse(line);
        // Someone who edits the file can leave JSON that is no entry.
        if (entry.item) this.remember(entry);
      } catch {
        // The line is blank, or a crash cut it short.
      }
    }
  }

  append(item: Item): Entry {
    const entry = { id: crypto.randomUUID(), parentId: this.leafId, item };
    this.write(`${this.endsMidLine ? "\n" : ""}${JSON.stringify(entry)}\n`);
    this.endsMidLine = false;
    this.remember(entry);
    return entry;
  }

  /** The walk ends at a null parent, or at one that was on a damaged line. */
  path(): Entry[] {
    const path: Entry[] = [];
    for (let entry = this.find(this.leafId); entry; entry = this.find(entry.parentId)) path.push(entry);
    return path.reverse();
  }

  moveTo(id: string | null): void {
    if (id !== null && !this.entries.has(id)) throw new Error(`There is no entry ${id}.`);
    this.leafId = id;
  }

  tips(): Entry[] {
    const all = [...this.entries.values()];
    const parents = new Set(all.map((entry) => entry.parentId));
    return all.filter((entry) => !parents.has(entry.id));
  }

  private find(id: string | null): Entry | undefined {
    return id === null ? undefined : this.entries.get(id);
  }

  private remember(entry: Entry): void {
    this.entries.set(entry.id, entry);
    this.leafId = entry.id;
  }
}
