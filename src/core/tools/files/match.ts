// Finds the one place that an edit means. All text here has LF.

import { countNewlines } from "../../io/text.ts";
import { sharedEnds } from "./diff.ts";

export interface Edit {
  oldText: string;
  newText: string;
}

export interface Match {
  start: number;
  end: number;
  replacement: string;
  /** It matched only after allowing for quotes or blanks. */
  loose: boolean;
}

/** Throws an error that tells the model what to change. */
export type Matcher = (text: string, edit: Edit) => Match;

const MAX_PLACES = 5;

export function matchExactly(text: string, edit: Edit): Match {
  const at = onlyPlace(text, placesOf(text, edit.oldText));
  if (at === undefined) throw new Error("oldText is not in the file. Read the file again.");
  return matchAt(at, edit, false);
}

/** Leaves out what old and new text share at their ends, so that the file's own spelling of it stays. */
export function matchAt(at: number, { oldText, newText }: Edit, loose: boolean): Match {
  const [head, tail] = sharedEnds(oldText, newText);
  const replacement = newText.slice(head, newText.length - tail);
  return { start: at + head, end: at + oldText.length - tail, replacement, loose };
}

export function placesOf(text: string, part: string): number[] {
  const places: number[] = [];
  for (let at = text.indexOf(part); at >= 0 && places.length < MAX_PLACES; at = text.indexOf(part, at + 1)) {
    places.push(at);
  }
  return places;
}

export function onlyPlace(text: string, places: number[]): number | undefined {
  if (places.length < 2) return places[0];
  const lines = text.split("\n");
  const shown = places.map((place) => excerpt(lines, countNewlines(text.slice(0, place)) - 1, 3));
  const problem = "oldText fits more than one place. Add neighbouring lines to make it unique";
  throw new Error(`${problem}:\n${shown.join("\n--\n")}`);
}

export function excerpt(lines: string[], from: number, count: number): string {
  const start = Math.max(from, 0);
  const numbered = lines.slice(start, from + count).map((line, index) => `${start + index + 1}|${line.slice(0, 200)}`);
  return numbered.join("\n").toWellFormed();
}
