// Following parents through a store. A parent always stands before its children, so one pass from the end finds a branch.

import type { Entry } from "./entries.ts";

/** Each call starts again at the newest entry. */
type Read = () => Iterable<Entry>;

/** The entry `id` and its ancestors, newest first. The chain goes on past a parent whose line was lost. */
export function* ancestry(read: Read, id: string | null): Generator<Entry> {
  const lost = yield* follow(read(), id, new Map());
  if (lost === null) return;
  const standIns = standInsForLostParents(read());
  yield* follow(read(), standIns.get(lost) ?? null, standIns);
}

/** Every entry in the order written, each id once, and each with a parent that stands before it. */
export function wholeTree(read: Read): Map<string, Entry> {
  const tree = new Map<string, Entry>();
  const standIns = new Map<string, string | null>();
  let previous: string | null = null;
  for (const entry of [...read()].reverse()) {
    if (tree.has(entry.id)) continue;
    const { parentId } = entry;
    const orphan = parentId !== null && !tree.has(parentId);
    if (orphan && !standIns.has(parentId)) standIns.set(parentId, previous);
    tree.set(entry.id, orphan ? { ...entry, parentId: standIns.get(parentId) ?? null } : entry);
    previous = entry.id;
  }
  return tree;
}

/** Returns the id that it could not find, or null once it has reached a root. */
function* follow(
  entries: Iterable<Entry>,
  id: string | null,
  standIns: Map<string, string | null>,
): Generator<Entry, string | null> {
  let wanted = id;
  if (wanted === null) return null;
  for (const entry of entries) {
    if (entry.id !== wanted) continue;
    yield entry;
    const standIn = entry.parentId === null ? undefined : standIns.get(entry.parentId);
    wanted = standIn === undefined ? entry.parentId : standIn;
    if (wanted === null) break;
  }
  return wanted;
}

/** As in `wholeTree`, a lost parent is replaced by the entry just before its first child, but nothing is held. */
function standInsForLostParents(newestFirst: Iterable<Entry>): Map<string, string | null> {
  const standIns = new Map<string, string | null>();
  let lastParent: string | null = null;
  for (const entry of newestFirst) {
    if (lastParent !== null) standIns.set(lastParent, entry.id);
    standIns.delete(entry.id);
    lastParent = entry.parentId;
  }
  if (lastParent !== null) standIns.set(lastParent, null);
  return standIns;
}
