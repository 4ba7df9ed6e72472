// A snapshot is the state of every path in a project, kept as one listing for each folder.
// Unchanged folders share their listing, so comparing two snapshots reads only the folders that differ.

import { basename, dirname, join } from "node:path";
import { type Change, type FileState, IGNORED, isIgnored, NONE, sameState } from "./file-state.ts";
import type { Store } from "./store.ts";

/** A name, its state, and the stamp that it had then. */
export type Listing = [name: string, state: FileState, stamp?: string][];

export interface Folder {
  /** The hash of its listing. */
  listing: string;
  /** While the folder's own stamp stays the same, the next scan can reuse `names`. */
  stamp: string;
  names: string[];
  /** While the key of the ignore rules stays the same too, it can reuse `matched`: the names that a rule ignores. */
  rules: string;
  matched: string[];
  /** Sums up the stamps of all entries. */
  fingerprint: string;
}

export interface Snapshot {
  /** When the scan began. */
  time: number;
  folders: Record<string, Folder>;
}

const loaded = new WeakMap<Folder, Map<string, FileState>>();

export function loadSnapshot(store: Store, hash: string): Snapshot {
  return store.getJson<Snapshot>(hash) ?? damaged();
}

export function pathCount({ folders }: Snapshot): number {
  return Object.values(folders).reduce((sum, { names }) => sum + names.length, 0);
}

/** Undefined for a path that the snapshot knows nothing of: an ignored one, or one outside the project. */
export function stateIn(store: Store, snapshot: Snapshot, path: string): FileState | undefined {
  const parent = dirname(path);
  if (parent === path) return undefined;
  if (!snapshot.folders[parent]) return stateIn(store, snapshot, parent) && NONE;
  const state = statesIn(store, snapshot.folders[parent]).get(basename(path)) ?? NONE;
  return isIgnored(state) ? undefined : state;
}

/** A path that became ignored has `IGNORED` as its later state. A path that was ignored counts only if it is gone. */
export function compareSnapshots(store: Store, earlier: Snapshot, later: Snapshot): Change[] {
  const changes: Change[] = [];
  for (const folder of Object.keys({ ...earlier.folders, ...later.folders })) {
    const [old, now] = [earlier.folders[folder], later.folders[folder]];
    if (old?.listing === now?.listing) continue;
    // A folder that appears because an ignore rule was dropped is not new, and undo must not delete it.
    if (!old && !stateIn(store, earlier, folder)) continue;
    const missing = now || stateIn(store, later, folder) ? NONE : IGNORED;
    const [befores, afters] = [statesIn(store, old), statesIn(store, now)];
    for (const name of new Set([...befores.keys(), ...afters.keys()])) {
      const [before, after] = [befores.get(name) ?? NONE, afters.get(name) ?? missing];
      const isKnown = isIgnored(before) ? after.kind === "none" : before.kind !== "none" || !isIgnored(after);
      if (isKnown && !sameState(before, after)) changes.push({ path: join(folder, name), before, after });
    }
  }
  return changes;
}

function statesIn(store: Store, folder: Folder | undefined): Map<string, FileState> {
  if (!folder) return new Map();
  return loaded.getOrInsertComputed(folder, () => {
    const listing = store.getJson<Listing>(folder.listing) ?? damaged();
    return new Map(listing.map(([name, state]) => [name, state]));
  });
}

function damaged(): never {
  throw new Error("its snapshot is damaged");
}
