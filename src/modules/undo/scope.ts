// What every part of undo works on: a folder, its store and its limits.

import { join } from "node:path";
import { canonicalPath, type Env, type Pith, type Place } from "../../core.ts";
import { IgnoreRules } from "../../shared/ignore.ts";
import { hashOf, Store } from "./store.ts";

const MEGABYTE = 1024 * 1024;
const MAX_FILE_BYTES = 64 * MEGABYTE;

/** `root` is the folder that snapshots cover. They leave out `home`, which holds the store itself. */
export interface Scope extends Place {
  env: Env;
  store: Store;
  /** For the stores of all projects together. */
  maxBytes: number;
  maxFileBytes: number;
}

/** One store for each folder, so that work in this process waits its turn without polling a lock. */
const stores = new Map<string, Store>();

export function openScope({ place, options, settings }: Pith): Scope {
  const cwd = canonicalPath(place.cwd);
  // When the repository ignores the working folder, a snapshot of the repository would leave that folder out.
  const root = IgnoreRules.reaching(cwd) ? place.root : cwd;
  const path = join(place.home, "undo", hashOf(root).slice(0, 16));
  const store = stores.getOrInsertComputed(path, () => new Store(path));
  const maxBytes = settings.undo.maxMegabytes * MEGABYTE;
  const maxFileBytes = Math.min(MAX_FILE_BYTES, maxBytes / 4);
  return { ...place, root, cwd, env: options.env, store, maxBytes, maxFileBytes };
}
