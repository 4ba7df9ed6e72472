// What every part of undo works on: a folder, its store and its limits.

import { realpathSync } from "node:fs";
import { join } from "node:path";
import { IgnoreRules } from "../../io/ignore.ts";
import { projectRoot } from "../project.ts";
import { hashOf, Store } from "./store.ts";

const MEGABYTE = 1024 * 1024;
const LARGEST_FILE = 64 * MEGABYTE;

export interface Project {
  /** Canonical, like every path in a store. */
  root: string;
  /** Where pith was started, at or below the root. */
  cwd: string;
  /** PITH_HOME, which no snapshot enters. */
  home: string;
  env: Record<string, string | undefined>;
  store: Store;
  /** For the stores of all projects together. */
  maxBytes: number;
  maxFileBytes: number;
}

/** One for each folder, so that work in this process waits its turn without polling a lock. */
const stores = new Map<string, Store>();

export function openProject(place: Pick<Project, "cwd" | "home" | "env">, maxMegabytes: number): Project {
  const { home, env } = place;
  const cwd = realpathSync(place.cwd);
  // A snapshot of the repository would leave out a folder that it ignores.
  const root = IgnoreRules.reaching(cwd) ? projectRoot(cwd, env.HOME ?? "/") : cwd;
  const path = join(home, "undo", hashOf(root).slice(0, 16));
  const store = stores.getOrInsertComputed(path, () => new Store(path));
  const maxBytes = maxMegabytes * MEGABYTE;
  return { root, cwd, home, env, store, maxBytes, maxFileBytes: Math.min(LARGEST_FILE, maxBytes / 4) };
}
