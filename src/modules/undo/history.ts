// A folder's history is one list of journals. Undo, redo and a move in the session tree each reverse some journals and
// add a new one. Journals never change afterwards, so whether one is undone is counted from the later journals' `toggles`:
// a journal that is named there an odd number of times is undone.

import { existsSync } from "node:fs";
import { finishAbandonedJournals } from "./attribution.ts";
import { type Change, isRealChange, sameState } from "./file-state.ts";
import { type Journal, type JournalHeader, readJournals } from "./journal.ts";
import type { Scope } from "./scope.ts";

export interface Reversal extends JournalHeader {
  /** Oldest first. */
  journals: Journal[];
}

/** The finished journals, oldest first. */
export async function load(scope: Scope): Promise<Journal[]> {
  if (!existsSync(scope.store.path)) return [];
  await scope.store.locked(() => finishAbandonedJournals(scope));
  return readJournals(scope.store).filter(({ changes }) => changes);
}

/** What the next undo or redo reverses. */
export function next(kind: "undo" | "redo", history: Journal[], session?: string): Reversal | undefined {
  const [journal] = inEffect(kind === "undo" ? "run" : "undo", history, session);
  return journal && { kind, session: journal.session, label: journal.label, journals: [journal] };
}

/** The reversal of every change in `history` after `time`, on whichever branch of the session tree. */
export function returnTo(history: Journal[], session: string, time: number): Reversal {
  const journals = history.flatMap((journal) => partAfter(journal, time) ?? []);
  return { kind: "undo", session, label: "the changes after that point", journals };
}

/** The changes of several journals as one list, in which a folder comes before its content. */
export function netChanges(journals: Journal[]): Change[] {
  const net = new Map<string, Change>();
  for (const change of journals.flatMap(({ changes }) => changes ?? [])) {
    const earlier = net.get(change.path);
    const broken = earlier && !sameState(earlier.after, change.before) ? "changed between the runs" : undefined;
    const skipReason = earlier?.skipReason ?? change.skipReason ?? broken;
    net.set(change.path, { ...change, before: (earlier ?? change).before, skipReason });
  }
  return [...net.values()].filter(isRealChange).sort((a, b) => (a.path < b.path ? -1 : 1));
}

/**
 * The `toggles` of a restore that reverses `journals`. Reversing a run marks that run as undone. Reversing an undo marks
 * the undo as undone, and puts its run back in effect. A journal that would switch twice is left out.
 */
export function togglesOf(journals: Journal[]): string[] {
  return [...oddOnes(journals.flatMap(({ id, toggles = [] }) => [id, ...toggles]))];
}

/** The journals of `session` that are not undone, newest first. A session without a run gets those of all sessions. */
export function inEffect(kind: Journal["kind"], history: Journal[], session?: string): Journal[] {
  const undone = oddOnes(history.flatMap(({ toggles }) => toggles ?? []));
  const hasRuns = history.some((journal) => journal.session === session && journal.kind === "run");
  const candidates = hasRuns ? history.filter((journal) => journal.session === session) : history;
  return candidates.filter((journal) => journal.kind === kind && !undone.has(journal.id)).reverse();
}

/** The ids that occur an odd number of times. */
function oddOnes(ids: string[]): Set<string> {
  const odd = new Set<string>();
  for (const id of ids) if (!odd.delete(id)) odd.add(id);
  return odd;
}

/** The part of a journal that came after `time`, which may lie in the middle of a run. Undefined if there is none. */
function partAfter(journal: Journal, time: number): Journal | undefined {
  const { spans, seenStates, edits, changes = [] } = journal;
  if (journal.time >= time) return journal;
  const moments = [...spans.flatMap(([from, to = Infinity]) => [from, to]), ...seenStates.map(({ at }) => at)];
  if (moments.every((at) => at <= time)) return undefined;
  if (moments.every((at) => at >= time)) return journal;

  // A file that the run edited and then put back is not in `changes`, but may have been different at `time`.
  const putBack = [...edits.values()].map((edit) => ({ ...edit, after: edit.before }));
  const touched = new Map([...putBack, ...changes].map((change) => [change.path, change]));
  const seenByPath = Map.groupBy(seenStates, ({ path }) => path);

  /** A file was seen at the run's ends and around each edit. In between, only a command can have changed the file. */
  function changeAfter(change: Change): Change {
    const seen = seenByPath.get(change.path);
    const last = seen?.findLast(({ at }) => at <= time) ?? { state: change.before, at: 0 };
    const next = seen?.find(({ at }) => at > time) ?? { state: change.after, at: Infinity };
    const ranBefore = spans.some(([from, to = Infinity]) => from < time && to > last.at);
    const ranAfter = spans.some(([from, to = Infinity]) => from < next.at && to > time);
    if (sameState(last.state, next.state) || (ranAfter && !ranBefore)) return { ...change, before: last.state };
    if (ranBefore && !ranAfter) return { ...change, before: next.state };
    return { ...change, skipReason: change.skipReason ?? "not seen at that point" };
  }
  // The part has an id of its own, so that reversing it does not mark the whole run as undone.
  return { ...journal, id: `${journal.id}@${time}`, changes: [...touched.values()].map(changeAfter) };
}
