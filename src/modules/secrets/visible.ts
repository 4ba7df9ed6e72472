// Finds secrets in what a reader sees of a text. Colours and control characters are dropped from a command's output only
// after it is masked, and they can hide a secret until then: `grep --color` puts a code into the middle of one, `jq` puts
// one between a name and its value, and UTF-16 has a zero after each letter.

import type { Span } from "./values.ts";

const CONTROL = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f]/;
/** A colour or a cursor's move, a title or a link, any other escape, a character that is erased, or a control. */
const HIDDEN = new RegExp(
  [/\x1b\[[0-?]*[ -/]*[@-~]/, /\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)/, /\x1b[ -/]*[0-~]/, /[ -~]\x08/, CONTROL]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

/** What `find` finds without the hidden bytes, as places in `bytes`. Empty when nothing is hidden. */
export function findInVisible(bytes: string, find: (visible: string) => Span[]): Span[] {
  if (!CONTROL.test(bytes)) return [];
  const spans = find(bytes.replace(HIDDEN, ""));
  if (spans.length === 0) return [];
  const places = placesOfVisible(bytes);
  return spans.map(([start, end]) => [places[start] ?? 0, (places[end - 1] ?? 0) + 1]);
}

/** The index of each byte that is not hidden. */
function placesOfVisible(bytes: string): Uint32Array {
  const places = new Uint32Array(bytes.length);
  let [count, at] = [0, 0];
  for (const { 0: hidden, index } of bytes.matchAll(HIDDEN)) {
    while (at < index) places[count++] = at++;
    at += hidden.length;
  }
  while (at < bytes.length) places[count++] = at++;
  return places;
}
