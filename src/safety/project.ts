// What counts as the project, and where git keeps its repository. Both are found without running git.

import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readText } from "../io/config-file.ts";
import { repositoryOf } from "../io/ignore.ts";
import { canonicalPath, isWithin } from "../io/paths.ts";

/** The whole repository around `cwd`, since git and workspaces act on all of it. Outside one, `cwd`. Canonical. */
export function projectRoot(cwd: string, userHome: string): string {
  const folder = canonicalPath(cwd);
  const repository = repositoryOf(folder);
  return repository && !isTooWide(repository, userHome) ? repository : folder;
}

/** The home folder and those above it hold far more than one piece of work. */
export function isTooWide(folder: string, userHome: string): boolean {
  return isWithin(canonicalPath(userHome), folder) || folder === "/home" || folder === "/Users";
}

/** The work tree's git folder, then the main one if it is a linked work tree. Empty outside a repository. */
export function gitFolders(project: string): string[] {
  const tree = repositoryOf(project);
  if (!tree) return [];
  const marker = join(tree, ".git");
  try {
    if (statSync(marker).isDirectory()) return canonicalPath(marker) === marker ? [marker] : [];
    const folder = pathIn(marker, /^gitdir: (.+)/, tree);
    if (!folder) return [];
    // Commands can rewrite the `.git` file, so it counts only if the folder that it names points back.
    const main = dirname(dirname(folder));
    const isLinked = basename(dirname(folder)) === "worktrees" && existsSync(join(main, "objects"));
    if (isLinked && pathIn(join(folder, "gitdir"), /(.+)/, folder) === marker) return [folder, main];
    return pathIn(join(folder, "config"), /^\s*worktree = (.+)/m, folder) === tree ? [folder] : [];
  } catch {
    return [];
  }
}

function pathIn(file: string, pattern: RegExp, base: string): string | undefined {
  const path = readText(file)?.match(pattern)?.[1];
  return path && canonicalPath(resolve(base, path));
}
