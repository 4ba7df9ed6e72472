// Stage 3: the append tree.
//
// A session has to survive a crash, and let the user go back and try again without losing the first attempt. One idea
// gives both: never change what is stored. Each entry names its parent and is appended to a file as one line of JSON.
// The tree remembers a current entry, the leaf, and the conversation is the path from the root down to the leaf.
//
//   append(A), append(B), append(C)      A ─ B ─ C      path: A B C
//   moveTo(A's id), append(D)            └─ D           path: A D      tips: C D
//
// Going back only moves the leaf. B and C are still in the file, and moveTo(C's id) returns to them.

import type { Item } from "./types.ts";

export interface Entry {
  /** Any text that no other entry of this tree has, also after a restart. */
  readonly id: string;
  /** Null for an entry that starts a conversation. */
  readonly parentId: string | null;
  readonly item: Item;
}

export class Tree {
  // Add the fields that you need.

  /**
   * `saved` is the text of the file so far, "" for a new session. `write` adds text to the end of that file.
   * The leaf starts at the last saved entry. A crash can leave half a line: skip any line that is not JSON, and take
   * care that the next entry starts on a line of its own. Leave loading until the checks ask for it.
   */
  constructor(
    saved: string,
    readonly write: (text: string) => void,
  ) {
    // TODO: load the saved entries.
  }

  /** Adds a child of the leaf, writes the entry as JSON and "\n", and makes it the leaf. */
  append(item: Item): Entry {
    throw new Error("TODO: append");
  }

  /**
   * The entries from the root down to the leaf, in a new array. An entry whose parent was on a damaged line counts as
   * a root.
   */
  path(): Entry[] {
    throw new Error("TODO: path");
  }

  /** Moves the leaf, and writes nothing. Null is before the first entry. An unknown id throws, and moves nothing. */
  moveTo(id: string | null): void {
    throw new Error("TODO: moveTo");
  }

  /** The end of each branch: the entries that have no child, oldest first. */
  tips(): Entry[] {
    throw new Error("TODO: tips");
  }
}
