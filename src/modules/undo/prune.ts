// Keeps the stores of all projects under one cap. A project pays for its own growth: only one that has more than an equal
// share loses history, oldest first. No project loses its last run, until nobody has used it for a month.

import { readdirSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { pathsIn, statsOf, tryLock } from "../../core.ts";
import { type FileState, idOf, isVersion } from "./file-state.ts";
import { changesOf } from "./history.ts";
import { JournalFile, readJournals, VERSION } from "./journal.ts";
import type { Scope } from "./scope.ts";
import { readSnapshot } from "./snapshot.ts";
import { bytesOnDisk, Store } from "./store.ts";

const MAX_JOURNALS = 1000;
const JOURNALS_KEPT = [MAX_JOURNALS / 2, 100, 20, 5, 1];
/** Pruning goes this far below the cap, so that it is rare. */
const TARGET_SHARE = 0.8;
const ABANDONED_AFTER_MS = 30 * 24 * 3600 * 1000;

/** The run of this pith that is still being recorded, and the old states of its open steps. */
export interface OwnRun {
  id: string;
  states: FileState[];
}

export function prune({ store: own, maxBytes }: Scope, run?: OwnRun): void {
  if (JournalFile.list(own).length > MAX_JOURNALS) trim(own, MAX_JOURNALS / 2, run);
  const stores = pathsIn(dirname(own.path)).map((path) => (path === own.path ? own : new Store(path)));
  const total = (): number => stores.reduce((sum, store) => sum + store.size(), 0);
  if (total() <= maxBytes) return;
  for (const store of stores) {
    const lastUse = statsOf(store.pathOf("journals"))?.mtimeMs ?? Date.now();
    if (lastUse < Date.now() - ABANDONED_AFTER_MS && store !== own)
      rmSync(store.path, { recursive: true, force: true });
  }
  const target = maxBytes * TARGET_SHARE;
  const hasTooMuch = (store: Store): boolean => total() > target && store.size() > target / stores.length;
  for (const keep of JOURNALS_KEPT) {
    for (const store of stores.toSorted((a, b) => b.size() - a.size()))
      if (hasTooMuch(store)) trim(store, keep, run, store !== own);
  }
}

/** The time of the newest journal that pruning has deleted, or 0. */
export function prunedUntil(store: Store): number {
  return Number(store.read("pruned")) || 0;
}

/**
 * Keeps the newest journals, and deletes every copy that none of them needs. Another pith adds copies without taking the
 * lock, so nothing happens while one of its runs is open. Nor in a store of pith 0.1.0 that has not been rewritten yet.
 */
export function trim(store: Store, keep: number, run?: OwnRun, dropsSnapshot = false): void {
  const unlock = store.read("project") ? tryLock(store.pathOf("lock")) : undefined;
  try {
    if (!unlock || JournalFile.list(store, ".lock").some(({ id }) => id !== run?.id)) return;
    const journals = readJournals(store);
    // Nobody knows which copies the journal of another version needs.
    if (journals.some(({ version }) => version !== VERSION)) return;
    const lastRun = journals.findLast(({ kind, hasEnded }) => kind === "run" && hasEnded);
    const firstNeeded = journals.findIndex(({ id }) => id === lastRun?.id || id === run?.id);
    const old = journals.splice(0, Math.min(journals.length - keep, firstNeeded));
    if (old.length > 0) store.write("pruned", String(old.at(-1)?.time));
    for (const { id } of old) rmSync(new JournalFile(store, id).path, { force: true });
    if (dropsSnapshot) rmSync(store.pathOf("snapshot"), { force: true });

    const snapshotPaths = [store.pathOf("snapshot"), new JournalFile(store, run?.id).snapshotPath];
    const inSnapshots = snapshotPaths.flatMap((path) => [...(readSnapshot(path)?.entries.values() ?? [])]);
    // Of a large file, only the state that undo returns to is worth its room.
    const smallStates = journals.flatMap(({ steps }) =>
      steps.flatMap(({ before, after, possibleSaves = [] }) => [idOf(before), idOf(after), ...possibleSaves]),
    );
    const used = new Set([
      ...smallStates.filter((id) => id && !isVersion(id)),
      ...journals.flatMap(({ steps, hasEnded, kind }) => [
        ...changesOf(steps).map(({ before }) => idOf(before)),
        ...(kind === "run" || hasEnded ? [] : steps.map(({ after }) => idOf(after))),
      ]),
      ...[...inSnapshots.map(({ state }) => state), ...(run?.states ?? [])].map(idOf),
    ]);
    deleteCopiesExcept(store, used);
  } finally {
    unlock?.();
  }
}

function deleteCopiesExcept(store: Store, used: Set<string | undefined>): void {
  store.saveSize();
  let size = 0;
  for (const name of readdirSync(store.pathOf("objects"))) {
    const path = store.pathOf("objects", name);
    const stats = used.has(name) ? statsOf(path) : undefined;
    if (!stats) rmSync(path, { force: true });
    // A link to a file that is still in the project takes no room.
    else if (stats.nlink === 1) size += bytesOnDisk(stats.size);
  }
  store.write("size", `${size}\n`);
}
