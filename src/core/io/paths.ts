// Paths as the file system sees them.

import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, type Stats } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { orUndefined } from "./values.ts";

const MAX_LINKS = 40;

export function expandHome(path: string, userHome: string): string {
  return path.replace(/^~(?=\/|$)/, () => userHome);
}

/** Resolves every link in an absolute path, also when the path or a link's target does not exist yet. */
export function canonicalPath(path: string, linksFollowed = 0): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync.native(path);
  if (linksFollowed > MAX_LINKS) throw new Error(`${path} is a loop of links.`);
  const parent = canonicalPath(dirname(path), linksFollowed);
  const child = join(parent, basename(path));
  if (!statsOf(child)?.isSymbolicLink()) return child;
  return canonicalPath(resolve(parent, readlinkSync(child)), linksFollowed + 1);
}

/** Whether `path` is `folder` or lies beneath it. Both are absolute. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

/** Looks at the path itself, or with `statSync` at what it links to. Undefined for whatever cannot be looked at. */
export function statsOf(path: string, look = lstatSync): Stats | undefined {
  return orUndefined(() => look(path, { throwIfNoEntry: false }));
}

/** From the root of the file system down to `folder` itself. */
export function foldersDownTo(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [...foldersDownTo(parent), folder];
}

/** Sorted, so that nothing depends on the file system's order. Nothing for a folder that is missing or closed. */
export function pathsIn(folder: string): string[] {
  // A throw costs more than the look.
  const names = (existsSync(folder) && orUndefined(() => readdirSync(folder))) || [];
  return names.sort().map((name) => join(folder, name));
}
