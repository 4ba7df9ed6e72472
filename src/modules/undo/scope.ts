// What every part of undo works on: a folder, its store and its limits.

import { join } from "node:path";
import { canonicalPath } from "../../core/io/paths.ts";
import type { Place } from "../../core/io/place.ts";
import type { Env } from "../../core/io/values.ts";
import { IgnoreRules } from "../../shared/ignore.ts";
import { hashOf, Store } from "./store.ts";

const MEGABYTE = 1024 * 1024;
const LARGEST_FILE = 64 * MEGABYTE;

/** No snapshot enters `home`. */
export interface Scope extends Place {
  env: Env;
  store: Store;
  /** For the stores of all projects together. */
  maxBytes: number;
  maxFileBytes: number;
}

/** One for each folder, so that work in this process waits its turn without polling a lock. */
const stores = new Map<string, Store>();

export function openScope(place: Place, env: Env, maxMegabytes: number): Scope {
  const cwd = canonicalPath(place.cwd);
  // A snapshot of the repository would leave out a folder that it ignores.
  const root = IgnoreRules.reaching(cwd) ? place.root : cwd;
  const path = join(place.home, "undo", hashOf(root).slice(0, 16));
  const store = stores.getOrInsertComputed(path, () => new Store(path));
  const maxBytes = maxMegabytes * MEGABYTE;
  return { ...place, root, cwd, env, store, maxBytes, maxFileBytes: Math.min(LARGEST_FILE, maxBytes / 4) };
}
