// What every part of undo works on: a project, its store and its limit.

import { existsSync, statSync } from "node:fs";
import { type Env, type Pith, type Place, statsOf } from "../../core.ts";
import type { Store } from "./store.ts";

export interface Scope extends Place {
  env: Env;
  store: Store;
  /** For the stores of all projects together. */
  maxBytes: number;
  mask: Pith["mask"];
}

/** Call it after changes too: an overlay file system gives a folder a new identity at the first write. */
export function noteProject({ store, root }: Scope): void {
  const identity = identityOf(root);
  if (store.read("project") !== identity && existsSync(root)) store.write("project", identity);
}

/** When a folder was made and its inode, which a rename keeps. Where the time is not recorded, the path must do. */
export function identityOf(root: string): string {
  const stats = statsOf(root, statSync);
  return stats?.birthtimeMs ? `${stats.birthtimeMs} ${stats.ino}` : `0 ${root}`;
}
