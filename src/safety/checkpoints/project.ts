// What every part of undo works on: a folder, its store and its limits.

import { realpathSync } from "node:fs";
import { join } from "node:path";
import { hashOf, Store } from "./store.ts";

const MEGABYTE = 1024 * 1024;
const LARGEST_FILE = 64 * MEGABYTE;

export interface Project {
  /** Canonical, like every path in a store. */
  root: string;
  /** PITH_HOME, which no snapshot enters. */
  home: string;
  env: Record<string, string | undefined>;
  store: Store;
  /** For the stores of all projects together. */
  maxBytes: number;
  maxFileBytes: number;
}

export function openProject(place: Pick<Project, "home" | "env"> & { cwd: string }, maxMegabytes: number): Project {
  const { home, env } = place;
  const root = realpathSync(place.cwd);
  const store = new Store(join(home, "undo", hashOf(root).slice(0, 16)));
  const maxBytes = maxMegabytes * MEGABYTE;
  return { root, home, env, store, maxBytes, maxFileBytes: Math.min(LARGEST_FILE, maxBytes / 4) };
}
