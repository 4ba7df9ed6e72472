// Finds the one place that an edit means: exactly if it can, loosely if that is still unique. All text here has LF.

import { countNewlines, type Edit, excerpt, type Match, matchAt, onlyPlace, placesOf } from "../../core.ts";

const LOOKALIKES: [RegExp, string][] = [
  [/[\u2018-\u201b]/g, "'"],
  [/[\u201c-\u201f]/g, '"'],
  [/[\u2010-\u2015\u2212]/g, "-"],
  [/[\u00a0\u2002-\u200a\u202f\u3000]/g, " "],
];

/** Throws an error that shows the nearest lines, or the several places. */
export function findMatch(text: string, edit: Edit): Match {
  const exact = onlyPlace(text, placesOf(text, edit.oldText));
  if (exact !== undefined) return matchAt(exact, edit, false);
  const alike = onlyPlace(text, placesOf(plainMarks(text), plainMarks(edit.oldText)));
  if (alike !== undefined) return matchAt(alike, edit, true);
  const byLines = matchLines(text, edit);
  if (byLines) return byLines;
  throw new Error(`oldText is not in the file.${nearestLines(text, edit.oldText)}`);
}

/** Matches whole lines whatever their blanks, and indents the new lines as the file indents the old. */
function matchLines(text: string, { oldText, newText }: Edit): Match | undefined {
  if (!oldText.trim()) return undefined;
  const lines = text.split("\n");
  const oldLines = oldText.replace(/\n$/, "").split("\n");
  const outline = `\n${lines.map(normalized).join("\n")}\n`;
  const startOfLine = (line: number): number => lines.slice(0, line).reduce((sum, { length }) => sum + length + 1, 0);
  const places = placesOf(outline, `\n${oldLines.map(normalized).join("\n")}\n`);
  const firstLines = places.map((place) => countNewlines(outline.slice(0, place)));
  const start = onlyPlace(text, firstLines.map(startOfLine));
  if (start === undefined) return undefined;
  const found = lines.slice(firstLines[0]).slice(0, oldLines.length);
  const fit = lineFitter(oldLines, found);
  if (!fit) return undefined;
  const end = Math.min(start + found.join("\n").length + (oldText.endsWith("\n") ? 1 : 0), text.length);
  const replacement = newText.split("\n").map(fit).join("\n");
  const lacksNewline = oldText.endsWith("\n") && text[end - 1] !== "\n";
  return { start, end, replacement: lacksNewline ? replacement.replace(/\n$/, "") : replacement, loose: true };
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

/** Each word of the old text votes for the places where it would fit; a rare word counts for more. */
function nearestLines(text: string, oldText: string): string {
  const wordsOf = (line: string): Set<string> => new Set(line.match(/[\p{L}\p{N}_]+/gu));
  const oldLines = oldText.split("\n").slice(0, 20);
  const lines = text.split("\n");
  const linesWith = new Map([...wordsOf(oldLines.join("\n"))].map((word): [string, number[]] => [word, []]));
  for (const [number, line] of lines.entries()) for (const word of wordsOf(line)) linesWith.get(word)?.push(number);
  const votes = new Float32Array(lines.length);
  for (const [offset, line] of oldLines.entries()) {
    for (const word of wordsOf(line)) {
      const numbers = linesWith.get(word) ?? [];
      for (const number of numbers) votes[number - offset] = (votes[number - offset] ?? 0) + 1 / numbers.length;
    }
  }
  const best = votes.reduce((a, b) => Math.max(a, b), 0);
  if (best === 0) return " Read the file again.";
  return ` The nearest lines are:\n${excerpt(lines, votes.indexOf(best) - 1, oldLines.length + 2)}`;
}

/** Replaces typographic quotes, dashes and spaces. Each is one character, so positions in the text do not move. */
function plainMarks(text: string): string {
  return LOOKALIKES.reduce((plain, [marks, ascii]) => plain.replace(marks, ascii), text);
}

function normalized(line: string): string {
  return plainMarks(line)
    .trim()
    .replace(/[ \t]+/g, " ");
}

function indentOf(line: string): string {
  return line.slice(0, line.length - line.trimStart().length);
}
