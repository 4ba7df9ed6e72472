// Decides what a reversal would do to the files as they are now. It changes nothing.

import { resolve } from "node:path";
import { isWithin, orUndefined } from "../../core.ts";
import { directStats, namesIn, parentOf, stampOf, statsAt } from "./disk.ts";
import type { Change, FileState, Item } from "./file-state.ts";
import { hasFile, idOf, isGitObject, isVersion, NONE, sameState, stateSince } from "./file-state.ts";
import { GitFolders, type Head, headsOf } from "./git/folders.ts";
import { protectGit } from "./git/protect.ts";
import { byPath, netChanges, type Reversal } from "./history.ts";
import type { Step } from "./journal.ts";
import type { Scope } from "./scope.ts";
import { NO_COPY } from "./store.ts";

export const KEPT = "kept";
export const CHANGED = "changed afterwards";

export interface Plan {
  /** A folder comes before what is in it. */
  steps: Item[];
  leftAlone: Item[];
  git: GitFolders;
  /** What was checked out when the plan was made. */
  heads: Record<string, Head>;
  /** A sentence, if the files would go to another branch than they come from. */
  otherBranch?: string;
}

export interface RestoreOptions {
  /** Also restore files that someone else has changed. */
  force?: boolean;
  /** Files and folders to leave as they are. */
  keep?: string[];
}

export async function planRestore(scope: Scope, reversal: Reversal, options: RestoreOptions = {}): Promise<Plan> {
  const changes = changesToReverse(reversal);
  const git = new GitFolders(changes);
  const heads = await headsOf(scope, changes);
  const restorable = changes.filter((change) => !git.isNewObject(change));
  const items = lookAt(
    scope,
    [...restorable, ...shortLivedObjects(scope, reversal, changes, git)],
    reversal.unfinished !== undefined,
  );
  for (const name of options.keep ?? []) {
    const kept = resolve(scope.cwd, name);
    const within = [...items.values().filter(({ path }) => isWithin(path, kept))];
    // Going ahead after a typo would restore the very file that was to be kept.
    if (within.length === 0 && kept !== scope.root)
      throw new Error(`${name} is not among the changes. Nothing was changed.`);
    for (const item of within) if (!item.isDone) item.reason = KEPT;
  }
  const otherBranch = await protectGit(scope, { items, git, heads, reversal });

  const open = [...items.values().filter(({ isDone, reason }) => !isDone || reason)].sort(byPath);
  spareMovedFiles(open.filter(({ path }) => !git.of(path)));
  for (const item of open) if (!options.force) item.reason ??= item.objection;
  requireCopies(scope, open);
  requireRoom(open);
  const steps = open.filter(({ reason }) => !reason);
  return { steps, leftAlone: open.filter(({ reason }) => reason), git, heads, otherBranch };
}

function changesToReverse({ journals, unfinished }: Reversal): Change[] {
  if (!unfinished) return netChanges(journals);
  // To finish a restore is to reverse the opposite of its steps. A later try may have planned a path again.
  const steps = new Map(unfinished.steps.map((step) => [step.path, step]));
  return [...steps.values()].map(({ path, before, after = NONE }) => ({ path, before: after, after: before }));
}

/**
 * The objects that a run added and then destroyed, where it destroyed older ones too. They are no change on balance, but
 * what comes back may need them: a stash that the user made on top of the run's commit, or a tree that the index names.
 */
function shortLivedObjects({ store }: Scope, reversal: Reversal, changes: Change[], git: GitFolders): Change[] {
  const isDestroyed = ({ path, before, after }: Step | Change): boolean =>
    before.kind === "file" && after?.kind === "none" && isGitObject(path);
  const damaged = new Set(changes.filter(isDestroyed).map(({ path }) => git.of(path)));
  if (damaged.size === 0 || reversal.unfinished) return [];
  const known = new Set(changes.map(({ path }) => path));
  return reversal.journals
    .flatMap(({ steps }) => steps.filter(isDestroyed))
    .filter(({ path, before }) => !known.has(path) && damaged.has(git.of(path)) && store.has(idOf(before) ?? ""))
    .filter(({ path }) => !statsAt(path))
    .map(({ path, before }) => ({ path, before, after: NONE }));
}

