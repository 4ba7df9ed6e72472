// A unified diff with line numbers, and the changed words marked in lines that were reworded.

import { diffWordsWithSpace } from "diff";
import { DIFF_STYLES, diffLineKind, dim, inverse } from "../../../shared/style.ts";
import { hang } from "../../../shared/terminal/layout.ts";
import { visibleText } from "../../../shared/text.ts";

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
/** Past this many changed words, the line was rewritten and marks would only be noise. */
const MAX_WORD_EDITS = 24;

interface Row {
  /** A space, `+` or `-` within a hunk, and empty for everything else. */
  sign: string;
  number?: number;
  text: string;
}

export function isDiff(text: string): boolean {
  return /^@@ -\d+/m.test(text);
}

export function diffLines(diff: string, width: number): string[] {
  const rows = parse(visibleText(diff.replaceAll("\r\n", "\n").replace(/\n$/, "")));
  markWords(rows);
  const digits = String(rows.reduce((max, row) => Math.max(max, row.number ?? 0), 0)).length;
  return rows.flatMap(({ sign, number, text }) => {
    if (!sign) return hang("", text, width);
    const style = DIFF_STYLES[diffLineKind(sign)];
    return hang(`${dim(String(number).padStart(digits))} ${style(sign)} `, style(text), width);
  });
}

function parse(diff: string): Row[] {
  const rows: Row[] = [];
  let [oldLine, oldEnd, newLine, newEnd] = [0, 0, 0, 0];
  for (const line of diff.split("\n")) {
    const hunk = HUNK.exec(line);
    const sign = line[0] ?? " ";
    if (hunk) {
      [oldLine, newLine] = [Number(hunk[1]), Number(hunk[3])];
      [oldEnd, newEnd] = [oldLine + Number(hunk[2] ?? 1), newLine + Number(hunk[4] ?? 1)];
      if (rows.at(-1)?.sign) rows.push({ sign: "", text: dim("⋮") });
      // A command to approve may only look like a diff, so no text is ever dropped.
      if (line !== hunk[0]) rows.push({ sign: "", text: line });
    } else if (" +-".includes(sign) && (oldLine < oldEnd || newLine < newEnd)) {
      rows.push({ sign, number: sign === "-" ? oldLine : newLine, text: line.slice(1) });
      if (sign !== "+") oldLine++;
      if (sign !== "-") newLine++;
    } else if (line !== "\\ No newline at end of file") {
      rows.push({ sign: "", text: diffLineKind(line) === "heading" ? DIFF_STYLES.heading(line) : line });
    }
  }
  return rows;
}

/** Pairs each run of removed lines with the run of added lines that follows it. */
function markWords(rows: Row[]): void {
  const signs = rows.map((row) => row.sign || " ").join("");
  for (const { index, 1: removed = "", 2: added = "" } of signs.matchAll(/(-+)(\+*)/g)) {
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
  before.text = parts.map((part) => (part.added ? "" : part.removed ? inverse(part.value) : part.value)).join("");
  after.text = parts.map((part) => (part.removed ? "" : part.added ? inverse(part.value) : part.value)).join("");
}
