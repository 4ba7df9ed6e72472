// Changes in words: previews, reports and diffs.

import { isAbsolute, relative } from "node:path";
import type { Change, FileState } from "./file-state.ts";
import type { Reversal } from "./history.ts";
import type { Journal } from "./journal.ts";
import type { Project } from "./project.ts";
import type { Plan } from "./restore.ts";

const MAX_LISTED = 200;
const MAX_DIFF_BYTES = 2 * 1024 * 1024;
const DIFF_TIMEOUT_MS = 1000;

/** Relative inside the project. A name with a control character is quoted, so that it cannot pose as other lines. */
export function shownPath({ root }: Project, path: string): string {
  const name = isAbsolute(path) && path.startsWith(`${root}/`) ? relative(root, path) : path;
  return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
}

export function kindOf({ before, after }: Change): "added" | "modified" | "deleted" {
  if (before.kind === "none") return "added";
  return after.kind === "none" ? "deleted" : "modified";
}

export function isAboutFiles({ before, after }: Change): boolean {
  return [before, after].some(({ kind }) => kind !== "folder" && kind !== "none");
}

export function title({ kind, label, journals }: Reversal): string {
  const [first] = journals;
  const name = journals.length === 1 && first?.label === label ? `"${label}"` : label;
  return `${kind === "undo" ? "Undo" : "Redo"} ${name}`;
}

export function preview(project: Project, { journals }: Reversal, plan: Plan): string {
  const verbs = { added: "restore", modified: "revert ", deleted: "delete " };
  const steps = plan.steps.map((step) => {
    return `  ${verbs[kindOf(step)]} ${shownPath(project, step.path)}${isAboutFiles(step) ? "" : "/"}`;
  });
  const gaps = new Set(journals.flatMap(({ gap }) => (gap ? [gapWarning(gap)] : [])));
  const lines = [...(steps.length > 0 ? capped(steps) : ["  No file will change."]), ...leftAlone(project, plan)];
  return [...lines, ...gaps].join("\n");
}

export function leftAlone(project: Project, plan: Pick<Plan, "leftAlone">): string[] {
  const lines = plan.leftAlone.map(({ path, reason }) => `  ${shownPath(project, path)} (${reason})`);
  return lines.length > 0 ? ["Left alone:", ...capped(lines)] : [];
}

export function gapWarning(reason: string): string {
  return `What commands change cannot be undone: ${reason}.`;
}

/** Names what a run changed and undo will not be able to reverse. */
export function uncoveredWarning(project: Project, { changes = [] }: Journal): string | undefined {
  const lines = changes.flatMap(({ path, before, after, doubt }) => {
    const state = [before, after].find((one) => one.kind === "uncopied");
    return state && !doubt ? [`  ${shownPath(project, path)} (${state.why})`] : [];
  });
  return lines.length > 0
    ? ["Undo has no copy of these, and the run changed them:", ...capped(lines)].join("\n")
    : undefined;
}

export async function unifiedDiff(project: Project, changes: Change[]): Promise<string> {
  const { createTwoFilesPatch, FILE_HEADERS_ONLY } = await import("diff");
  const deadline = Date.now() + 5 * DIFF_TIMEOUT_MS;
  const patches = changes.filter(isAboutFiles).map((change) => {
    const { before, after } = change;
    const name = shownPath(project, change.path);
    const [from, to] = [
      before.kind === "none" ? "/dev/null" : `a/${name}`,
      after.kind === "none" ? "/dev/null" : `b/${name}`,
    ];
    const [old, now] = [textOf(project, before), textOf(project, after)];
    const options = {
      context: 3,
      headerOptions: FILE_HEADERS_ONLY,
      timeout: Math.min(DIFF_TIMEOUT_MS, deadline - Date.now()),
    };
    const patch =
      old !== undefined && now !== undefined && createTwoFilesPatch(from, to, old, now, undefined, undefined, options);
    const modes = "mode" in before && "mode" in after && before.mode !== after.mode;
    const modeLine = modes ? `${name}: mode ${before.mode.toString(8)} became ${after.mode.toString(8)}\n` : "";
    if (modes && old !== undefined && old === now) return modeLine;
    return modeLine + (patch || `${name}: ${kindOf(change)} (binary, or too large to show)\n`);
  });
  return capped(patches).join("");
}

function textOf({ store }: Project, state: FileState): string | undefined {
  if (state.kind === "link") return `link to ${state.target}\n`;
  if (state.kind === "uncopied") return undefined;
  if (state.kind !== "file") return "";
  const content = store.get(state.hash);
  return content && content.length <= MAX_DIFF_BYTES && !content.includes(0) ? content.toString() : undefined;
}

function capped(lines: string[]): string[] {
  return lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `  and ${lines.length - MAX_LISTED} more`] : lines;
}
