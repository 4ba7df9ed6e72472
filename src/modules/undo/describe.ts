// Changes in words: previews, reports and warnings. Secrets in them are masked.

import { relative } from "node:path";
import { type FileChange, isWithin } from "../../core.ts";
import { oneLine, plural } from "../../shared/text.ts";
import { parentOf } from "./disk.ts";
import { type Change, hasFile, type Item } from "./file-state.ts";
import { GitFolders } from "./git/folders.ts";
import { describeGit, partName } from "./git/words.ts";
import { byPath, type Reversal } from "./history.ts";
import { ANY_SESSION, type Journal } from "./journal.ts";
import type { Plan } from "./plan.ts";
import type { Restored } from "./restore.ts";
import type { Scope } from "./scope.ts";

const MAX_LISTED = 200;
const MAX_NAMED_IN_SENTENCE = 5;
const UNATTRIBUTED =
  "? This changed during the run, but pith could not see who changed it. If it was you, leave it out, or redo later.";
const OVERWRITTEN = "The run overwrote these contents, which may have been your saves. `zstd -dc` reads their copies:";

/** One line of a preview: a file, a folder, or all that changes in one git folder. */
export interface Row {
  path: string;
  text: string;
  /** A folder that comes or goes with all that is in it. */
  isWhole?: boolean;
}

/** Relative inside the project. A name with a control character is quoted, so that it cannot pose as other lines. */
export function shownPath({ root, cwd }: Scope, path: string): string {
  const name = isWithin(path, root) ? relative(cwd, path) || "." : path;
  return /[\p{Cc}\p{Cs}]/u.test(name) ? JSON.stringify(name) : name;
}

export function listOfPaths(scope: Scope, paths: string[], most = MAX_NAMED_IN_SENTENCE): string {
  const names = paths.slice(0, most).map((path) => shownPath(scope, path));
  return scope.mask(names.join(", ")) + (paths.length > most ? ` and ${paths.length - most} more` : "");
}

export function kindOf({ before, after }: Change): FileChange["change"] {
  if (before.kind === "none") return "added";
  return after.kind === "none" ? "deleted" : "modified";
}

/** The changes that people think of as files: no folders, and nothing of git's own. */
export function fileChanges(changes: Change[]): Change[] {
  const git = new GitFolders(changes);
  return changes.filter(
    ({ path, before, after, skipReason }) => !skipReason && hasFile(before, after) && !git.of(path),
  );
}

/** For the end of a run. All that changed in a git folder counts as one file. */
export function changedFiles(scope: Scope, changes: Change[]): FileChange[] {
  const git = new GitFolders(changes);
  const inGit = changes.filter((change) => !git.isNote(change.path) && !git.isNewObject(change));
  const folders = new Set(inGit.flatMap(({ path }) => git.of(path) ?? []));
  return scope.mask([
    ...fileChanges(changes.toSorted(byPath)).map((change) => ({
      path: shownPath(scope, change.path),
      change: kindOf(change),
    })),
    ...[...folders].map((folder) => {
      const head = changes.find(({ path }) => path === `${folder}/HEAD`);
      return { path: `${shownPath(scope, folder)}/`, change: head ? kindOf(head) : "modified" };
    }),
  ]);
}

export function title(
  scope: Scope,
  { kind, label, session, journals, unfinished }: Reversal,
  ownSession = session,
): string {
  const when = new Date(journals[0]?.time ?? 0).toString().slice(4, 21);
  const whose = session === ownSession || session === ANY_SESSION ? "" : ", in another session";
  const verb = unfinished ? `Finish the ${kind} of` : { undo: "Undo", redo: "Redo", run: "Run" }[kind];
  return scope.mask(`${verb} "${label}" (${when}${whose})`);
}

export async function rowsOf(scope: Scope, { steps, git }: Plan): Promise<Row[]> {
  const mark = (items: Item[]): string => (items.some(({ isUnattributed }) => isUnattributed) ? "?" : " ");
  const byFolder = Map.groupBy(steps, ({ path }) => git.of(path));
  const rows: Row[] = [];
  for (const [folder, items] of byFolder) {
    const files = items.filter(({ path, now, wanted }) => hasFile(now, wanted) && !git.isNote(path));
    if (!folder || files.length === 0) continue;
    const words = await describeGit(scope, folder, files);
    const where = folder === `${scope.root}/.git` ? "" : `${shownPath(scope, folder)}: `;
    rows.push({ path: folder, text: `${mark(files)} git     ${where}${oneLine(words, 2000)}` });
  }
  for (const step of byFolder.get(undefined) ?? []) {
    const { path, now, wanted } = step;
    const verb = now.kind === "none" ? "restore" : wanted.kind === "none" ? "delete " : "revert ";
    const isFolder = !hasFile(now, wanted);
    const text = `${mark([step])} ${verb} ${shownPath(scope, path)}${isFolder ? "/" : ""}`;
    rows.push({ path, text, isWhole: isFolder && now.kind !== wanted.kind });
  }
  return rows;
}

