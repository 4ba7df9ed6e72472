// Finds the places that an edit means: exactly if it can, loosely if that is still unique. All text here has LF.
// A file may be 64 MB, so it is only ever searched, and never copied or split into lines.

import { diffWordsWithSpace } from "diff";
import { type Edit, type Match, matchAt, placesOf } from "../../core.ts";
import { nearestLines, wantedPlaces } from "./errors.ts";

/** Each plain character, then the typographic ones that look like it. */
const LOOKALIKES = ["'\u2018-\u201b", '"\u201c-\u201f', "-\u2010-\u2015\u2212", " \u00a0\u2002-\u200a\u202f\u3000"].map(
  (marks) => ({ plain: marks.charAt(0), any: new RegExp(`[${marks}]`, "g") }),
);
const BLANK = "[^\\S\\n]";
/** A longer pattern is slow to compile. */
const MAX_LOOSE_CHARACTERS = 30_000;

/** Throws an error that shows the nearest lines, or the several places. */
export function findMatch(text: string, edit: Edit): Match[] {
  const exact = wantedPlaces(text, placesOf(text, edit), edit);
  if (exact.length > 0) return exact.map((at) => matchWithIndent(text, at, edit));
  const loose = edit.oldText.length <= MAX_LOOSE_CHARACTERS ? matchLoosely(text, edit) : [];
  if (loose.length > 0) return loose;
  throw new Error(`oldText is not in the file.${nearestLines(text, edit.oldText)}`);
}

function matchLoosely(text: string, edit: Edit): Match[] {
  const { oldText, newText } = edit;
  const search = (pattern: string): number[] => {
    const starts = text.matchAll(new RegExp(pattern, "g")).map(({ index }) => index);
    return wantedPlaces(text, starts, edit);
  };
  const alike = search(patternFor(oldText)).map((at) => {
    const found = text.slice(at, at + oldText.length);
    return { ...matchWithIndent(text, at, { oldText: found, newText: respell(newText, found, edit) }), loose: true };
  });
  if (alike.length > 0 || !oldText.trim()) return alike;

  const oldLines = oldText.replace(/\n$/, "").split("\n");
  const linePattern = (line: string): string =>
    line.trim() && `${line.trim().split(/\s+/).map(patternFor).join(`${BLANK}+`)}${BLANK}*`;
  const lines = oldLines.map((line) => `${BLANK}*${linePattern(line)}`).join("\\n");
  const matches = search(`(?<![^\\n])${lines}(?![^\\n])`).map((start) => matchLines(text, start, oldLines, edit));
  return matches.every((match) => match !== undefined) ? matches : [];
}

/** "    b()" is also found in a line that is indented by eight. The new lines then need the four that it lacks. */
function matchWithIndent(text: string, at: number, edit: Edit): Match {
  const { oldText, newText } = edit;
  const changesLines = /^[ \t]+\S.*\n?$/.test(oldText) && (oldText + newText).includes("\n");
  const lacking = changesLines ? text.slice(text.lastIndexOf("\n", at) + 1, at) : "";
  if (!lacking || lacking.trim()) return matchAt(at, edit, false);
  const indented = newText.replace(/^(?=.*\S)/gm, lacking);
  return matchAt(at - lacking.length, { oldText: lacking + oldText, newText: indented }, true);
}

/** For whole lines that match whatever their blanks. It indents the new lines as the file indents the old. */
function matchLines(text: string, start: number, oldLines: string[], edit: Edit): Match | undefined {
  const { oldText, newText } = edit;
  const found = text.slice(start).split("\n", oldLines.length);
  const fit = lineFitter(oldLines, found);
  if (!fit) return undefined;
  const end = Math.min(start + found.join("\n").length + (oldText.endsWith("\n") ? 1 : 0), text.length);
  const replacement = respell(newText.split("\n").map(fit).join("\n"), text.slice(start, end), edit);
  const lacksNewline = oldText.endsWith("\n") && text[end - 1] !== "\n";
  return { start, end, replacement: lacksNewline ? replacement.replace(/\n$/, "") : replacement, loose: true };
}

/** Wherever `fresh` keeps a quote, dash or space of the text that was `found`, it gets the file's spelling of it. */
function respell(fresh: string, found: string, { oldText, newText }: Edit): string {
  const isRemovedOnPurpose = (mark: string): boolean => oldText.includes(mark) && !newText.includes(mark);
  let [inFound, result] = [0, ""];
  for (const { value, added, removed } of diffWordsWithSpace(plainMarks(found), plainMarks(fresh))) {
    for (let index = 0; index < value.length && !removed; index++) {
      const [own, sent] = [found.charAt(inFound + index), fresh.charAt(result.length)];
      result += added || own === sent || isRemovedOnPurpose(own) ? sent : own;
    }
    if (!added) inFound += value.length;
  }
  return result;
}

/** Undefined when the old text is nested differently from the file, which no fitting could make up for. */
function lineFitter(oldLines: string[], found: string[]): ((newLine: string) => string) | undefined {
  const indents = new Map<string, string>();
  const originals = new Map<string, string>();
  for (const [index, line] of oldLines.entries()) {
    const original = found[index] ?? "";
    if (!line.trim()) continue;
    if (indents.getOrInsert(indentOf(line), indentOf(original)) !== indentOf(original)) return undefined;
    originals.set(line, original);
  }
  const known = [...indents].sort(([a], [b]) => a.length - b.length);
  return (line) => originals.get(line) ?? (line.trim() ? fitIndent(indentOf(line), known) + line.trimStart() : "");
}

/** `known` pairs the model's indents with the file's, shallowest first. */
function fitIndent(indent: string, known: [string, string][]): string {
  const [sent = "", actual = ""] = known.findLast(([shallower]) => shallower.length <= indent.length) ?? known[0] ?? [];
  const [firstSent = "", firstActual = ""] = (known.length > 1 && known[0]) || [];
  const [lastSent = "", lastActual = ""] = known.at(-1) ?? [];
  // One level is, say, four spaces to the model and one tab to the file.
  const onlyShifted = known.length === 1 && (!sent || !actual || sent[0] === actual[0]);
  const scale = onlyShifted ? 1 : (lastActual.length - firstActual.length) / (lastSent.length - firstSent.length) || 1;
  const width = Math.max(0, actual.length + Math.round((indent.length - sent.length) * scale));
  return actual.slice(0, width).padEnd(width, lastActual.at(-1) ?? indent.at(-1));
}

/** Matches the text with any spelling of its quotes, dashes and spaces. */
function patternFor(text: string): string {
  const one = (character: string): string =>
    LOOKALIKES.find(({ plain }) => plain === character)?.any.source ?? RegExp.escape(character);
  return [...plainMarks(text)].map(one).join("");
}

/** Replaces typographic quotes, dashes and spaces. Each is one character, so positions in the text do not move. */
function plainMarks(text: string): string {
  return LOOKALIKES.reduce((result, { plain, any }) => result.replace(any, plain), text);
}

function indentOf(line: string): string {
  return line.slice(0, line.length - line.trimStart().length);
}
