// Git's files depend on each other, so it is not enough to restore each one that is unchanged. These rules come on top,
// and `--force` lifts none of them:
//
// - A ref that the user has moved since stays, with its log.
// - A remote-tracking ref that the run's push moved stays, because the remote still has those commits.
// - Once the user has committed or switched, what is checked out stays: HEAD, its branch, the index, a merge in progress.
// - A ref, an entry of a reflog or an index does not come back if git has deleted what it names.
// - A repository that the run made goes whole or not at all.

import { isUtf8 } from "node:buffer";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isWithin, orUndefined } from "../../../core.ts";
import { pathsBeneath } from "../disk.ts";
import { type FileState, hasFile, type Item, idOf, NONE } from "../file-state.ts";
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
import { missingAfter } from "./objects.ts";
import { targetsInTables } from "./reftable.ts";

const CHECKED_OUT = /^([A-Z_]+$|index$|sharedindex\.|logs\/HEAD$|rebase-|sequencer|reftable)/;
/** No part begins with a dot, so the name cannot lead out of the git folder. */
const REF_NAME = /^refs(\/[^./][^/]*)+$/;
const OBJECT_NAME = /^[0-9a-f]{40,64}$/;
/** The value before, the value after, and the rest of the line. */
const REFLOG_ENTRY = /^([0-9a-f]{40,64}) ([0-9a-f]{40,64}) ([^\n]*\n?)/gm;
/** A tag's line may be followed by one with its commit. */
const PACKED_ENTRY = /^[0-9a-f]+ (.+)\n(\^.+\n)?/gm;
const TABLE_NAME = /^[\w-]+\.(ref|log)$/gm;
const SUBMODULE_MODE = 0o160000;
const MOVED = "you have moved it since";
const PACKED = "git has packed it since";
const USED = "you have used this repository since";
const PUSHED = "the run pushed to it, and undo cannot take back a push";
const DELETED = "git has deleted its commit since";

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
  for (const [folder, own] of byFolder) if (folder) protectRefs(scope, planning, folder, own);
  for (const [folder, own] of byFolder) if (folder) await requireObjects(scope, planning, folder, own);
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
  if (!packed || packed.isDone || packed.reason || !REF_NAME.test(ref) || textAt(path) !== undefined) return;
  const value = packedRefs(textAt(packed.path)).get(ref);
  if (value && value !== packedRefs(textOf(scope, packed.wanted)).get(ref)) items.set(path, newRef(scope, path, value));
}

function newRef({ store }: Scope, path: string, value = ""): Item {
  const wanted: FileState = { kind: "file", mode: 0o644, id: store.put(Buffer.from(`${value}\n`)) };
  return { path, now: NONE, stamp: "none", expected: NONE, wanted };
}

function protectRefs(scope: Scope, planning: Planning, folder: string, own: Item[]): void {
  const { items, git, reversal } = planning;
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
    else if (isPushedForGood(scope, planning, folder, item)) holdRef(scope, items, folder, ref, PUSHED);
  }
}

/** Whether a push moved this ref, to a remote that the restore does not reach. One inside the project goes back too. */
function isPushedForGood(scope: Scope, { items, git }: Planning, folder: string, ref: Item): boolean {
  const log = items.get(`${folder}/logs/${git.nameOf(ref.path)}`);
  if (!log || git.isNew(folder)) return false;
  const [kept = "", all = ""] = [textOf(scope, log.wanted), textOf(scope, log.expected)];
  if (!/\tupdate by push$/m.test(all.slice(kept.length))) return false;
  const commit = textOf(scope, ref.expected);
  const isRemotesBranch = ({ path, expected }: Item): boolean =>
    path.includes("/refs/heads/") && git.of(path) !== folder && textOf(scope, expected) === commit;
  return !items.values().some(isRemotesBranch);
}

