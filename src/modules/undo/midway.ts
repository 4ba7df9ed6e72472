// The part of a run that came after a point inside it. Files were seen at the run's two ends and around each edit,
// so a file's state at the point is known unless commands ran both between the last look and the point, and after it.

import { type Change, sameState } from "./file-state.ts";
import type { Journal, SeenState } from "./journal.ts";

/** Undefined when nothing happened after `time`. */
export function partAfter(journal: Journal, time: number): Journal | undefined {
  const { spans, seenStates, edits, changes = [] } = journal;
  if (journal.time >= time) return journal;
  const moments = [...spans.flatMap(([from, to = Infinity]) => [from, to]), ...seenStates.map(({ at }) => at)];
  if (moments.every((at) => at <= time)) return undefined;
  if (moments.every((at) => at >= time)) return journal;

  // An edit that the run itself took back is no change of the whole, but is one of a part.
  const takenBack = [...edits.values()].map((edit) => ({ ...edit, after: edit.before }));
  const touched = new Map([...takenBack, ...changes].map((change) => [change.path, change]));
  const looks = Map.groupBy(seenStates, ({ path }) => path);
  const rest = [...touched.values()].map((change) => changeAfter(journal, change, looks.get(change.path) ?? [], time));
  // Under another id, reversing the part leaves the run standing.
  return { ...journal, id: `${journal.id}@${time}`, changes: rest };
}

function changeAfter({ spans }: Journal, change: Change, looks: SeenState[], time: number): Change {
  const last = looks.findLast(({ at }) => at <= time) ?? { state: change.before, at: 0 };
  const next = looks.find(({ at }) => at > time) ?? { state: change.after, at: Infinity };
  const ranBefore = spans.some(([from, to = Infinity]) => from < time && to > last.at);
  const ranAfter = spans.some(([from, to = Infinity]) => from < next.at && to > time);
  if (sameState(last.state, next.state) || (ranAfter && !ranBefore)) return { ...change, before: last.state };
  if (ranBefore && !ranAfter) return { ...change, before: next.state };
  return { ...change, skipReason: change.skipReason ?? "not seen at that point" };
}
