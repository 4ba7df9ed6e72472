// What can be learnt of a project's repository without running git: its folders, and its branch.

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

/** Read from HEAD, which is quicker than running git and runs nothing that the repository names. */
export function branchOf(folder: string): string | undefined {
  const gitFolder = gitFolderOf(repositoryOf(folder) ?? folder);
  const head = gitFolder && readText(join(gitFolder, "HEAD"))?.trim();
  return head?.startsWith("ref: ") ? head.replace(/^ref: (?:refs\/heads\/)?/, "") : head?.slice(0, 7);
}
