// Git's files depend on each other, so it is not enough to restore each one that is unchanged. These rules come on top,
// and `--force` lifts none of them:
//
// - A ref that the user has moved since stays, with its log.
// - Once the user has committed or switched, what is checked out stays: HEAD, its branch, the index, a merge in progress.
// - A ref or an index does not come back if git has deleted what it names.
// - A repository that the run made goes whole or not at all.

import { isWithin } from "../../../core.ts";
import { pathsBeneath } from "../disk.ts";
import { type FileState, hasFile, type Item, NONE } from "../file-state.ts";
import type { Reversal } from "../history.ts";
import type { Scope } from "../scope.ts";
import {
  branchIn,
  commonFolderOf,
  type GitFolders,
  type Head,
  packedRefs,
  shortRef,
  textAt,
  textOf,
} from "./folders.ts";
import { parseIndex, readIndex } from "./index-file.ts";
import { sizesOf } from "./objects.ts";

const CHECKED_OUT = /^([A-Z_]+$|index$|sharedindex\.|logs\/HEAD$|rebase-|sequencer|reftable)/;
/** No part begins with a dot, so the name cannot lead out of the git folder. */
const REF_NAME = /^refs(\/[^./][^/]*)+$/;
const SUBMODULE_MODE = 0o160000;
const MOVED = "you have moved it since";
const PACKED = "git has packed it since";

interface Planning {
  items: Map<string, Item>;
  git: GitFolders;
  /** What is checked out now. */
  heads: Record<string, Head>;
  reversal: Reversal;
}

/** Gives reasons to the items that must be left alone. Returns a sentence if the files would go to another branch. */
export async function protectGit(scope: Scope, planning: Planning): Promise<string | undefined> {
  const { items, git, heads } = planning;
  const byFolder = Map.groupBy(items.values(), ({ path }) => git.of(path));
  for (const [folder, own] of byFolder) if (folder) await protectRefs(scope, planning, folder, own);
  const folders = new Set([...Object.keys(heads), ...byFolder.keys()]);
  const warnings = [...folders].map(
    (folder) => folder && protectCheckout(scope, planning, folder, byFolder.get(folder) ?? []),
  );
  return warnings.find(Boolean);
}

function hold(item: Item | undefined, reason: string): void {
  if (item && !item.isDone) item.reason ??= reason;
}

function holdRef(scope: Scope, items: Map<string, Item>, folder: string, ref: string, reason: string): void {
  const path = `${folder}/${ref}`;
  for (const one of [path, `${folder}/logs/${ref}`]) hold(items.get(one), reason);
  // Restoring `packed-refs` would move a ref that lives only there, so it gets a file of its own.
  const packed = items.get(`${folder}/packed-refs`);
  if (!packed || packed.isDone || !REF_NAME.test(ref) || textAt(path) !== undefined) return;
  const value = packedRefs(textAt(packed.path)).get(ref);
  if (value && value !== packedRefs(textOf(scope, packed.wanted)).get(ref)) items.set(path, newRef(scope, path, value));
}

function newRef({ store }: Scope, path: string, value = ""): Item {
  const wanted: FileState = { kind: "file", mode: 0o644, id: store.put(Buffer.from(`${value}\n`)) };
  return { path, now: NONE, stamp: "none", expected: NONE, wanted };
}

