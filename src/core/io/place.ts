// Where pith runs, and the one answer to what the project is. Git itself is not run, because that would take as long
// as the rest of a start. `gitFolderOf` applies git's own test instead.

import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { canonicalPath, foldersDownTo, isWithin, statsOf } from "./paths.ts";
import { readText } from "./text-file.ts";
import { type Env, orUndefined } from "./values.ts";

export interface Place {
  readonly cwd: string;
  /** The project: the repository around `cwd`, or else `cwd` itself. It holds no links. */
  readonly root: string;
  /** `PITH_HOME`. */
  readonly home: string;
  readonly userHome: string;
}

export function findPlace({ cwd, home, env }: { cwd: string; home: string; env: Env }): Place {
  const userHome = env.HOME || homedir();
  const folder = canonicalPath(cwd);
  const repository = repositoryOf(folder);
  return { cwd, root: repository && !isTooWide(repository, userHome) ? repository : folder, home, userHome };
}

/** From the project's root down to the working folder. Each may have a `.pith` of its own. */
export function projectFolders({ cwd, root }: Place): string[] {
  return foldersDownTo(canonicalPath(cwd)).filter((folder) => isWithin(folder, root));
}

/** The home folder and those above it hold far more than one piece of work. */
export function isTooWide(folder: string, userHome: string): boolean {
  return isWithin(canonicalPath(userHome), folder) || folder === "/home" || folder === "/Users";
}

/** The top of the work tree that holds `folder`. */
export function repositoryOf(folder: string): string | undefined {
  if (gitFolderOf(folder)) return folder;
  // Git looks past a `.git` folder that is no repository, but gives up at such a file.
  if (dirname(folder) === folder || statsOf(join(folder, ".git"))?.isFile()) return undefined;
  return repositoryOf(dirname(folder));
}

/** The git folder of `tree`, if it has a valid HEAD, objects and refs. In a linked work tree, `.git` only names it. */
export function gitFolderOf(tree: string): string | undefined {
  const read = (path: string): string => orUndefined(() => readText(path))?.trim() ?? "";
  const marker = join(tree, ".git");
  const stats = statsOf(marker, statSync);
  if (!stats) return undefined;
  const folder = resolve(tree, (stats.isFile() && /^gitdir: (.+)/.exec(read(marker))?.[1]) || marker);
  const common = resolve(folder, read(join(folder, "commondir")));
  const hasHead = /^(ref:\s*refs\/|[0-9a-f]{40})/.test(read(join(folder, "HEAD")));
  return hasHead && existsSync(join(common, "objects")) && existsSync(join(common, "refs")) ? folder : undefined;
}
