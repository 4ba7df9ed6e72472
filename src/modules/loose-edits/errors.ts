// Shows the model where to look when an edit fits no place, or several.

import { countNewlines, type Edit, severalPlaces } from "../../core.ts";

const SHOWN_PLACES = 5;
const SHORT_FILE = 1000;
const MAX_LINES = 20;
const MAX_WORDS = 40;
/** A word that is more common than this says little about a place. */
const MAX_HITS = 500;

/** Throws when there are several places and the edit is for one. */
export function wantedPlaces(text: string, places: Iterable<number>, { replaceAll }: Edit): number[] {
  const kept: number[] = [];
  let count = 0;
  for (const place of places) if (++count <= SHOWN_PLACES || replaceAll) kept.push(place);
  if (count < 2 || replaceAll) return kept;
  const shown = kept.map((place) => excerpt(text, place, 3)).join("\n--\n");
  throw new Error(`${severalPlaces(count)}${count > kept.length ? `. The first ${kept.length}` : ""}:\n${shown}`);
}

/** Each word of the old text votes for the places where that text would start. A rare word counts for more. */
export function nearestLines(text: string, oldText: string): string {
  if (text.length <= SHORT_FILE) return ` The whole file is:\n${text}`;
  const oldLines = oldText.split("\n", MAX_LINES);
  const words = new Set(oldLines.join("\n").match(/[\p{L}\p{N}_]{2,}/gu));
  const votes = [...words].slice(0, MAX_WORDS).flatMap((word) => {
    const hits: number[] = [];
    for (let at = text.indexOf(word); at >= 0 && hits.length < MAX_HITS; at = text.indexOf(word, at + 1)) hits.push(at);
    return hits.map((at) => ({ at, word, start: at - oldText.indexOf(word), weight: 1 / hits.length }));
  });
  if (votes.length === 0) return " Read the file again.";
  // The file's text is longer or shorter than oldText, so votes that lie within a line or two count together.
  const near = [0, 50].flatMap((shift) => [
    ...Map.groupBy(votes, ({ start }) => Math.floor((start + shift) / 100)).values(),
  ]);
  const score = (group: typeof votes): number => group.reduce((sum, { weight }) => sum + weight, 0);
  const best = near.reduce((a, b) => (score(b) > score(a) ? b : a)).reduce((a, b) => (b.weight > a.weight ? b : a));
  const linesBefore = countNewlines(oldText.slice(0, oldText.indexOf(best.word))) + 1;
  return ` The nearest lines are:\n${excerpt(text, best.at, oldLines.length + 2, linesBefore)}`;
}

/** `count` numbered lines, of which `before` come before the line that holds `place`. */
function excerpt(text: string, place: number, count: number, before = 1): string {
  let start = place;
  for (let line = 0; line <= before && start >= 0; line++) start = start > 0 ? text.lastIndexOf("\n", start - 1) : -1;
  const first = countNewlines(text.slice(0, start + 1)) + 1;
  const lines = text.slice(start + 1).split("\n", count);
  return lines.map((line, index) => `${first + index}|${line.slice(0, 200).toWellFormed()}`).join("\n");
}
