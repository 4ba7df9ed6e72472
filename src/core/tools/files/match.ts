// Finds the places that an edit means. All text here has LF.

import { sharedEnds } from "./diff.ts";

export interface Edit {
  oldText: string;
  newText: string;
  replaceAll?: boolean;
}

export interface Match {
  start: number;
  end: number;
  replacement: string;
  /** It matched only after allowing for quotes or blanks. */
  loose: boolean;
}

/** Each place takes memory, so a change in more of them is left to a command. */
const MAX_PLACES = 100_000;

/** Gives one match, or with `replaceAll` at least one. Throws an error that tells the model what to change. */
export type Matcher = (text: string, edit: Edit) => Match[];

export function matchExactly(text: string, edit: Edit): Match[] {
  const places = [...placesOf(text, edit)];
  if (places.length === 0) throw new Error("oldText is not in the file. Read the file again.");
  if (places.length > 1 && !edit.replaceAll) throw new Error(`${severalPlaces(places.length)}.`);
  return places.map((at) => matchAt(at, edit, false));
}

/** Leaves out what old and new text share at their ends, so that the file's own spelling of it stays. */
export function matchAt(at: number, { oldText, newText }: Edit, loose: boolean): Match {
  const [head, tail] = sharedEnds(oldText, newText);
  const replacement = newText.slice(head, newText.length - tail);
  return { start: at + head, end: at + oldText.length - tail, replacement, loose };
}

/** Places that overlap, as "aa" has two in "aaa", count apart unless all are to be replaced. */
export function* placesOf(text: string, { oldText, replaceAll }: Edit): Generator<number> {
  const step = replaceAll ? oldText.length : 1;
  for (let at = text.indexOf(oldText), count = 1; at >= 0; at = text.indexOf(oldText, at + step), count++) {
    if (replaceAll && count > MAX_PLACES) throw new Error(`oldText fits over ${MAX_PLACES} places. Use sed for that.`);
    yield at;
  }
}

export function severalPlaces(count: number): string {
  return `oldText fits more than one place: ${count} in all. Add neighbouring lines to make it unique, or set replaceAll`;
}
