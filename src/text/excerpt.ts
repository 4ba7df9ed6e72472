// Short forms of long texts.

import { plainText } from "./plain.ts";

/** The start of a text on one clean line. */
export function oneLine(text: string, length = 120): string {
  const start = text.trimStart().slice(0, length * 2);
  const line = plainText(start)
    .replace(/\s{2,}|[^\S ]/g, " ")
    .trim();
  return (line.length > length ? `${line.slice(0, length - 1)}…` : line).toWellFormed();
}

/** Keeps about `maxBytes`, from both ends, and says what it left out. */
export function clipMiddle(text: string, maxBytes: number): string {
  const bytes = Buffer.byteLength(text);
  if (bytes <= maxBytes) return text;
  const note = (count: number): string => `\n[… ${count} characters left out …]\n`;
  const kept = Math.floor((Math.max(maxBytes - Buffer.byteLength(note(bytes)), 0) * text.length) / bytes);
  const head = Math.ceil(kept * 0.6);
  return (text.slice(0, head) + note(text.length - kept) + text.slice(text.length - (kept - head))).toWellFormed();
}
