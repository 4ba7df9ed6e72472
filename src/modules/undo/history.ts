// A project's history is one list of journals. Undo, redo and a move in the session tree each reverse some journals and
// add a new one. Whether a journal is undone is counted from the later journals' `toggles`: a journal that is named
// there an odd number of times is undone.

import { type Change, isRealChange, sameState } from "./file-state.ts";
import { GitFolders } from "./git/folders.ts";
import { ANY_SESSION, type Journal, type JournalHeader, type Step, VERSION } from "./journal.ts";

export const BETWEEN_RUNS = "changed between the runs";
export const MOVED_HERE = "moved here, and may be the only copy";

export interface Reversal extends JournalHeader {
  /** Oldest first. */
  journals: Journal[];
  /** What was checked out when they ended. */
  heads?: Journal["heads"];
  /** A part of these journals has been reversed already. */
  isRetry?: boolean;
  /** The restore that was cut off, which this one finishes. */
  unfinished?: Journal;
}

/** What the next undo or redo reverses. With `force`, that is first what the last one left alone. */
export function next(kind: "undo" | "redo", history: Journal[], session?: string, force = false): Reversal | undefined {
  const last = history.at(-1);
  const reversed = history.filter(({ id }) => last?.reverses?.includes(id));
  if (last && last.kind !== "run" && !last.hasEnded) {
    if (last.kind !== kind) throw new Error(`The last ${last.kind} was cut off. Run ${last.kind} again to finish it.`);
    return { ...last, journals: reversed, isRetry: true, unfinished: last };
  }
  if (force && last?.kind === kind && last.hasLeftovers && reversed.length > 0)
    return { ...last, journals: reversed, isRetry: true, toggles: [], prompt: undefined };
  const [journal] = inEffect(kind === "undo" ? "run" : "undo", history, session);
  if (journal && journal.version !== VERSION) throw new Error(`The last run cannot be undone: ${journal.gap}.`);
  return journal && { ...journal, kind, journals: [journal], toggles: togglesOf([journal]) };
}

/** The reversal of every change in `history` from `time` on, on whichever branch of the session tree. */
export function returnTo(history: Journal[], session: string, time: number): Reversal {
  const isLater = ({ at }: Step): boolean => at >= time;
  const later = history.filter((journal) => journal.time >= time || journal.steps.some(isLater));
  const journals = later.map((journal) => ({ ...journal, steps: journal.steps.filter(isLater) }));
  // A run of which only the end is reversed stays in effect.
  const toggles = togglesOf(later.filter(({ steps }) => steps.every(isLater)));
  const heads = Object.assign({}, ...later.map((journal) => journal.heads));
  return { kind: "undo", session, label: "the changes after that point", journals, toggles, heads };
}

/**
 * One change for each path of a journal. If someone else changed a path between two steps, the way back ends at their
 * version: undo must keep their work.
 */
export function changesOf(steps: Step[]): Change[] {
  const net = new Map<string, Change>();
  for (const { path, before, after, isUnattributed, skipReason } of steps) {
    if (!after || sameState(before, after)) continue;
    const earlier = net.get(path);
    const step = { path, before, after, isUnattributed, skipReason };
    net.set(path, earlier && sameState(earlier.after, before) ? joined(earlier, step) : step);
  }
  return [...net.values()].filter(isRealChange);
}

/** The changes of several journals as one list, in which a folder comes before its content. */
export function netChanges(journals: Journal[]): Change[] {
  const net = new Map<string, Change>();
  for (const change of journals.flatMap(({ steps }) => changesOf(steps))) {
    const earlier = net.get(change.path);
    if (earlier && !sameState(earlier.after, change.before)) change.skipReason ??= BETWEEN_RUNS;
    net.set(change.path, earlier ? joined(earlier, change) : change);
  }
  return [...net.values()].filter(isRealChange).sort(byPath);
}

export function byPath(a: { path: string }, b: { path: string }): number {
  return a.path < b.path ? -1 : 1;
}

/** A run that only looked, or only filled a build folder, must not hide the last one that changed something. */
export function isWorthUndoing(changes: Change[]): boolean {
  const git = new GitFolders(changes);
  return changes.some((change) => !change.skipReason && !git.isNote(change.path) && !git.isNewObject(change));
}

/** The journals of `session` that are not undone, newest first. A session without a run gets those of all sessions. */
export function inEffect(kind: Journal["kind"], history: Journal[], session?: string): Journal[] {
  const ended = history.filter(({ hasEnded }) => hasEnded);
  const undone = oddOnes(ended.flatMap(({ toggles }) => toggles ?? []));
  const hasRuns = ended.some((journal) => journal.session === session && journal.kind === "run");
  const candidates = hasRuns ? ended.filter((journal) => [session, ANY_SESSION].includes(journal.session)) : ended;
  return candidates.filter((journal) => journal.kind === kind && !undone.has(journal.id)).reverse();
}

function joined(earlier: Change, later: Change): Change {
  // A file that was moved here stays, but what was done to it afterwards can be taken back.
  if (earlier.skipReason === MOVED_HERE && later.after.kind === "file") return later;
  const isUnattributed = earlier.isUnattributed ?? later.isUnattributed;
  return { ...later, before: earlier.before, isUnattributed, skipReason: earlier.skipReason ?? later.skipReason };
}

/** Reversing a run marks that run as undone. Reversing an undo marks the undo as undone, and puts its run back in effect. */
function togglesOf(journals: Journal[]): string[] {
  return [...oddOnes(journals.flatMap(({ id, hasEnded, toggles = [] }) => (hasEnded ? [id, ...toggles] : [])))];
}

/** The ids that occur an odd number of times. */
function oddOnes(ids: string[]): Set<string> {
  const odd = new Set<string>();
  for (const id of ids) if (!odd.delete(id)) odd.add(id);
  return odd;
}
