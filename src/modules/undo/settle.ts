// Ends a run's journal with what the run itself changed, as opposed to what the user or another pith did meanwhile.
// A run that was cut off is settled in the same way, however much later. The caller holds the store's lock.

import { statsOf } from "../../core/io/paths.ts";
import { messageOf } from "../../core/io/values.ts";
import { type Change, capture, isIgnored, sameState } from "./file-state.ts";
import {
  appendLine,
  deleteJournal,
  type Journal,
  journalFile,
  journalIds,
  lockJournal,
  readJournal,
  readJournals,
} from "./journal.ts";
import { takeSnapshot } from "./scan.ts";
import type { Scope } from "./scope.ts";
import { compareSnapshots, loadSnapshot } from "./snapshot.ts";
import { missedCommands, type Span, TICK_MS } from "./timing.ts";

export const HEARTBEAT_MS = 100;
const NOT_A_COMMAND = "changed while no command ran";

/** Deletes the journal of a run that changed nothing, and gives undefined. */
export async function settle(scope: Scope, id: string): Promise<Journal | undefined> {
  const { store } = scope;
  const journal = readJournal(store, id);
  if (!journal || journal.changes) return journal;
  const ended = statsOf(journalFile(store, id))?.mtimeMs ?? Date.now();
  const found = new Map(journal.edits);
  let { gap } = journal;
  try {
    for await (const change of commandChanges(scope, journal, ended)) found.set(change.path, change);
  } catch (error) {
    gap = messageOf(error);
  }
  const isOwn = (path: string): boolean => journal.sessionFile !== undefined && path.startsWith(journal.sessionFile);
  const changes = [...found.values()].filter(({ path, before, after }) => !isOwn(path) && !sameState(before, after));
  if (!gap && changes.every(({ skipReason }) => skipReason)) return void deleteJournal(store, id);
  markMovedFiles(changes, journal.time);
  appendLine(store, id, { changes, gap });
  return { ...journal, changes, gap };
}

export async function settleAbandoned(scope: Scope): Promise<void> {
  for (const id of journalIds(scope.store, ".lock")) {
    const release = lockJournal(scope.store, id);
    if (!release) continue;
    await settle(scope, id);
    release();
  }
}

/** What commands added to the journal's edits. A change that someone else made gets a reason to skip it. */
async function* commandChanges(scope: Scope, journal: Journal, ended: number): AsyncGenerator<Change> {
  if (!journal.baseline || journal.spans.length === 0) return;
  const baseline = loadSnapshot(scope.store, journal.baseline);
  const [now] = await takeSnapshot(scope);
  const spans = journal.spans.map(([from, to = ended + 2 * HEARTBEAT_MS]): Span => [from, to]);
  const byOthers = changesByOthers(scope, journal.id, baseline.time);

  const sinceBaseline = new Map(compareSnapshots(scope.store, baseline, now).map((change) => [change.path, change]));
  const blame = (change: Change): string | undefined => {
    const other = byOthers.get(change.path);
    if (other && sameState(other.after, change.after)) return "changed by another pith";
    return missedCommands(change.path, spans, baseline.time) ? NOT_A_COMMAND : undefined;
  };

  for (const edit of journal.edits.values()) {
    const [change, whole] = [{ ...edit, after: capture(scope, edit.path) }, sinceBaseline.get(edit.path)];
    sinceBaseline.delete(edit.path);
    const untouchedSince = sameState(edit.after, change.after);
    if (!untouchedSince && !blame(change)) yield change;
    // An "edit" that changed nothing is a save of the user's, which the run only noticed.
    if (untouchedSince && whole && sameState(edit.before, edit.after)) yield { ...whole, skipReason: NOT_A_COMMAND };
  }
  for (const seen of sinceBaseline.values()) {
    const change = isIgnored(seen.after) ? { ...seen, after: capture(scope, seen.path) } : seen;
    yield { ...change, skipReason: blame(change) };
  }
}

/** Only what is known for certain: the edits and the restores of other piths. */
function changesByOthers({ store }: Scope, ownId: string, since: number): Map<string, Change> {
  const isRecent = (id: string): boolean => (statsOf(journalFile(store, id))?.mtimeMs ?? 0) >= since;
  const others = readJournals(
    store,
    journalIds(store).filter((id) => id !== ownId && isRecent(id)),
  );
  const changes = others.flatMap(({ kind, edits, changes }) =>
    kind === "run" ? [...edits.values()] : (changes ?? []),
  );
  return new Map(changes.filter(({ before, after }) => !sameState(before, after)).map((one) => [one.path, one]));
}

/** After `mv /tmp/data.csv .`, the new file is all that is left of one that undo cannot bring back. */
function markMovedFiles(changes: Change[], since: number): void {
  const ignoredVanished = changes.some(({ before, after }) => before.kind === "uncopied" && after.kind === "none");
  const copied = new Set(changes.map(({ before }) => before.kind === "file" && before.hash));
  const isOld = (time = 0): boolean => time > 0 && time < since - TICK_MS;
  for (const change of changes) {
    if (change.before.kind !== "none" || change.after.kind !== "file" || copied.has(change.after.hash)) continue;
    // Unpacking an archive gives old times too, but a new birth. Not every file system records births.
    const { mtimeMs, birthtimeMs } = statsOf(change.path) ?? {};
    if (isOld(mtimeMs) && (isOld(birthtimeMs) || ignoredVanished))
      change.skipReason ??= "moved here, and may be the only copy";
  }
}
