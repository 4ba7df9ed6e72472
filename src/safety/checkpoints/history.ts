// A folder's history is one line of journals. Undo, redo and a move in the session tree all reverse some of them,
// and each is a journal in turn, so it can be reversed too.

import { existsSync } from "node:fs";
import { type Change, sameState } from "./file-state.ts";
import { type Journal, type Origin, readJournals } from "./journal.ts";
import { partAfter } from "./midway.ts";
import type { Project } from "./project.ts";
import { settleAbandoned } from "./settle.ts";

export interface Reversal extends Origin {
  /** Oldest first. */
  journals: Journal[];
}

/** The finished journals, oldest first. */
export async function load(project: Project): Promise<Journal[]> {
  if (!existsSync(project.store.path)) return [];
  await project.store.locked(() => settleAbandoned(project));
  return readJournals(project.store).filter(({ changes }) => changes);
}

/** What the next undo or redo reverses. */
export function next(kind: "undo" | "redo", history: Journal[], session?: string): Reversal | undefined {
  const [journal] = standing(kind === "undo" ? "run" : "undo", history, session);
  return journal && { kind, session: journal.session, label: journal.label, journals: [journal] };
}

/** Reverses all that `history` did to files after `time`, on whichever branch. */
export function returnTo(history: Journal[], session: string, time: number): Reversal {
  const journals = history.flatMap((journal) => partAfter(journal, time) ?? []);
  return { kind: "undo", session, label: "the changes after that point", journals };
}

/** The changes of several journals as one. Where someone else changed a file between two of them, that is a doubt. */
export function netChanges(journals: Journal[]): Change[] {
  const net = new Map<string, Change>();
  const all = journals.flatMap(({ changes }) => changes ?? []);
  for (const change of all) {
    const earlier = net.get(change.path);
    const broken = earlier && !sameState(earlier.after, change.before) ? "changed between the runs" : undefined;
    const doubt = earlier?.doubt ?? change.doubt ?? broken;
    net.set(change.path, { ...change, before: (earlier ?? change).before, doubt });
  }
  return [...net.values()].filter(({ before, after }) => !sameState(before, after)).sort(byPath);
}

/** To reverse a restore is to toggle it, and again all that it toggled. */
export function togglesOf(journals: Journal[]): string[] {
  return [...oddOnes(journals.flatMap(({ id, toggles = [] }) => [id, ...toggles]))];
}

/** Those that are not reversed, newest first: those of `session`, or the whole project's if it has had no run. */
export function standing(kind: Origin["kind"], history: Journal[], session?: string): Journal[] {
  const undone = oddOnes(history.flatMap(({ toggles }) => toggles ?? []));
  const hasRuns = history.some((journal) => journal.session === session && journal.kind === "run");
  const scope = hasRuns ? history.filter((journal) => journal.session === session) : history;
  return scope.filter((journal) => journal.kind === kind && !undone.has(journal.id)).reverse();
}

function oddOnes(ids: string[]): Set<string> {
  const odd = new Set<string>();
  for (const id of ids) if (!odd.delete(id)) odd.add(id);
  return odd;
}

/** A folder comes before what is in it. */
function byPath(a: Change, b: Change): number {
  return a.path < b.path ? -1 : 1;
}
