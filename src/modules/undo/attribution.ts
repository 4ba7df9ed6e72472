// Decides which changes were the run's own, and which the user or another pith made meanwhile. A file's `ctime`, which no
// program can set, tells whether the file changed while a command ran. The caller holds the store's lock.

import { rmSync } from "node:fs";
import { dirname } from "node:path";
import { messageOf, statsOf } from "../../core.ts";
import { type Change, capture, isIgnored, isRealChange, sameState } from "./file-state.ts";
import { type Journal, JournalFile } from "./journal.ts";
import { takeSnapshot } from "./scan.ts";
import type { Scope } from "./scope.ts";
import { compareSnapshots, loadSnapshot } from "./snapshot.ts";

export type Span = [from: number, to: number];

/** How far the kernel's clock for files may lag. */
export const TICK_MS = 10;
/** While a command runs, its journal is touched this often. After a crash, that tells until when the command ran. */
export const HEARTBEAT_MS = 100;
const NOT_A_COMMAND = "changed while no command ran";

/** Ends a run's journal with its list of changes. If the run changed nothing, deletes the journal and gives undefined. */
export async function finishJournal(scope: Scope, file: JournalFile): Promise<Journal | undefined> {
  const journal = file.read();
  if (!journal || journal.changes) return journal;
  const ended = statsOf(file.path)?.mtimeMs ?? Date.now();
  const found = new Map(journal.edits);
  let { gap, sessionFile } = journal;
  try {
    for await (const change of commandChanges(scope, journal, ended)) found.set(change.path, change);
  } catch (error) {
    gap = messageOf(error);
  }
  const isSessionFile = (path: string): boolean => sessionFile !== undefined && path.startsWith(sessionFile);
  const changes = [...found.values()].filter((change) => isRealChange(change) && !isSessionFile(change.path));
  if (!gap && changes.every(({ skipReason }) => skipReason)) return void rmSync(file.path, { force: true });
  markMovedFiles(changes, journal.time);
  file.append({ changes, gap });
  return { ...journal, changes, gap };
}

/** A run that was cut off is finished in the same way as any other, however much later. */
export async function finishAbandonedJournals(scope: Scope): Promise<void> {
  for (const file of JournalFile.list(scope.store, ".lock")) {
    const release = file.tryLock();
    if (!release) continue;
    await finishJournal(scope, file);
    release();
  }
}

/** Whether a path that changed after `since` surely changed while no command ran. */
export function changedOutsideCommands(path: string, spans: Span[], since: number): boolean {
  const stats = statsOf(path);
  // A deletion, or a move with its folder, shows only in the time of a folder above. A later change in that folder
  // overwrites the time, so the time then says only that the path changed no later.
  const isExact = stats !== undefined && !stats.isDirectory() && stats.ctimeMs >= since;
  const time = lastChange(path, since);
  // Some file systems keep whole seconds, and a file server may have another clock.
  if (time % 1000 === 0 || time > Date.now() + TICK_MS) return false;
  return !spans.some(([from, to]) => time >= from - TICK_MS && (!isExact || time <= to + 1));
}

/** The `ctime` of the nearest thing at or above `path` that has changed after `since`, or 0. */
function lastChange(path: string, since: number): number {
  const time = statsOf(path)?.ctimeMs ?? 0;
  if (time >= since) return time;
  return dirname(path) === path ? 0 : lastChange(dirname(path), since);
}

/** What commands added to the journal's edits. A change that someone else made gets a reason to skip it. */
async function* commandChanges(scope: Scope, journal: Journal, ended: number): AsyncGenerator<Change> {
  if (!journal.baseline || journal.spans.length === 0) return;
  const baseline = loadSnapshot(scope.store, journal.baseline);
  const [now] = await takeSnapshot(scope);
  const spans = journal.spans.map(([from, to = ended + 2 * HEARTBEAT_MS]): Span => [from, to]);
  const byOthers = changesByOthers(scope, journal.id, baseline.time);

  const sinceBaseline = new Map(compareSnapshots(scope.store, baseline, now).map((change) => [change.path, change]));
  const reasonToSkip = (change: Change): string | undefined => {
    const other = byOthers.get(change.path);
    if (other && sameState(other.after, change.after)) return "changed by another pith";
    return changedOutsideCommands(change.path, spans, baseline.time) ? NOT_A_COMMAND : undefined;
  };

  for (const edit of journal.edits.values()) {
    const change = { ...edit, after: capture(scope, edit.path) };
    const overall = sinceBaseline.get(edit.path);
    sinceBaseline.delete(edit.path);
    const untouchedSince = sameState(edit.after, change.after);
    if (!untouchedSince && !reasonToSkip(change)) yield change;
    // An "edit" that changed nothing is a save of the user's, which the run only noticed.
    if (untouchedSince && overall && !isRealChange(edit)) yield { ...overall, skipReason: NOT_A_COMMAND };
  }
  for (const seen of sinceBaseline.values()) {
    const change = isIgnored(seen.after) ? { ...seen, after: capture(scope, seen.path) } : seen;
    yield { ...change, skipReason: reasonToSkip(change) };
  }
}

/** Only what is known for certain: the edits and the restores of other piths. */
function changesByOthers({ store }: Scope, ownId: string, since: number): Map<string, Change> {
  const isRecent = ({ path }: JournalFile): boolean => (statsOf(path)?.mtimeMs ?? 0) >= since;
  const files = JournalFile.list(store).filter((file) => file.id !== ownId && isRecent(file));
  const journals = files.flatMap((file) => file.read() ?? []);
  const changes = journals.flatMap((one) => (one.kind === "run" ? [...one.edits.values()] : (one.changes ?? [])));
  return new Map(changes.filter(isRealChange).map((change) => [change.path, change]));
}

/** After `mv /tmp/data.csv .`, undo must not delete the new file, because it cannot bring the old file back. */
function markMovedFiles(changes: Change[], since: number): void {
  const ignoredVanished = changes.some(({ before, after }) => before.kind === "uncopied" && after.kind === "none");
  const copied = new Set(changes.map(({ before }) => before.kind === "file" && before.hash));
  const isOld = (time = 0): boolean => time > 0 && time < since - TICK_MS;
  for (const change of changes) {
    if (change.before.kind !== "none" || change.after.kind !== "file" || copied.has(change.after.hash)) continue;
    // Unpacking an archive gives old times too, but a new creation time. Not every file system records that.
    const { mtimeMs, birthtimeMs } = statsOf(change.path) ?? {};
    if (isOld(mtimeMs) && (isOld(birthtimeMs) || ignoredVanished))
      change.skipReason ??= "moved here, and may be the only copy";
  }
}
