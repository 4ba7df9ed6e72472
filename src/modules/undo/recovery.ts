// Ends the journal of a run whose pith was killed, however much later.
//
// The old states are all there, but the last steps were never closed, and the user may have worked on since. This is the
// one place where undo must go by the clock. While steps are open, pith touches the journal often, so the journal's
// time is when pith died. A file that changed later than that is the user's.

import { existsSync, rmSync } from "node:fs";
import { messageOf } from "../../core.ts";
import { Coverage } from "./coverage.ts";
import { directStats, isOlderThan, namesIn, statsAt } from "./disk.ts";
import { idOf, NONE, stateOf, stateSince } from "./file-state.ts";
import { headsOf } from "./git/folders.ts";
import { changesOf, isWorthUndoing, MOVED_HERE } from "./history.ts";
import { type Journal, JournalFile, type Line, movedPath, readJournals, type Step, VERSION } from "./journal.ts";
import type { Scope } from "./scope.ts";
import { changesSince, inodesIn, readSnapshot } from "./snapshot.ts";

export const HEARTBEAT_MS = 30;
/** For so long, a command may make files in a new folder without a line in the journal (recorder.ts). */
export const NEW_FOLDER_MS = 100;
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
    if (journal?.version === VERSION) file.append(await missingLines(scope, file, journal));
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
  const found = new Map([...unwrittenSteps(journal), ...compared].map((step) => [step.path, step]));
  const steps = [...closed, ...found.values().filter(({ path }) => !openPaths.has(path))].map(
    (step: NonNullable<Line["step"]>) => {
      // A folder's time moves with its content, and removing a folder never loses a file.
      const isUsers = step.after?.kind !== "folder" && isLater(step.path);
      return { ...step, isUnattributed: true, skipReason: isUsers ? "changed after pith was killed" : step.skipReason };
    },
  );
  // The open steps count too. They may be all that tells of a repository which the kill left half made.
  const changes = [...journal.steps, ...compared].map((step) => ({ ...step, after: step.after ?? NONE }));
  const heads = Object.entries(journal.hasEnded ? {} : await headsOf(scope, changes));
  ending.heads = Object.fromEntries(heads.filter(([folder]) => !isLater(`${folder}/HEAD`)));
  // This comes last, because dropping a link moves a file's time.
  for (const { after } of steps) scope.store.release(idOf(after));
  return [{ root: scope.root }, ...steps.map((step) => ({ step })), ending];
}

/** The files that appeared in a folder just after the run made it. */
function unwrittenSteps({ steps }: Journal): Step[] {
  const look = directStats();
  const known = new Set(steps.map(({ path }) => path));
  const newPaths = steps.filter(({ before, after }) => before.kind === "none" && !after);
  return newPaths.flatMap(({ path: folder, at }) =>
    (namesIn(folder) ?? []).flatMap((name) => {
      const path = `${folder}/${name}`;
      const stats = known.has(path) ? undefined : look(path);
      if (!stats?.isFile() || isOlderThan(at, stats) || stats.birthtimeMs > at + 2 * NEW_FOLDER_MS) return [];
      return { path, before: NONE, after: stateOf(path, stats), at };
    }),
  );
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
  const inodes = inodesIn(snapshot);
  return (await changesSince(scope, coverage, snapshot)).map((change) => {
    // The files in a folder that was moved here keep their times, so they do not look later than the kill.
    const stats = change.before.kind === "none" ? statsAt(change.path) : undefined;
    const isFromOutside = stats?.isFile() && isOlderThan(journal.time, stats) && !inodes.has(stats.ino);
    return { ...change, at, skipReason: isFromOutside ? MOVED_HERE : undefined };
  });
}
