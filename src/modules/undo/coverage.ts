// Which of the paths that a command changes are undo's business: all in the project and the added folders, except
// pith's own files and the content of dependency and build folders.

import { basename, join, relative } from "node:path";
import { canonicalPath, foldersDownTo, gitFolderOf, isWithin, repositoryOf } from "../../core.ts";
import { gitFolders } from "../../shared/git.ts";
import { IgnoreRules } from "../../shared/ignore.ts";
import { isOlderThan, parentOf, statsAt } from "./disk.ts";
import { type IndexEntry, readIndex } from "./git/index-file.ts";
import type { Scope } from "./scope.ts";

/** Only tools write folders with these names. */
const GENERATED = /^(node_modules|__pycache__|\.(venv|tox|gradle|next|(mypy|pytest|ruff)_cache))$/;
/** People use these names too, so such a folder is left out only where git ignores it. */
const GENERATED_IF_IGNORED = /^(build|dist|target|venv)$/;
const IGNORE_FILE = /\/(\.gitignore|\.git\/info\/exclude)$/;

export class Coverage {
  readonly folders = new Set<string>();
  /** The answers stay the same for a whole run, also if the run changes the ignore rules. */
  readonly #entered = new Map<string, boolean>();
  readonly #generated = new Map<string, boolean>();
  /** What the run found before it changed them: the ignore rules by folder, and the entries by index file. */
  readonly #earlierRules = new Map<string, IgnoreRules | undefined>();
  readonly #earlierIndexes = new Map<string, IndexEntry[] | undefined>();
  readonly #startedAt = Date.now();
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

  /** Whether a file that is moved here is sure to be covered. A folder that is still to come may be a build folder. */
  staysCovered(path: string): boolean {
    const isInDoubt = (folder: string): boolean =>
      folder !== "/" && !this.folders.has(folder) && (hasGeneratedName(folder) || isInDoubt(parentOf(folder)));
    return this.covers(path) && !isInDoubt(parentOf(path));
  }

  /** A run must not turn the user's folder into a build folder, by ignoring or untracking it, and then destroy it. */
  beforeChange(path: string): void {
    if (path.endsWith("/index")) this.#earlierIndexes.getOrInsertComputed(path, readIndex);
    if (IGNORE_FILE.test(path)) this.#earlierRules.getOrInsertComputed(path.replace(IGNORE_FILE, ""), rulesIn);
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
    if (!hasGeneratedName(folder)) return false;
    if (!this.#generated.has(folder) && !statsAt(folder)?.isDirectory()) return false;
    return this.#generated.getOrInsertComputed(folder, () => {
      const isIgnored = (): boolean => ignores(rulesIn(parentOf(folder)), folder) && !this.#isNewlyIgnored(folder);
      return (GENERATED.test(basename(folder)) || isIgnored()) && !this.#holdsTrackedFile(folder);
    });
  }

  #isNewlyIgnored(folder: string): boolean {
    const stats = statsAt(folder);
    const isMadeByRun = stats && stats.birthtimeMs > 0 && !isOlderThan(this.#startedAt, stats);
    if (isMadeByRun) return false;
    return this.#earlierRules.entries().some(([top, earlier]) => {
      const way = foldersDownTo(folder).filter((one) => one !== top && isWithin(one, top));
      const isIgnoredBy = (rules: IgnoreRules | undefined): boolean => way.some((one) => ignores(rules, one));
      return !isIgnoredBy(earlier) && isIgnoredBy(rulesIn(top));
    });
  }

  #holdsTrackedFile(folder: string): boolean {
    const tree = repositoryOf(folder);
    if (!tree) return false;
    const prefix = Buffer.from(`${relative(tree, folder)}/`).toString("latin1");
    const index = join(canonicalPath(gitFolderOf(tree) ?? tree), "index");
    const hasIt = (entries: IndexEntry[] = []): boolean => entries.some(({ name }) => name.startsWith(prefix));
    return tree === folder || hasIt(this.#earlierIndexes.get(index)) || hasIt(readIndex(index));
  }
}

function hasGeneratedName(folder: string): boolean {
  const name = basename(folder);
  // In git's own folder, such a name is part of a branch's name.
  return (GENERATED.test(name) || GENERATED_IF_IGNORED.test(name)) && !folder.includes("/.git/");
}

/** Undefined for a folder that is ignored as a whole. */
function rulesIn(folder: string): IgnoreRules | undefined {
  return IgnoreRules.reaching(folder)?.inside(folder, [".gitignore", ".git"]);
}

function ignores(rules: IgnoreRules | undefined, path: string): boolean {
  return rules?.ignores(path) ?? true;
}
