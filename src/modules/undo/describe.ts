// Changes in words: previews, reports and warnings.

import { relative } from "node:path";
import { plural } from "../../shared/text.ts";
import type { Change } from "./file-state.ts";
import type { Reversal } from "./history.ts";
import type { Journal } from "./journal.ts";
import type { Plan } from "./restore.ts";
import type { Scope } from "./scope.ts";

const MAX_LISTED = 200;

/** Relative inside the project. A name with a control character is quoted, so that it cannot pose as other lines. */
export function shownPath({ root, cwd }: Scope, path: string): string {
  const name = path.startsWith(`${root}/`) ? relative(cwd, path) || "." : path;
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}

export function kindOf({ before, after }: Change): "added" | "modified" | "deleted" {
  if (before.kind === "none") return "added";
  return after.kind === "none" ? "deleted" : "modified";
}

export function isAboutFiles({ before, after }: Change): boolean {
  return [before, after].some(({ kind }) => kind !== "folder" && kind !== "none");
}

export function title({ kind, label, session, journals }: Reversal, ownSession = session): string {
  const when = new Date(journals[0]?.time ?? 0).toString().slice(4, 21);
  const whose = session === ownSession ? "" : ", in another session";
  return `${kind === "undo" ? "Undo" : "Redo"} "${label}" (${when}${whose})`;
}

export function preview(scope: Scope, { journals }: Reversal, plan: Plan): string {
  const verbs = { added: "restore", modified: "revert ", deleted: "delete " };
  const nameOf = (step: Change): string => shownPath(scope, step.path) + (isAboutFiles(step) ? "" : "/");
  const steps = plan.steps.map((step) => `  ${verbs[kindOf(step)]} ${nameOf(step)}`);
  const gaps = new Set(journals.flatMap(({ gap }) => (gap ? [gapWarning(gap)] : [])));
  const lines = steps.length > 0 ? capped(steps) : ["  No file will change."];
  return [...lines, ...leftAlone(scope, plan), ...gaps].join("\n");
}

export function report(scope: Scope, done: Plan): string {
  return [`Restored ${plural(done.steps.filter(isAboutFiles).length, "file")}.`, ...leftAlone(scope, done)].join("\n");
}

function leftAlone(scope: Scope, plan: Plan): string[] {
  const lines = plan.leftAlone.map(({ path, reason }) => `  ${shownPath(scope, path)} (${reason})`);
  return lines.length > 0 ? ["Left alone:", ...capped(lines)] : [];
}

export function gapWarning(reason: string): string {
  return `What commands change cannot be undone: ${reason}.`;
}

/** Names what a run changed and undo will not be able to reverse. */
export function uncoveredWarning(scope: Scope, { changes = [] }: Journal): string | undefined {
  const lines = changes.flatMap(({ path, before, after, skipReason }) => {
    const state = [before, after].find((one) => one.kind === "uncopied");
    return state && !skipReason ? [`  ${shownPath(scope, path)} (${state.why})`] : [];
  });
  if (lines.length === 0) return undefined;
  return ["Undo has no copy of these, and the run changed them:", ...capped(lines)].join("\n");
}

export function capped(lines: string[]): string[] {
  return lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `  and ${lines.length - MAX_LISTED} more`] : lines;
}
