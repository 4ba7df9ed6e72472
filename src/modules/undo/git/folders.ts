// Git keeps its state in files, so undo records it like any other. This file knows what those files are.

import { readFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { canonicalPath, gitFolderOf, orUndefined, repositoryOf } from "../../../core.ts";
import { parentOf, statsAt } from "../disk.ts";
import { type Change, type FileState, isGitObject } from "../file-state.ts";
import type { Scope } from "../scope.ts";
import { runGit } from "./objects.ts";

/** What is checked out. `branch` is a ref's full name, or the commit itself where HEAD is detached. */
export interface Head {
  branch: string;
  commit?: string;
}

/** Git's notes on its own work. They are restored, but never mentioned, and they alone do not make a run. */
const NOTES =
  /^(logs\/(?!refs\/stash$)|gc\.|sharedindex\.|((FETCH|ORIG)_HEAD|COMMIT_EDITMSG|AUTO_MERGE|info\/refs|hooks\/.*\.sample)$)/;

/** Tells which git folder each path lies in, also one that the changes deleted: of any repository, submodule or work tree. */
export class GitFolders {
  readonly #changes: Map<string, Change>;
  readonly #known = new Map<string, string | undefined>([["/", undefined]]);

  constructor(changes: Change[]) {
    this.#changes = new Map(changes.map((change) => [change.path, change]));
  }

  /** The innermost git folder at or above `path`. */
  of(path: string): string | undefined {
    return this.#changes.has(`${path}/HEAD`) ? this.#atOrAbove(path) : this.#atOrAbove(parentOf(path));
  }

  /** A path's name within its git folder. */
  nameOf(path: string): string {
    return path.slice((this.of(path) ?? path).length + 1);
  }

  isNote(path: string): boolean {
    return NOTES.test(this.nameOf(path));
  }

  /** Whether the changes made this git folder. */
  isNew(folder: string): boolean {
    return this.#changes.get(`${folder}/HEAD`)?.before.kind === "none";
  }

  /** New objects do no harm, and later commits may need them. So they go only when their whole repository goes. */
  isNewObject({ path, before, after }: Change): boolean {
    const isInObjects = before.kind === "none" && /^(lfs\/)?objects\//.test(this.nameOf(path));
    const isObject = isInObjects && (after.kind === "folder" || isGitObject(path));
    return isObject && !this.isNew(this.of(path) ?? "");
  }

  #atOrAbove(folder: string): string | undefined {
    const has = (name: string): boolean => this.#changes.has(`${folder}/${name}`) || !!statsAt(`${folder}/${name}`);
    const isGitFolder = (): boolean =>
      basename(folder) === ".git" || (has("HEAD") && ["objects", "commondir"].some(has));
    return this.#known.getOrInsertComputed(folder, () => (isGitFolder() ? folder : this.#atOrAbove(parentOf(folder))));
  }
}

export function textAt(path: string): string | undefined {
  return statsAt(path)?.isFile() ? orUndefined(() => readFileSync(path, "utf8").trim()) : undefined;
}

export function textOf({ store }: Scope, state: FileState): string | undefined {
  return state.kind === "file" ? store.get(state.id)?.toString().trim() : undefined;
}

/** `branch main`, `tag v1`, `origin/main`, or `commit 1a2b3c4`. */
export function shortRef(ref: string): string {
  if (/^[0-9a-f]{40,}$/.test(ref)) return `commit ${ref.slice(0, 7)}`;
  return ref
    .replace(/^refs\/heads\//, "branch ")
    .replace(/^refs\/tags\//, "tag ")
    .replace(/^refs\/remotes\//, "");
}

/** The folder with the refs and the objects. A linked work tree shares it with the main one. */
export function commonFolderOf(folder: string): string {
  return resolve(folder, textAt(`${folder}/commondir`) ?? ".");
}

/** The refs in the text of `packed-refs`. A ref's own file, where there is one, overrules this. */
export function packedRefs(text = ""): Map<string, string> {
  return new Map(text.matchAll(/^([0-9a-f]+) (.+)$/gm).map(([, value = "", name = ""]) => [name, value]));
}

export function branchIn(headText: string): string {
  return headText.replace(/^ref:\s*/, "");
}

async function headOf(scope: Scope, folder: string): Promise<Head | undefined> {
  const text = textAt(`${folder}/HEAD`);
  if (text === undefined) return undefined;
  const [branch, common] = [branchIn(text), commonFolderOf(folder)];
  const tables = textAt(`${common}/reftable/tables.list`);
  if (tables === undefined)
    return { branch, commit: textAt(`${common}/${branch}`) ?? packedRefs(textAt(`${common}/packed-refs`)).get(branch) };
  // A reftable holds all refs together, so any change in it counts as a move.
  const named = await runGit(scope, ["symbolic-ref", "HEAD"], { GIT_DIR: folder });
  return { branch: named.toString().trim() || "a detached HEAD", commit: tables };
}

/** What is checked out in the project, and in each repository that the changes reach into. */
export async function headsOf(scope: Scope, changes: Change[]): Promise<Record<string, Head>> {
  const git = new GitFolders(changes);
  const parents = new Set([scope.root, ...changes.map(({ path }) => parentOf(path))]);
  const trees = new Set([...parents].flatMap((parent) => repositoryOf(parent) ?? []));
  const folders = [...trees].map((tree) => canonicalPath(gitFolderOf(tree) ?? tree));
  const heads: Record<string, Head> = {};
  for (const folder of new Set([...folders, ...changes.flatMap(({ path }) => git.of(path) ?? [])])) {
    const head = await headOf(scope, folder);
    if (head) heads[folder] = head;
  }
  return heads;
}
