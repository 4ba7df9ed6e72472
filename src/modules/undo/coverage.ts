// Which of the paths that a command changes are undo's business: all in the project and the added folders, except
// pith's own files and the content of dependency and build folders.

import { basename, join, relative } from "node:path";
import { canonicalPath, gitFolderOf, repositoryOf } from "../../core.ts";
import { gitFolders } from "../../shared/git.ts";
import { IgnoreRules } from "../../shared/ignore.ts";
import { parentOf, statsAt } from "./disk.ts";
import { readIndex } from "./git/index-file.ts";
import type { Scope } from "./scope.ts";

/** Only tools write folders with these names. */
const GENERATED = /^(node_modules|__pycache__|\.(venv|tox|gradle|next|(mypy|pytest|ruff)_cache))$/;
/** People use these names too, so such a folder is left out only where git ignores it. */
const GENERATED_IF_IGNORED = /^(build|dist|target|venv)$/;

export class Coverage {
  readonly folders = new Set<string>();
  /** The answers stay the same for a whole run, also if the run changes the ignore rules. */
  readonly #entered = new Map<string, boolean>();
  readonly #generated = new Map<string, boolean>();
  readonly #home: string;

  constructor(
    scope: Scope,
    private readonly sessionFile: string | undefined,
  ) {
    this.#home = canonicalPath(scope.home);
    this.add([scope.root, ...gitFolders(scope.root)]);
  }

  add(folders: string[]): void {
    if (folders.every((folder) => this.folders.has(folder))) return;
    for (const folder of folders) this.folders.add(folder);
    this.#entered.clear();
  }

  covers(path: string): boolean {
    return !this.isPithsOwn(path) && (this.enters(parentOf(path)) || this.folders.has(path));
  }

  isPithsOwn(path: string): boolean {
    return path === this.#home || (this.sessionFile !== undefined && path.startsWith(this.sessionFile));
  }

  /** Whether what lies directly in `folder` is covered. */
  enters(folder: string): boolean {
    const known = this.folders.has(folder) || this.#entered.get(folder);
    if (known !== undefined) return known;
    const isEntered = folder !== "/" && this.covers(folder) && !this.isGenerated(folder);
    // A folder that is not there yet may still turn out to be a build folder, or to lie in one.
    if (!isEntered || statsAt(folder)) this.#entered.set(folder, isEntered);
    return isEntered;
  }

  /** Whether this is a dependency or build folder. One that holds a file that git tracks is not. */
  isGenerated(folder: string): boolean {
    const name = basename(folder);
    // In git's own folder, such a name is part of a branch's name.
    if (!(GENERATED.test(name) || GENERATED_IF_IGNORED.test(name)) || folder.includes("/.git/")) return false;
    if (!this.#generated.has(folder) && !statsAt(folder)?.isDirectory()) return false;
    return this.#generated.getOrInsertComputed(folder, () => {
      const parent = parentOf(folder);
      const rules = IgnoreRules.reaching(parent)?.inside(parent, [".gitignore", ".git"]);
      return (GENERATED.test(name) || (rules?.ignores(folder) ?? true)) && !holdsTrackedFile(folder);
    });
  }
}

function holdsTrackedFile(folder: string): boolean {
  const tree = repositoryOf(folder);
  if (!tree) return false;
  const prefix = Buffer.from(`${relative(tree, folder)}/`).toString("latin1");
  const entries = readIndex(join(gitFolderOf(tree) ?? tree, "index")) ?? [];
  return tree === folder || entries.some(({ name }) => name.startsWith(prefix));
}
