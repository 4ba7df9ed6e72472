// A folder's history is one line of journals. Undo, redo and a move in the session tree all reverse some of them,
// and each is a journal in turn, so it can be reversed too.

import { existsSync } from "node:fs";
import { type Change, sameState } from "./file-state.ts";
import { type Journal, type Origin, readJournals } from "./journal.ts";
import { partAfter } from "./midway.ts";
import type { Scope } from "./scope.ts";
import { settleAbandoned } from "./settle.ts";

export interface Reversal extends Origin {
  /** Oldest first. */
  journals: Journal[];
}

/** The finished journals, oldest first. */
export async function load(scope: Scope): Promise<Journal[]> {
  if (!existsSync(scope.store.path)) return [];
  await scope.store.locked(() => settleAbandoned(scope));
  return readJournals(scope.store).filter(({ changes }) => changes);
}

/** What the next undo or redo reverses. */
export function next(kind: "undo" | "redo", history: Journal[], session?: string): Reversal | undefined {
  const [journal] = inEffect(kind === "undo" ? "run" : "undo", history, session);
  return journal && { kind, session: journal.session, label: journal.label, journals: [journal] };
}

/** Reverses all that `history` did to files after `time`, on whichever branch. */
export function returnTo(history: Journal[], session: string, time: number): Reversal {
  const journals = history.flatMap((journal) => partAfter(journal, time) ?? []);
  return { kind: "undo", session, label: "the changes after that point", journals };
}

/** The changes of several journals as one. A file that someone else changed between two of them is skipped. */
export function netChanges(journals: Journal[]): Change[] {
  const net = new Map<string, Change>();
  const all = journals.flatMap(({ changes }) => changes ?? []);
  for (const change of all) {
    const earlier = net.get(change.path);
    const broken = earlier && !sameState(earlier.after, change.before) ? "changed between the runs" : undefined;
    const skipReason = earlier?.skipReason ?? change.skipReason ?? broken;
    net.set(change.path, { ...change, before: (earlier ?? change).before, skipReason });
  }
  return [...net.values()].filter(({ before, after }) => !sameState(before, after)).sort(byPath);
}

/**
 * The journals that switch between done and undone when `journals` are reversed. Reversing an undo switches that undo,
 * and also the run that it had taken back. A journal that would switch twice stays as it is.
 */
export function togglesOf(journals: Journal[]): string[] {
  return [...oddOnes(journals.flatMap(({ id, toggles = [] }) => [id, ...toggles]))];
}

/** The journals that are not undone, newest first. They are those of `session`, or the project's if it has had no run. */
export function inEffect(kind: Origin["kind"], history: Journal[], session?: string): Journal[] {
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

/** A folder comes before what is in it. */
function byPath(a: Change, b: Change): number {
  return a.path < b.path ? -1 : 1;
}
