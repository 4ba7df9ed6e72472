// Where git keeps a project's repository, found without running git.

import { existsSync, statSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { readText } from "../io/config-file.ts";
import { repositoryOf } from "../io/ignore.ts";
import { canonicalPath } from "../io/paths.ts";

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