/** Leaves out whatever would name an object that is gone, and that this restore does not bring back. */
async function requireObjects(scope: Scope, planning: Planning, folder: string, own: Item[]): Promise<void> {
  const { items, git, reversal } = planning;
  const steps = new Map(own.flatMap((item) => (item.isDone || item.reason ? [] : [[git.nameOf(item.path), item]])));
  const textThen = (name: string): string | undefined => {
    const step = steps.get(name);
    return step ? textOf(scope, step.wanted) : textAt(`${folder}/${name}`);
  };
  const packedThen = packedRefs(textThen("packed-refs"));
  const names = [...steps.keys(), ...(steps.has("packed-refs") ? packedThen.keys() : [])];
  const refs = names.filter((name) => name === "HEAD" || REF_NAME.test(name));
  const targets = new Map(refs.map((ref) => [ref, textThen(ref) ?? packedThen.get(ref) ?? ""]));
  const logs = [...steps].flatMap(([name, step]) => (name.startsWith("logs/") ? step : []));
  const logged = logs.flatMap(({ wanted }) =>
    [...(textOf(scope, wanted) ?? "").matchAll(REFLOG_ENTRY)].flatMap((entry) => entry.slice(1, 3)),
  );
  const blobs = newlyStagedBlobs(scope, steps.get("index"));
  const inTables = await targetsInRestoredTables(scope, folder, steps);
  const named = [...targets.values(), ...inTables, ...logged, ...blobs].filter(
    (name) => OBJECT_NAME.test(name) && /[^0]/.test(name),
  );
  // A linked work tree's objects lie in the git folder that its `commondir` names.
  const objects = resolve(folder, textThen("commondir") ?? ".", "objects");
  // A redo that brings objects back puts a repository back as the run left it, even a broken one.
  const isComingBack = ({ path, isDone }: Item): boolean => !isDone && isWithin(path, objects);
  if (reversal.kind === "redo" && items.values().some(isComingBack)) return;
  const missing = await missingAfter(scope, objects, [...items.values()], named);
  if (missing.size === 0) return;

  if (blobs.some((blob) => missing.has(blob))) hold(steps.get("index"), "git has deleted what was staged in it since");
  // The tables come back together or not at all, and they hold HEAD too.
  if (inTables.some((target) => missing.has(target)))
    for (const [name, step] of steps) if (CHECKED_OUT.test(name)) hold(step, "git has deleted a commit in it since");
  const lost = new Set(refs.filter((ref) => missing.has(targets.get(ref) ?? "")));
  const head = steps.get("HEAD");
  if (head && (lost.delete("HEAD") || lost.has(branchIn(textThen("HEAD") ?? "")))) {
    // Without a HEAD, git would not take the folder for a repository.
    if (head.now.kind === "file") hold(head, DELETED);
    else rewrite(scope, head, (text) => (OBJECT_NAME.test(text.trim()) ? "ref: refs/heads/main\n" : text));
  }
  for (const ref of lost) {
    const path = `${folder}/${ref}`;
    items.getOrInsertComputed(path, () => newRef(scope, path, targets.get(ref)));
    holdRef(scope, items, folder, ref, DELETED);
  }
  rewrite(scope, steps.get("packed-refs"), (text) =>
    text.replace(PACKED_ENTRY, (entry, ref) => (lost.has(ref) ? "" : entry)),
  );
  const withoutMissing = (_: string, from: string, to: string, rest: string): string =>
    missing.has(to) ? "" : `${missing.has(from) ? "0".repeat(from.length) : from} ${to} ${rest}`;
  for (const log of logs) rewrite(scope, log, (text) => text.replace(REFLOG_ENTRY, withoutMissing));
}

async function targetsInRestoredTables(scope: Scope, folder: string, steps: Map<string, Item>): Promise<string[]> {
  const list = steps.get("reftable/tables.list");
  const names = (list && textOf(scope, list.wanted)?.match(TABLE_NAME)) || [];
  const tables = names.flatMap((name) => {
    const id = idOf(steps.get(`reftable/${name}`)?.wanted);
    return (id ? scope.store.get(id) : orUndefined(() => readFileSync(`${folder}/reftable/${name}`))) ?? [];
  });
  return tables.length > 0 ? targetsInTables(scope, tables) : [];
}

/** Changes the text that a step restores. */
function rewrite({ store }: Scope, step: Item | undefined, change: (text: string) => string): void {
  if (step?.wanted.kind !== "file") return;
  const bytes = store.get(step.wanted.id);
  if (!bytes) return;
  const encoding = isUtf8(bytes) ? "utf8" : "latin1";
  step.wanted = { ...step.wanted, id: store.put(Buffer.from(change(bytes.toString(encoding)), encoding)) };
}

/** A sparse checkout may never have fetched the blobs of the entries that it marks, so those do not count. */
function newlyStagedBlobs(scope: Scope, index: Item | undefined): string[] {
  if (index?.wanted.kind !== "file") return [];
  const present = new Set(readIndex(index.path)?.map(({ blob }) => blob));
  const entries = parseIndex(scope.store.get(index.wanted.id)) ?? [];
  const doubtful = entries.filter(({ blob, mode, marks }) => !present.has(blob) && mode !== SUBMODULE_MODE && !marks);
  return doubtful.map(({ blob }) => blob);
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
    for (const item of items.values()) if (isWithin(item.path, folder)) item.reason = USED;
    // A linked work tree also needs the file that leads here, and its branch in the main repository.
    hold(items.get(resolve(folder, textAt(`${folder}/gitdir`) ?? ".")), USED);
    if (now) holdRef(scope, items, commonFolderOf(folder), now.branch, USED);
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
