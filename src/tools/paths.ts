// From a `path` argument to the file that it means. Tools, policy and undo all use this, so they cannot disagree.

import { resolve } from "node:path";
import { canonicalPath, expandHome } from "../io/paths.ts";
import { statsOf } from "../io/stats.ts";

const WIDE_SPACES = /[\u00a0\u2000-\u200a\u202f\u205f\u3000]/g;

/** The canonical path that a tool call with this `path` touches on this machine. */
export function resolveToolPath(path: string, cwd: string, userHome: string): string {
  return canonicalPath(chooseSpelling(path, cwd, userHome, (candidate) => statsOf(candidate) !== undefined));
}

/** The literal path wins. Only when nothing is there are the usual slips tried. The result is absolute. */
export function chooseSpelling(
  path: string,
  cwd: string,
  userHome: string,
  isThere: (path: string) => boolean,
): string {
  const absolute = (spelling: string): string => resolve(cwd, expandHome(spelling, userHome));
  const bare = path.replace(/^@/, "");
  // macOS puts a narrow space into the names of screenshots, which models type as a plain one.
  const slips = [bare, bare.replace(WIDE_SPACES, " "), bare.replace(/ (?=[AP]M\b)/, "\u202f"), bare.normalize("NFD")];
  return [...new Set([path, ...slips])].map(absolute).find(isThere) ?? absolute(path);
}
