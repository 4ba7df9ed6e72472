// Ends the journal of a run whose pith was killed, however much later.
//
// The old states are all there, but the last steps were never closed, and the user may have worked on since. This is the
// one place where undo must go by the clock. While steps are open, pith touches the journal often, so the journal's
// time is when pith died. A file that changed later than that is the user's.

import { existsSync, rmSync } from "node:fs";
import { messageOf } from "../../core.ts";
import { Coverage } from "./coverage.ts";
import { directStats, statsAt } from "./disk.ts";
import { idOf, stateSince } from "./file-state.ts";
import { headsOf } from "./git/folders.ts";
import { changesOf, isWorthUndoing } from "./history.ts";
import { type Journal, JournalFile, type Line, movedPath, readJournals, type Step } from "./journal.ts";
import type { Scope } from "./scope.ts";
import { changesSince, readSnapshot } from "./snapshot.ts";

export const HEARTBEAT_MS = 30;
/** Commands take a moment to end after pith. */
const AFTER_DEATH_MS = 200;

/** The restores, and the runs that have ended and changed something. Oldest first. */
export async function loadHistory(scope: Scope): Promise<Journal[]> {
  if (!existsSync(scope.store.path)) return [];
  await scope.store.locked(() => recoverKilledRuns(scope));
  return readJournals(scope.store, scope.root).filter(
    ({ kind, hasEnded, gap, steps }) => kind !== "run" || (hasEnded && (gap || isWorthUndoing(changesOf(steps)))),
  );
}

/** The caller holds the store's lock. */
export async function recoverKilledRuns(scope: Scope): Promise<void> {
  for (const file of JournalFile.list(scope.store, ".lock")) {
    const unlock = file.tryLock();
    if (!unlock) continue;
    const journal = file.read(scope.root);
    if (journal) file.append(await missingLines(scope, file, journal));
    rmSync(file.snapshotPath, { force: true });
    file.close();
    unlock();
  }
}

async function missingLines(scope: Scope, file: JournalFile, journal: Journal): Promise<Line[]> {
  const diedAt = statsAt(file.path)?.mtimeMs ?? 0;
  const look = directStats();
  const isLater = (path: string): boolean => (look(path)?.ctimeMs ?? 0) > diedAt + AFTER_DEATH_MS;
  const open = journal.steps.filter(({ after }) => !after);
  const closed = open.map(({ path, before }) => ({ path, after: stateSince(before, path, look(path)) }));
  const openPaths = new Set(open.map(({ path }) => path));
  const ending: Line = { hasEnded: true, isComparing: false };
  const compared = await comparedSteps(scope, file, journal, diedAt).catch((error) => {
    ending.gap = messageOf(error);
    return [];
  });
  const steps = [...closed, ...compared.filter(({ path }) => !openPaths.has(path))].map((step) => {
    // A folder's time moves with its content, and removing a folder never loses a file.
    const isUsers = step.after?.kind !== "folder" && isLater(step.path);
    return { ...step, isUnattributed: true, skipReason: isUsers ? "changed after pith was killed" : undefined };
  });
  const heads = Object.entries(
    journal.hasEnded ? {} : await headsOf(scope, changesOf([...journal.steps, ...compared])),
  );
  ending.heads = Object.fromEntries(heads.filter(([folder]) => !isLater(`${folder}/HEAD`)));
  // This comes last, because dropping a link moves a file's time.
  for (const { after } of steps) scope.store.release(idOf(after));
  return [{ root: scope.root }, ...steps.map((step) => ({ step })), ending];
}

async function comparedSteps(scope: Scope, file: JournalFile, journal: Journal, at: number): Promise<Step[]> {
  if (!journal.isComparing) return [];
  const stored = readSnapshot(file.snapshotPath);
  if (!stored) throw new Error("its snapshot is damaged");
  const moved = (path: string): string => movedPath(path, journal.root, scope.root);
  const snapshot = {
    folders: stored.folders.map(moved),
    gitFolders: stored.gitFolders.map(moved),
    closed: stored.closed.map(moved),
    entries: new Map(stored.entries.entries().map(([path, entry]) => [moved(path), entry])),
  };
  const coverage = new Coverage(scope, journal.sessionFile);
  coverage.add(snapshot.folders);
  return (await changesSince(scope, coverage, snapshot)).map((change) => ({ ...change, at }));
}
