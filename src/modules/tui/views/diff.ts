// A unified diff with line numbers, and the changed words marked in lines that were reworded.

import { type Change, diffWordsWithSpace } from "diff";
import { expandTabs, widthOf } from "../../../core.ts";
import { DIFF_STYLES, diffLineKind, dim, inverse, type Style } from "../../../shared/style.ts";
import { hang } from "../../../shared/terminal/layout.ts";
import { Highlighter } from "../../../shared/terminal/markdown/highlight.ts";
import { visibleText } from "../../../shared/text.ts";

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
/** Past this many changed words, the line was rewritten and marks would only be noise. */
const MAX_WORD_EDITS = 24;
/** A longer run of removed lines was replaced as a whole, so its lines do not pair up with the added ones. */
const MAX_PAIRED_LINES = 200;
/** The row between two hunks. */
export const GAP = "⋮";

export interface Row {
  /** A space, `+` or `-` within a hunk, and empty for everything else. */
  sign: string;
  number?: number;
  text: string;
  /** The columns from and to which words differ from the line that this one is paired with. */
  marks?: [number, number][];
}

export function isDiff(text: string): boolean {
  return /^@@ -\d+/m.test(text);
}

export function diffLines(diff: string, width: number): string[] {
  return drawRows(parseDiff(diff), width);
}

/** With a `language`, the new text has syntax colours, so a filled margin tells which lines changed. */
export function drawRows(rows: Row[], width: number, language?: string): string[] {
  const digits = String(rows.reduce((max, row) => Math.max(max, row.number ?? 0), 0)).length;
  let highlighter = new Highlighter(language ?? "");
  markWords(rows);
  return rows.flatMap(({ sign, number, text, marks = [] }) => {
    if (!sign) {
      // A comment or a string that one hunk leaves open says nothing about the next.
      highlighter = new Highlighter(language ?? "");
      return hang("", diffLineKind(text) === "heading" ? DIFF_STYLES.heading(text) : text, width);
    }
    const style: Style = DIFF_STYLES[diffLineKind(sign)];
    const coloured = language === undefined || sign === "-" ? style(text) : highlighter.next(text);
    const styled = marks.reduce((line, mark) => withMark(line, mark, style), coloured);
    const shownSign = language === undefined || sign === " " ? style(sign) : inverse(style(sign));
    return hang(`${dim(String(number).padStart(digits))} ${shownSign} `, styled, width);
  });
}

export function parseDiff(diff: string): Row[] {
  const rows: Row[] = [];
  let [oldLine, oldEnd, newLine, newEnd] = [0, 0, 0, 0];
  for (const line of expandTabs(visibleText(diff.replaceAll("\r\n", "\n").replace(/\n$/, ""))).split("\n")) {
    const hunk = HUNK.exec(line);
    const sign = line[0] ?? " ";
    if (hunk) {
      [oldLine, newLine] = [Number(hunk[1]), Number(hunk[3])];
      [oldEnd, newEnd] = [oldLine + Number(hunk[2] ?? 1), newLine + Number(hunk[4] ?? 1)];
      if (rows.at(-1)?.sign) rows.push({ sign: "", text: GAP });
      // A command to approve may only look like a diff, so no text is ever dropped.
      if (line !== hunk[0]) rows.push({ sign: "", text: line });
    } else if (" +-".includes(sign) && (oldLine < oldEnd || newLine < newEnd)) {
      rows.push({ sign, number: sign === "-" ? oldLine : newLine, text: line.slice(1) });
      if (sign !== "+") oldLine++;
      if (sign !== "-") newLine++;
    } else if (line !== "\\ No newline at end of file") rows.push({ sign: "", text: line });
  }
  return rows;
}

/** Pairs each run of removed lines with the run of added lines that follows it. */
function markWords(rows: Row[]): void {
  const signs = rows.map((row) => row.sign || " ").join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(-+)(\+*)/g)) {
    if (removed.length > MAX_PAIRED_LINES) continue;
    for (let pair = 0; pair < Math.min(removed.length, added.length); pair++) {
      const [before, after] = [rows[index + pair], rows[index + removed.length + pair]];
      if (before && after) markPair(before, after);
    }
  }
}

function markPair(before: Row, after: Row): void {
  const parts = diffWordsWithSpace(before.text, after.text, { maxEditLength: MAX_WORD_EDITS }) ?? [];
  const shared = parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.trim().length), 0);
  if (shared * 3 <= Math.min(before.text.trim().length, after.text.trim().length)) return;
  before.marks = changedColumns(parts.filter((part) => !part.added));
  after.marks = changedColumns(parts.filter((part) => !part.removed));
}

function changedColumns(parts: Change[]): [number, number][] {
  let end = 0;
  return parts.flatMap(({ value, added, removed }) => {
    end += widthOf(value);
    return added || removed ? [[end - widthOf(value), end]] : [];
  });
}

function withMark(line: string, [from, to]: [number, number], style: Style): string {
  const marked = inverse(style(Bun.stripANSI(Bun.sliceAnsi(line, from, to))));
  return Bun.sliceAnsi(line, 0, from) + marked + Bun.sliceAnsi(line, to);
}
