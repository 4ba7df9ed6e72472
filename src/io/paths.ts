// Paths as the file system sees them.

import { readlinkSync, realpathSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "./errors.ts";

const MOST_LINKS = 40;

export function expandHome(path: string, userHome: string): string {
  return path.replace(/^~(?=\/|$)/, () => userHome);
}

/** Resolves every link in an absolute path, also when the path or a link's target does not exist yet. */
export function canonicalPath(path: string, linksFollowed = 0): string {
  try {
    return realpathSync.native(path);
  } catch (error) {
    if (codeOf(error) === "ELOOP" || linksFollowed > MOST_LINKS) throw new Error(`${path} is a loop of links.`);
    if (dirname(path) === path) throw error;
  }
  const parent = canonicalPath(dirname(path), linksFollowed);
  const child = join(parent, basename(path));
  const target = linkTarget(child);
  return target === undefined ? child : canonicalPath(resolve(parent, target), linksFollowed + 1);
}

/** Whether `path` is `folder` or lies beneath it. Both are absolute. */
export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === "/" ? folder : `${folder}/`);
}

function linkTarget(path: string): string | undefined {
  try {
    return readlinkSync(path);
  } catch {
    return undefined;
  }
}
