// Finds a project's store. A store is named after the project's path, and notes which folder stood there. So the store
// follows a project that is renamed, and a new project at the old path starts afresh.

import { existsSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { canonicalPath, foldersDownTo, orUndefined, type Pith, pathsIn } from "../../core.ts";
import { IgnoreRules } from "../../shared/ignore.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";
import { hashOf } from "./file-state.ts";
import { JournalFile } from "./journal.ts";
import { identityOf, type Scope } from "./scope.ts";
import { Store } from "./store.ts";

const MEGABYTE = 1024 * 1024;

export async function openScope(pith: Pith, knownRoot?: string): Promise<Scope> {
  const { place, settings } = pith;
  const cwd = canonicalPath(place.cwd);
  // A folder that the repository ignores is a piece of work of its own.
  const root = knownRoot ?? (IgnoreRules.reaching(cwd) ? place.root : cwd);
  const store = storeOf(place.home, root);
  const maxBytes = settings.undo.maxMegabytes * MEGABYTE;
  const scope = { ...place, root, cwd, env: trustedEnv(pith), store, maxBytes, mask: pith.mask.bind(pith) };
  if (existsSync(store.path) && !store.read("project")) await (await import("./version-1.ts")).migrate(scope);
  followProject(scope);
  return scope;
}

/**
 * The project is found through git, and a run can change that: in `web/`, after `git init` there or `rm -rf ../.git`,
 * the project is `web` itself. This gives the project whose last run did that, if nothing has been recorded here since.
 */
export function formerRoot({ home, cwd, store }: Scope): string | undefined {
  const folders = foldersDownTo(cwd);
  const gitFolders = new Set(folders.map((folder) => join(folder, ".git")));
  const newestHere = JournalFile.list(store).at(-1)?.id ?? "";
  return folders.findLast((folder) => {
    const file = JournalFile.list(storeOf(home, folder)).at(-1);
    const last = file && file.id > newestHere ? file.read(folder) : undefined;
    const isUndone = last?.kind === "undo" && last.hasEnded;
    return !isUndone && last?.steps.some(({ path }) => gitFolders.has(path));
  });
}

function storeOf(home: string, root: string): Store {
  return new Store(join(home, "undo", hashOf(root).slice(0, 16)));
}

function followProject({ store, root }: Scope): void {
  const [identity, noted] = [identityOf(root), store.read("project")];
  // Some shared file systems number their inodes anew at each mount, so at the same path the time alone decides.
  if (noted && Number.parseFloat(noted) === Number.parseFloat(identity)) return;
  const own = pathsIn(dirname(store.path)).find(
    (path) => orUndefined(() => new Store(path).read("project")) === identity,
  );
  // Another pith may be doing the same at this moment.
  if (noted) orUndefined(() => renameSync(store.path, `${store.path}-${hashOf(noted).slice(0, 8)}`));
  if (own) orUndefined(() => renameSync(own, store.path));
}
