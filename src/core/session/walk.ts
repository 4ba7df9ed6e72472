// Following parents through a store. A parent always stands before its children, so one pass from the end finds a branch.

import type { Entry } from "./entries.ts";

type StandIns = Map<string | null, string | null>;

/** The entry `id` and its ancestors, newest first. The chain goes on past a parent whose line was lost. */
export function* ancestry(newestFirst: () => Iterable<Entry>, id: string | null): Generator<Entry> {
  const lost = yield* follow(newestFirst(), id, new Map());
  if (lost === null) return;
  const standIns = standInsForLostParents(newestFirst());
  yield* follow(newestFirst(), standIns.get(lost) ?? null, standIns);
}

/** Every entry in the order written, each id once, and each with a parent that stands before it. */
export function wholeTree(newestFirst: Entry[]): Map<string, Entry> {
  const standIns = standInsForLostParents(newestFirst);
  const tree = new Map<string, Entry>();
  for (const entry of newestFirst.toReversed()) {
    const parentId = parentOf(entry, standIns);
    if (!tree.has(entry.id)) tree.set(entry.id, parentId === entry.parentId ? entry : { ...entry, parentId });
  }
  return tree;
}

/** Returns the id that it could not find, or null once it has reached a root. */
function* follow(entries: Iterable<Entry>, id: string | null, standIns: StandIns): Generator<Entry, string | null> {
  let wanted = id;
  if (wanted === null) return null;
  for (const entry of entries) {
    if (entry.id !== wanted) continue;
    yield entry;
    wanted = parentOf(entry, standIns);
    if (wanted === null) break;
  }
  return wanted;
}

function parentOf({ parentId }: Entry, standIns: StandIns): string | null {
  return standIns.has(parentId) ? (standIns.get(parentId) ?? null) : parentId;
}

/** A parent whose line was lost is replaced by the entry just before its first child. */
function standInsForLostParents(newestFirst: Iterable<Entry>): StandIns {
  const standIns: StandIns = new Map();
  let lastParent: string | null = null;
  for (const entry of newestFirst) {
    if (lastParent !== null) standIns.set(lastParent, entry.id);
    standIns.delete(entry.id);
    lastParent = entry.parentId;
  }
  if (lastParent !== null) standIns.set(lastParent, null);
  return standIns;
}