async function protectRefs(
  scope: Scope,
  { items, git, reversal }: Planning,
  folder: string,
  own: Item[],
): Promise<void> {
  const text = (state: FileState = NONE): string | undefined => textOf(scope, state);
  const packed = items.get(`${folder}/packed-refs`);
  const packedNow = packedRefs(textAt(`${folder}/packed-refs`));
  const packedWanted = packedRefs(text(packed?.wanted));
  const packedExpected = packed && !packed.objection ? packedNow : packedRefs(text(packed?.expected));

  if (packed?.objection) {
    // Other packed refs have changed since. A ref's own file overrules the packed one, so each can come back alone.
    packed.isDone = true;
    for (const ref of new Set([...packedWanted.keys(), ...packedExpected.keys()])) {
      const [path, value] = [`${folder}/${ref}`, packedWanted.get(ref)];
      const current = textAt(path) ?? packedNow.get(ref);
      if (items.has(path) || !REF_NAME.test(ref) || value === packedExpected.get(ref) || value === current) continue;
      const item = newRef(scope, path, value);
      if (current !== packedExpected.get(ref)) hold(item, MOVED);
      if (!value) hold(item, PACKED);
      items.set(path, item);
      own.push(item);
    }
  }

  const refs = own.filter(
    ({ path, wanted, expected }) => git.nameOf(path).startsWith("refs/") && hasFile(wanted, expected),
  );
  for (const item of refs) {
    const ref = git.nameOf(item.path);
    const value = item.now.kind === "none" ? packedNow.get(ref) : undefined;
    const isPackedSince = value !== undefined && value !== packedExpected.get(ref) && value !== packedWanted.get(ref);
    if (isPackedSince && item.isDone && !reversal.isRetry) item.reason = PACKED;
    else if (isPackedSince && !item.isDone) item.objection = value === text(item.expected) ? undefined : MOVED;
    // The stash is a list, and lives in its ref's log.
    const isMoved = item.objection ?? (ref === "refs/stash" && items.get(`${folder}/logs/${ref}`)?.objection);
    if (isMoved) holdRef(scope, items, folder, ref, MOVED);
  }

  // Objects that this restore brings back cannot be looked for yet. A linked work tree's lie in another git folder.
  const objects = `${commonFolderOf(folder)}/objects`;
  const isComingBack = ({ path, isDone }: Item): boolean => !isDone && isWithin(path, objects);
  if (items.values().some(isComingBack)) return;
  const targets = refs.filter(({ wanted, isDone }) => !isDone && /^[0-9a-f]+$/.test(text(wanted) ?? ""));
  const sizes = await sizesOf(
    scope,
    objects,
    targets.map(({ wanted }) => text(wanted) ?? ""),
  );
  for (const [index, { path }] of targets.entries())
    if (Number.isNaN(sizes[index])) holdRef(scope, items, folder, git.nameOf(path), "git has deleted its commit since");
  const index = items.get(`${folder}/index`);
  if (index && !index.isDone && (await lacksBlobs(scope, folder, index)))
    hold(index, "git has deleted what was staged in it since");
}

/** A sparse checkout may never have fetched the blobs of the entries that it marks, so those do not count. */
async function lacksBlobs(scope: Scope, folder: string, { path, wanted }: Item): Promise<boolean> {
  const present = new Set(readIndex(path)?.map(({ blob }) => blob));
  const entries = (wanted.kind === "file" && parseIndex(scope.store.get(wanted.id))) || [];
  const doubtful = entries.filter(({ blob, mode, marks }) => !present.has(blob) && mode !== SUBMODULE_MODE && !marks);
  const blobs = doubtful.map(({ blob }) => blob);
  return (await sizesOf(scope, `${commonFolderOf(folder)}/objects`, blobs)).some(Number.isNaN);
}

function protectCheckout(scope: Scope, planning: Planning, folder: string, own: Item[]): string | undefined {
  const { items, git, heads, reversal } = planning;
  const [now, left, head] = [heads[folder], reversal.heads?.[folder], items.get(`${folder}/HEAD`)];
  // A restore that was cut off has itself moved a part of what is checked out.
  const differs = reversal.unfinished ? !head && now?.branch !== left?.branch : !Bun.deepEquals(now, left);
  const branch = now && items.get(`${commonFolderOf(folder)}/${now.branch}`);
  const hasMoved = head?.objection ?? branch?.objection ?? (now && left && differs);

  const isTouched = (): boolean =>
    own.some(({ objection }) => objection) || pathsBeneath(folder).some((path) => !items.has(path));
  if (git.isNew(folder) && (hasMoved || isTouched())) {
    for (const item of items.values())
      if (isWithin(item.path, folder)) item.reason = "you have used this repository since";
  } else if (hasMoved) {
    for (const item of own)
      if (CHECKED_OUT.test(git.nameOf(item.path))) hold(item, "you have committed or switched since");
    // The user may have switched to the very branch that the run made.
    if (now) holdRef(scope, items, commonFolderOf(folder), now.branch, "it is checked out now");
  }

  const headText = head && textOf(scope, head.wanted);
  const from = headText ? branchIn(headText) : left?.branch;
  const isSwitchedBack = headText !== undefined && !head?.reason;
  if (!from || !now || isSwitchedBack || from === now.branch) return undefined;
  return `These files come from ${shortRef(from)}, and ${shortRef(now.branch)} is checked out now.`;
}
