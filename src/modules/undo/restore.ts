// Plans a reversal against the files as they are now, and carries it out.
// Every file that a restore replaces is copied and journalled first, so a restore can be reversed even if it is cut off.

import { chmodSync, mkdirSync, readdirSync, rmdirSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { isWithin, messageOf, replaceFile } from "../../core.ts";
import { type Change, capture, isDirect, sameState } from "./file-state.ts";
import { netChanges, type Reversal, togglesOf } from "./history.ts";
import { JournalFile } from "./journal.ts";
import type { Scope } from "./scope.ts";

const NO_FOLDER = "a link or a file stands where its folder was";
const DAMAGED = "its copy is missing or damaged";

export interface Plan {
  /** From the state now to the state wanted, a folder before what is in it. */
  steps: Change[];
  leftAlone: { path: string; reason: string }[];
}

export interface RestoreOptions {
  /** Also restore files that someone else has changed. */
  force?: boolean;
  /** Files and folders to leave as they are. */
  keep?: string[];
}

export async function planRestore(scope: Scope, reversal: Reversal, options: RestoreOptions = {}): Promise<Plan> {
  const changes = netChanges(reversal.journals);
  const kept = new Set<Change>();
  for (const name of options.keep ?? []) {
    const within = changes.filter(({ path }) => isWithin(path, resolve(scope.cwd, name)));
    // Going ahead after a typo would restore the very file that was to be kept.
    if (within.length === 0) throw new Error(`${name} is not among the changes. Nothing was changed.`);
    for (const change of within) kept.add(change);
  }
  const rest = changes.filter((change) => !kept.has(change));
  const { steps, leftAlone } = await scope.store.locked(() => plan(scope, rest, options.force));
  return { steps, leftAlone: [...leftAlone, ...[...kept].map(({ path }) => ({ path, reason: "kept" }))] };
}

/** Takes only the steps that the user approved, and only on files that have not changed since. Returns what was done. */
export function restore(scope: Scope, { journals, ...header }: Reversal, approved: Plan): Promise<Plan> {
  return scope.store.locked(() => {
    const changes = approved.steps.map(({ path, before, after }) => ({ path, before: after, after: before }));
    const { steps, leftAlone } = plan(scope, changes);
    const journal = JournalFile.start(scope.store, header);
    journal.append({ changes: steps });
    const failed = new Set<Change>();
    function forEachStep(ordered: Change[], action: (step: Change) => void): void {
      for (const step of ordered) {
        try {
          if (!failed.has(step)) action(step);
        } catch (error) {
          failed.add(step);
          leftAlone.push({ path: step.path, reason: messageOf(error) });
        }
      }
    }
    forEachStep(steps, makeWritable);
    forEachStep(steps.filter(mustRemove).reverse(), remove);
    forEachStep(steps, (step) => create(scope, step));
    // Modes come last, because a folder's own mode may forbid filling it.
    forEachStep(steps.toReversed(), ({ path, after }) => "mode" in after && chmodSync(path, after.mode));
    const done = steps.filter((step) => !failed.has(step));
    // After a failure nothing is marked as undone, so the next undo tries the same journals again.
    journal.append({ changes: done, toggles: failed.size > 0 ? [] : togglesOf(journals) });
    return { steps: done, leftAlone: [...approved.leftAlone, ...leftAlone] };
  });
}

function plan(scope: Scope, changes: Change[], force = false): Plan {
  const leftAlone: Plan["leftAlone"] = [];
  const planned = new Map<string, Change>();
  // A folder's content is planned first, because the folder can be removed only if all its content goes too.
  for (const { path, before: wanted, after: expected, skipReason } of changes.toReversed()) {
    const now = capture(scope, path);
    if (sameState(now, wanted)) continue;
    const step = { path, before: now, after: wanted };
    const objection = skipReason ?? (sameState(now, expected) ? undefined : "changed afterwards");
    const reason = obstacleTo(scope, step, planned) ?? (force ? undefined : objection);
    if (reason) leftAlone.push({ path, reason });
    else planned.set(path, step);
  }
  // A path beneath a link is safe to write only if an earlier step turns that link back into a folder.
  const reachable = new Map<string, Change>();
  for (const [path, step] of [...planned].reverse()) {
    if (isDirect(path) || reachable.get(dirname(path))?.after.kind === "folder") reachable.set(path, step);
    else leftAlone.push({ path, reason: NO_FOLDER });
  }
  return { steps: [...reachable.values()], leftAlone: leftAlone.reverse() };
}

/** A reason against a step that not even `force` overrules. */
function obstacleTo({ store }: Scope, step: Change, planned: Map<string, Change>): string | undefined {
  const { path, before, after } = step;
  for (const state of [after, before]) if (state.kind === "uncopied") return `no copy: ${state.why}`;
  for (const state of [after, before]) if (state.kind === "file" && !store.get(state.hash)) return DAMAGED;
  if (before.kind !== "folder" || !mustRemove(step)) return undefined;
  return readdirSync(path).every((name) => planned.has(join(path, name))) ? undefined : "holds other files";
}

function mustRemove({ before, after }: Change): boolean {
  return before.kind !== "none" && (before.kind !== after.kind || before.kind === "link");
}

function makeWritable({ path, before }: Change): void {
  if ("mode" in before && !(before.mode & 0o200)) chmodSync(path, before.mode | 0o200);
}

function remove({ path, before }: Change): void {
  if (before.kind === "folder") rmdirSync(path);
  else unlinkSync(path);
}

function create({ store }: Scope, { path, before, after }: Change): void {
  if (after.kind === "none") return;
  if (!isDirect(path)) throw new Error(NO_FOLDER);
  mkdirSync(after.kind === "folder" ? path : dirname(path), { recursive: true });
  if (after.kind === "link") symlinkSync(after.target, path);
  if (after.kind !== "file" || (before.kind === "file" && before.hash === after.hash)) return;
  const content = store.get(after.hash);
  if (!content) throw new Error(DAMAGED);
  if (before.kind === "file") replaceFile(path, content);
  else writeFileSync(path, content, { mode: 0o600, flag: "wx" });
}
