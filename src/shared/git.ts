// The git folders that belong to a project, for the modules that decide what a command may write.

import { basename, dirname, join, resolve } from "node:path";
import { canonicalPath, gitFolderOf, orUndefined, readText, repositoryOf } from "../core.ts";

/** The work tree's git folder, then the main one if it is a linked work tree. Empty outside a repository. */
export function gitFolders(project: string): string[] {
  const tree = repositoryOf(project);
  const named = tree && gitFolderOf(tree);
  if (!tree || !named) return [];
  const marker = join(tree, ".git");
  const folder = canonicalPath(named);
  if (folder === marker) return [folder];
  // Commands can rewrite the `.git` file, so it counts only if the folder that it names points back.
  const isLinked = basename(dirname(folder)) === "worktrees" && pathIn(folder, "gitdir", /(.+)/) === marker;
  if (isLinked) return [folder, dirname(dirname(folder))];
  return pathIn(folder, "config", /^\s*worktree = (.+)/m) === tree ? [folder] : [];
}

function pathIn(folder: string, file: string, pattern: RegExp): string | undefined {
  const path = orUndefined(() => readText(join(folder, file), { lenient: true }))?.match(pattern)?.[1];
  return path && orUndefined(() => canonicalPath(resolve(folder, path)));
}
