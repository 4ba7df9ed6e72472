// Paths as the file system sees them.

import { existsSync, readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { statsOf } from "./stats.ts";

const MOST_LINKS = 40;

export function expandHome(path: string, userHome: string): string {
  return path.replace(/^~(?=\/|$)/, () => userHome);
}

/** Resolves every link in an absolute path, also when the path or a link's target does not exist yet. */
export function canonicalPath(path: string, linksFollowed = 0): string {
  if (existsSync(path) || dirname(path) === path) return realpathSync.native(path);
  if (linksFollowed > MOST_LINKS) throw new Error(`${path} is a loop of links.`);
  const parent = canonicalPath(dirname(path), linksFollowed);
  const child = join(parent, basename(path));
  return statsOf(child)?.isSymbolicLink()
    ? canonicalPath(resolve(parent, readlinkSync(child)), linksFollowed + 1)
    : child;
}

/** Whether `path` is `folder` or lies beneath it. Both are absolute. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}