export function preview(scope: Scope, { journals }: Reversal, plan: Plan, rows: Row[]): string {
  const gaps = new Set(journals.flatMap(({ gap }) => (gap ? [gapWarning(gap)] : [])));
  const lines = rows.length > 0 ? capped(linesOf(rows)) : ["  No file will change."];
  const legend = rows.some(({ text }) => text.startsWith("?")) ? [UNATTRIBUTED] : [];
  const branch = plan.otherBranch && rows.length > 0 ? [plan.otherBranch] : [];
  const leftAlone = withReasons(scope, "Left alone:", plan, plan.leftAlone);
  const saves = possibleSaves(scope, journals, plan);
  return scope.mask([...lines, ...legend, ...saves, ...leftAlone, ...gaps, ...branch].join("\n"));
}

/** Undo goes back further than these contents, so the user must fetch one that was theirs. */
function possibleSaves(scope: Scope, journals: Journal[], { steps }: Plan): string[] {
  const restored = new Set(steps.map(({ path }) => path));
  const lines = journals
    .flatMap((journal) => journal.steps.filter(({ path }) => restored.has(path)))
    .flatMap(({ path, possibleSaves = [] }) =>
      possibleSaves.map((id) => `  ${shownPath(scope, path)}: ${scope.store.pathOf("objects", id)}`),
    );
  return lines.length > 0 ? [OVERWRITTEN, ...capped(lines)] : [];
}

/** In a long list, a whole folder takes one line, so that its content does not push the other changes out. */
function linesOf(rows: Row[]): string[] {
  if (rows.length <= MAX_LISTED) return rows.map(({ text }) => text);
  const outermost = new Map<string, Row>();
  const groups = Map.groupBy(rows, (row) => {
    const top = outermost.get(parentOf(row.path)) ?? row;
    if (row.isWhole) outermost.set(row.path, top);
    return top;
  });
  return [...groups].map(([{ text }, { length }]) =>
    length > 1 ? `${text} and ${plural(length - 1, "path")} in it` : text,
  );
}

export function report(scope: Scope, { kind }: Reversal, done: Restored, leftAlone = done.leftAlone): string {
  const { steps, git, failed, isStillNext } = done;
  const files = steps.filter(({ path, now, wanted }) => hasFile(now, wanted) && !git.of(path));
  const hasGit = steps.some(({ path }) => git.of(path) && !git.isNote(path));
  const lines = [
    `Restored ${plural(files.length, "file")}${hasGit ? " and git's state" : ""}.`,
    ...withReasons(scope, "Left alone:", done, leftAlone),
    ...withReasons(scope, `Not restored. Run ${kind} again to finish, or leave these out with --keep:`, done, failed),
  ];
  const mayBeForced = done.leftAlone.some(({ reason, objection }) => reason === objection);
  const forcing = mayBeForced ? "--force overwrites later changes, and " : "";
  if (isStillNext) lines.push(`This stays the next ${kind}. ${forcing}--keep . skips it.`);
  return scope.mask(lines.join("\n"));
}

function withReasons(scope: Scope, heading: string, { git }: Plan, items: Item[]): string[] {
  const lines = items.flatMap(({ path, reason, now, wanted }) => {
    const folder = git.of(path);
    if (!folder) return `  ${shownPath(scope, path)} (${reason})`;
    if (git.isNote(path) || !hasFile(now, wanted)) return [];
    const part = git.isNew(folder) ? "the repository" : oneLine(partName(git.nameOf(path)));
    return `  ${shownPath(scope, folder)}: ${part} (${reason})`;
  });
  return lines.length > 0 ? [heading, ...capped([...new Set(lines)])] : [];
}

export function gapWarning(reason: string): string {
  return `What commands change may be missing from undo: ${reason}.`;
}

function capped(lines: string[]): string[] {
  return lines.length > MAX_LISTED ? [...lines.slice(0, MAX_LISTED), `  and ${lines.length - MAX_LISTED} more`] : lines;
}
