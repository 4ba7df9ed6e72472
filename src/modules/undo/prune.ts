// Keeps the stores of all projects under one cap. Long histories go first, then short ones,
// then whole stores, each time starting with the project that was used longest ago.

import { readdirSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { statsOf, tryLock } from "../../core.ts";
import type { FileState } from "./file-state.ts";
import { JournalFile, readJournals } from "./journal.ts";
import type { Scope } from "./scope.ts";
import type { Listing, Snapshot } from "./snapshot.ts";
import { bytesOnDisk, Store } from "./store.ts";

const MAX_JOURNALS = 1000;
const JOURNALS_KEPT = [MAX_JOURNALS / 2, 100, 20, 5, 1, 0];
/** Pruning goes this far below the cap, so that it is rare. */
const TARGET_SHARE = 0.8;

export async function prune({ store: own, maxBytes }: Scope): Promise<void> {
  await own.locked(() => {
    if (JournalFile.list(own).length > MAX_JOURNALS) trim(own, MAX_JOURNALS / 2);
    const stores = storesBeside(own);
    const total = (): number => stores.reduce((sum, store) => sum + store.size(), 0);
    if (total() <= maxBytes) return;
    for (const keep of JOURNALS_KEPT) {
      for (const store of stores) {
        if (store !== own) trimOther(store, keep);
        else if (keep > 0) trim(own, keep);
        if (total() <= maxBytes * TARGET_SHARE) return;
      }
      // Another project's last run is deleted to get under the cap, but not to reach the lower target.
      if (keep === 1 && total() <= maxBytes) return;
    }
  });
}

/** The time of the newest journal that pruning has deleted, or 0. */
export function prunedUntil(store: Store): number {
  return Number(store.read("pruned")) || 0;
}

function storesBeside(own: Store): Store[] {
  const parent = dirname(own.path);
  const lastUse = (store: Store): number => statsOf(store.pathOf("journals"))?.mtimeMs ?? 0;
  const stores = readdirSync(parent).map((name) => new Store(join(parent, name)));
  const others = stores.filter((store) => store.path !== own.path && lastUse(store) > 0);
  return [...others.sort((a, b) => lastUse(a) - lastUse(b)), own];
}

function trimOther(store: Store, keep: number): void {
  const release = tryLock(store.pathOf("lock"));
  try {
    if (release) trim(store, keep);
  } finally {
    release?.();
  }
}

/** Keeps the newest journals and those of unfinished runs. */
function trim(store: Store, keep: number): void {
  const open = new Set(JournalFile.list(store, ".lock").map(({ id }) => id));
  const finished = readJournals(store).filter(({ id }) => !open.has(id));
  const old = finished.slice(0, Math.max(0, finished.length - keep));
  if (old.length > 0) store.write("pruned", String(old.at(-1)?.time));
  for (const { id } of old) rmSync(new JournalFile(store, id).path, { force: true });
  if (keep === 0) rmSync(store.pathOf("latest"), { force: true });
  sweep(store);
}

/** Deletes every copy that nothing refers to. */
export function sweep(store: Store): void {
  const used = referencedObjects(store);
  let size = 0;
  for (const name of readdirSync(store.pathOf("objects"))) {
    const path = store.pathOf("objects", name);
    if (used.has(name)) size += bytesOnDisk(statsOf(path)?.size ?? 0);
    else rmSync(path, { force: true });
  }
  store.write("size", `${size}\n`);
}

function referencedObjects(store: Store): Set<string> {
  const used = new Set<string>();
  const markState = (state: FileState): unknown => state.kind === "file" && used.add(state.hash);
  const markSnapshot = (hash = ""): void => {
    used.add(hash);
    for (const { listing } of Object.values(store.getJson<Snapshot>(hash)?.folders ?? {})) {
      used.add(listing);
      for (const [, state] of store.getJson<Listing>(listing) ?? []) markState(state);
    }
  };
  markSnapshot(store.read("latest"));
  for (const { baseline, changes, edits, seenStates } of readJournals(store)) {
    if (!changes) markSnapshot(baseline);
    for (const { before, after } of changes ?? edits.values()) [before, after].forEach(markState);
    for (const { state } of seenStates) markState(state);
  }
  return used;
}
