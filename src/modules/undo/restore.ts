// Plans a reversal against the files as they are now, and carries it out.
// Whatever it replaces is copied and journalled first, so a restore can be reversed even if it is cut off.

import { chmodSync, mkdirSync, readdirSync, rmdirSync, symlinkSync, unlinkSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { replaceFile } from "../../core/io/replace-file.ts";
import { messageOf } from "../../core/io/values.ts";
import { type Change, capture, type FileState, isDirect, sameState } from "./file-state.ts";
import { netChanges, type Reversal, togglesOf } from "./history.ts";
import { appendLine, startJournal } from "./journal.ts";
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
    const within = changes.filter(({ path }) => `${path}/`.startsWith(`${resolve(scope.cwd, name)}/`));
    // Going ahead after a typo would restore the very file that was to be kept.
    if (within.length === 0) throw new Error(`${name} is not among the changes. Nothing was changed.`);
    for (const change of within) kept.add(change);
  }
  const rest = changes.filter((change) => !kept.has(change));
  const { steps, leftAlone } = await scope.store.locked(() => plan(scope, rest, options.force));
  return { steps, leftAlone: [...leftAlone, ...[...kept].map(({ path }) => ({ path, reason: "kept" }))] };
}

/** Takes only the steps that the user saw, on files that are still as they were then. Returns what it did. */
export function restore(scope: Scope, reversal: Reversal, approved: Plan): Promise<Plan> {
  const { store } = scope;
  const { journals, ...origin } = reversal;
  return store.locked(() => {
    const { steps, leftAlone } = plan(scope, approved.steps.map(inverse));
    const id = startJournal(store, origin);
    appendLine(store, id, { changes: steps });
    const failed = new Set<Change>();
    const attempt = (step: Change, action: (scope: Scope, step: Change) => void): void => {
      try {
        action(scope, step);
      } catch (error) {
        failed.add(step);
        leftAlone.push({ path: step.path, reason: messageOf(error) });
      }
    };
    for (const step of steps) attempt(step, makeWritable);
    for (const step of steps.toReversed()) if (!failed.has(step) && mustRemove(step)) attempt(step, remove);
    for (const step of steps) if (step.after.kind !== "none" && !failed.has(step)) attempt(step, create);
    // Last, because a folder's own mode may forbid filling it.
    for (const step of steps.toReversed()) if ("mode" in step.after && !failed.has(step)) attempt(step, setMode);
    const done = steps.filter((step) => !failed.has(step));
    // A reversal that failed in part stays next in line, to be tried again.
    appendLine(store, id, { changes: done, toggles: failed.size > 0 ? [] : togglesOf(journals) });
    return { steps: done, leftAlone: [...approved.leftAlone, ...leftAlone] };
  });
}

function plan(scope: Scope, changes: Change[], force = false): Plan {
  const { steps, leftAlone }: Plan = { steps: [], leftAlone: [] };
  const going = new Set<string>();
  for (const { path, before: wanted, after: expected, skipReason } of changes.toReversed()) {
    const now = capture(scope, path);
    if (sameState(now, wanted)) continue;
    const step = { path, before: now, after: wanted };
    const obstacle = obstacleTo(scope, step, going);
    const objection = force ? undefined : (skipReason ?? (sameState(now, expected) ? undefined : "changed afterwards"));
    if (obstacle) leftAlone.push({ path, reason: obstacle });
    else if (objection) leftAlone.push({ path, reason: objection });
    else {
      steps.push(step);
      going.add(path);
    }
  }
  const reachable = new Map<string, Change>();
  for (const step of steps.reverse()) {
    const { path } = step;
    if (isDirect(path) || reachable.get(dirname(path))?.after.kind === "folder") reachable.set(path, step);
    else leftAlone.push({ path, reason: NO_FOLDER });
  }
  return { steps: [...reachable.values()], leftAlone: leftAlone.reverse() };
}

function obstacleTo({ store }: Scope, step: Change, going: Set<string>): string | undefined {
  const { path, before, after } = step;
  for (const state of [after, before]) if (state.kind === "uncopied") return `no copy: ${state.why}`;
  if (isDamaged(after) || isDamaged(before)) return DAMAGED;
  if (before.kind !== "folder" || !mustRemove(step)) return undefined;
  return readdirSync(path).every((name) => going.has(join(path, name))) ? undefined : "holds other files";

  function isDamaged(state: FileState): boolean {
    return state.kind === "file" && !store.get(state.hash);
  }
}

function inverse({ path, before, after }: Change): Change {
  return { path, before: after, after: before };
}

function mustRemove({ before, after }: Change): boolean {
  return before.kind !== "none" && (before.kind !== after.kind || before.kind === "link");
}

function makeWritable(_: Scope, { path, before }: Change): void {
  if ("mode" in before && !(before.mode & 0o200)) chmodSync(path, before.mode | 0o200);
}

function remove(_: Scope, { path, before }: Change): void {
  if (before.kind === "folder") rmdirSync(path);
  else unlinkSync(path);
}

function create({ store }: Scope, { path, before, after }: Change): void {
  if (!isDirect(path)) throw new Error(NO_FOLDER);
  mkdirSync(after.kind === "folder" ? path : dirname(path), { recursive: true });
  if (after.kind === "link") symlinkSync(after.target, path);
  if (after.kind !== "file" || (before.kind === "file" && before.hash === after.hash)) return;
  const content = store.get(after.hash);
  if (!content) throw new Error(DAMAGED);
  if (before.kind === "file") replaceFile(path, content);
  else writeFileSync(path, content, { mode: 0o600, flag: "wx" });
}

function setMode(_: Scope, { path, after }: Change): void {
  if ("mode" in after) chmodSync(path, after.mode);
}
