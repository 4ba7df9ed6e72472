// A mask takes a key's place, the same one each time. The secrets module hides all other secrets with such masks.

/** This much of a key's start or end is enough to know it by. */
const EDGE = 16;

/** Also masks the part of a key that is left where a long line was cut. */
export function maskKeys(text: string, keys: string[]): string {
  const present = keys.filter((key) => text.includes(key.slice(0, EDGE)) || text.includes(key.slice(-EDGE)));
  // The longest go first, in case one key holds another.
  return present.sort((a, b) => b.length - a.length).reduce(maskKey, text);
}

export function maskFor(key: string): string {
  return `[masked key ${(Bun.hash.crc32(key) & 0xffffff).toString(16).padStart(6, "0")}]`;
}

function maskKey(text: string, key: string): string {
  const [start, end] = [key.slice(0, EDGE), key.slice(-EDGE)].map(RegExp.escape);
  const atLineEdge = new RegExp(`${start}\\S{0,${key.length}}$|^\\S{0,${key.length}}${end}`, "gm");
  return text.replaceAll(key, maskFor(key)).replace(atLineEdge, (part) => (key.includes(part) ? maskFor(key) : part));
}