function lookAt(scope: Scope, changes: Change[], wasCutOff: boolean): Map<string, Item> {
  const look = directStats();
  const items = new Map<string, Item>();
  const made = new Set(changes.flatMap(({ path, before }) => (before.kind === "none" ? path.toLowerCase() : [])));
  for (const { path, before: wanted, after: expected, isUnattributed, skipReason } of changes) {
    // Where case does not count, `mv a A` leaves a file that answers to both names.
    const isRespelled = expected.kind === "none" && made.has(path.toLowerCase()) && !isListed(path);
    const stats = isRespelled ? undefined : look(path);
    const now = stateSince(expected, path, stats);
    const isNow = (state: FileState): boolean => sameState(now, state) || hasSameBytes(scope, path, now, state);
    const isExpected = isNow(expected) || (wasCutOff && isHalfway(now, expected, wanted));
    const isDone = isNow(wanted);
    const objection = isDone ? undefined : (skipReason ?? (isExpected ? undefined : CHANGED));
    items.set(path, { path, now, wanted, expected, stamp: stampOf(stats), isDone, isUnattributed, objection });
  }
  return items;
}

function isListed(path: string): boolean {
  return namesIn(parentOf(path))?.includes(path.slice(path.lastIndexOf("/") + 1)) ?? false;
}

function hasSameBytes({ store }: Scope, path: string, now: FileState, state: FileState): boolean {
  if (now.kind !== "file" || state.kind !== "file" || now.mode !== state.mode) return false;
  return [now.id, state.id].some(isVersion) && orUndefined(() => store.matches(state.id, path)) === true;
}

/** A restore that was cut off may have removed the old thing already, or have left a folder open for writing. */
function isHalfway(now: FileState, from: FileState, to: FileState): boolean {
  if (now.kind === "none") return from.kind !== to.kind;
  const isOpened = (state: FileState): boolean =>
    state.kind === "folder" && sameState(now, { ...state, mode: state.mode | 0o700 });
  return isOpened(from) || isOpened(to);
}

/** After `mv a b`, the user may have made a new `a`. Deleting `b` would then take the old content out of the project. */
function spareMovedFiles(items: Item[]): void {
  const blocked = items.filter(({ objection, expected }) => objection && expected.kind === "none");
  const homeless = new Set(blocked.flatMap(({ wanted }) => idOf(wanted) ?? []));
  for (const item of items)
    if (item.wanted.kind === "none" && homeless.has(idOf(item.now) ?? ""))
      item.objection ??= "renamed, and its old name is taken";
}

/** A large file that was only renamed has no copy: it is still there, at the path that the rename gave it. */
function requireCopies({ store }: Scope, items: Item[]): void {
  const present = new Set(items.map(({ now, reason }) => !reason && idOf(now)));
  for (const item of items.filter(({ reason }) => !reason)) {
    const id = idOf(item.wanted);
    const uncopied = [item.wanted, item.now].find((state) => state.kind === "uncopied");
    if (uncopied) item.reason = `no copy: ${uncopied.why}`;
    else if (id && !present.has(id) && !store.has(id)) item.reason = NO_COPY;
  }
}

/** A folder goes only if all its content does. Nothing is written beneath a file or a link that stays. */
function requireRoom(items: Item[]): void {
  const steps = new Map(items.flatMap((item) => (item.reason ? [] : [[item.path, item]])));
  const look = directStats();
  const usable = new Map([["/", true]]);
  const canHoldFiles = (folder: string): boolean =>
    usable.getOrInsertComputed(folder, () => {
      const step = steps.get(folder);
      const isFree = step ? !hasFile(step.wanted) : (look(folder)?.isDirectory() ?? true);
      // A folder that was to go stays instead, because it will hold a file.
      return (isFree || step?.now.kind === "folder") && canHoldFiles(parentOf(folder));
    });
  const needed = new Set<string>();
  for (const step of [...steps.values()].reverse()) {
    const { path, now, wanted } = step;
    const stays = (name: string): boolean => steps.get(`${path}/${name}`)?.wanted.kind !== "none";
    if (now.kind === "folder" && wanted.kind !== "folder" && (needed.has(path) || namesIn(path)?.some(stays)))
      step.reason = "holds other files";
    else if (wanted.kind !== "none" && !canHoldFiles(parentOf(path)))
      step.reason = "a link or a file stands where its folder was";
    if (step.reason) steps.delete(path);
    else if (wanted.kind !== "none")
      for (let folder = parentOf(path); !needed.has(folder); folder = parentOf(folder)) needed.add(folder);
  }
}
