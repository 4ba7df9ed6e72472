// The one way to make a diff, for tool results, approvals and /diff.

import { type StructuredPatchHunk, structuredPatch } from "diff";
import { countNewlines } from "../../io/text.ts";

export interface ChangeDetails {
  /** Unified hunks, each under its `@@` line, with no file header. */
  diff: string;
  added: number;
  removed: number;
  firstChangedLine?: number;
}

const CONTEXT_LINES = 3;
/** Finding the shortest diff takes quadratic time. Past this many changed lines, a rougher one is made. */
const MAX_EDITS = 1000;
const MAX_STORED_CHARACTERS = 64 * 1024;

/** For a result, which is stored and drawn. An approval shows the whole diff. */
export function shortened(details: ChangeDetails): ChangeDetails {
  if (details.diff.length <= MAX_STORED_CHARACTERS) return details;
  const start = details.diff.slice(0, MAX_STORED_CHARACTERS).toWellFormed();
  return { ...details, diff: `${start}\n\\ The rest of the diff is left out` };
}

export function describeChange(before: string, after: string): ChangeDetails {
  const [start, tail] = unchangedEnds(before, after);
  const skipped = countNewlines(before.slice(0, start));
  const hunks = hunksOf(before.slice(start, before.length - tail), after.slice(start, after.length - tail));
  const count = (sign: string): number => hunks.flatMap(({ lines }) => lines.filter((line) => line[0] === sign)).length;
  const text = hunks.map(
    ({ oldStart, oldLines, newStart, newLines, lines }) =>
      `@@ -${oldStart + skipped},${oldLines} +${newLines && newStart + skipped},${newLines} @@\n${lines.join("\n")}`,
  );
  const [first] = hunks;
  const firstChangedLine = first && skipped + first.newStart + first.lines.findIndex((line) => line[0] !== " ");
  return { diff: text.join("\n"), added: count("+"), removed: count("-"), firstChangedLine };
}

function hunksOf(before: string, after: string): StructuredPatchHunk[] {
  if (before === after) return [];
  const options = { context: CONTEXT_LINES, maxEditLength: MAX_EDITS };
  const patch = before && structuredPatch("", "", before, after, "", "", options);
  if (patch) return patch.hunks;
  const [old, fresh] = [linesOf(before), linesOf(after)];
  // Where no line came or went, as after most uses of `replaceAll`, the lines that stayed are easy to tell.
  const lines =
    old.length === fresh.length
      ? old.flatMap((line, at) => (line === fresh[at] ? ` ${line}` : [`-${line}`, `+${fresh[at]}`]))
      : old.map((line) => `-${line}`).concat(fresh.map((line) => `+${line}`));
  return [{ oldStart: before ? 1 : 0, oldLines: old.length, newStart: 1, newLines: fresh.length, lines }];
}

function linesOf(text: string): string[] {
  return text ? text.replace(/\n$/, "").split("\n") : [];
}

/** How many characters both texts begin with, and how many of the rest they end with. */
export function sharedEnds(a: string, b: string): [head: number, tail: number] {
  const most = Math.min(a.length, b.length);
  let head = 0;
  let tail = 0;
  while (head < most && a[head] === b[head]) head++;
  while (tail < most - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return [head, tail];
}

/** The same in whole lines, less those needed as context. A small change to a large file then diffs quickly. */
function unchangedEnds(before: string, after: string): [head: number, tail: number] {
  let [start, tail] = sharedEnds(before, after);
  let end = before.length - tail;
  for (let line = 0; line <= CONTEXT_LINES; line++) {
    start = start > 1 ? before.lastIndexOf("\n", start - 2) + 1 : 0;
    end = before.indexOf("\n", end) + 1 || before.length;
  }
  return [start, before.length - end];
}
