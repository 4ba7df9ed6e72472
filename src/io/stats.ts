// Looking at a path itself, never at what a link points to.

import { lstatSync, type Stats } from "node:fs";

/** Undefined for whatever cannot be looked at, a path below a file included. */
export function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
