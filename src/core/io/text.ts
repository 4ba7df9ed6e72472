// Making text harmless and short. Text from a model, a tool or a file must never control a terminal.

const CONTROLS = /[\x00-\x08\x0b-\x1f\x7f-\x9f]/g;

/** Drops escape sequences and every control character but tab and newline. */
export function plainText(text: string): string {
  return Bun.stripANSI(text).replace(CONTROLS, "");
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

export function formatBytes(bytes: number): string {
  const power = Math.min(Math.floor(Math.log2(bytes || 1) / 10), 3);
  if (power === 0) return bytes === 1 ? "1 byte" : `${bytes} bytes`;
  return `${(bytes / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}B`;
}

/** The nearest index at or before `index` where a UTF-8 character begins. */
export function characterStart(bytes: Uint8Array, index: number): number {
  let start = index;
  while (start > 0 && index - start < 3 && ((bytes[start] ?? 0) & 0xc0) === 0x80) start--;
  return start;
}

export function countNewlines(text: string | Buffer): number {
  let count = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

/** Text that must stay one word in a shell command. */
export function shellQuote(text: string): string {
  return `'${text.replaceAll("'", "'\\''")}'`;
}

/** The known word that `typo` is, or is closest to by at most two wrong letters. A short word allows only one. */
export function nearestWord(typo: string, known: string[]): string | undefined {
  const isWithin = (a: string, b: string, slips: number): boolean => {
    if (a === b || slips < 0 || Math.abs(a.length - b.length) > slips) return a === b && slips >= 0;
    if (a[0] === b[0]) return isWithin(a.slice(1), b.slice(1), slips);
    const [restOfA, restOfB, left] = [a.slice(1), b.slice(1), slips - 1];
    return isWithin(restOfA, b, left) || isWithin(a, restOfB, left) || isWithin(restOfA, restOfB, left);
  };
  const closest = (slips: number): string[] =>
    known.filter((word) => isWithin(typo.toLowerCase(), word.toLowerCase(), slips));
  return (typo.length < 4 ? [0, 1] : [0, 1, 2]).flatMap(closest)[0];
}
