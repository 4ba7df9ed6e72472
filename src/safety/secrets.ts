// Known keys are swapped for masks in all that tools return, and a mask is never let back into a file.

const MASK = /\[masked key [0-9a-f]{6}\]/;
/** This much of a key's start or end is enough to know it by. */
const EDGE = 16;

/** Replaces each key in every string of a JSON value. What holds no key is returned as it is. */
export function maskKeys<Value>(value: Value, keys: Iterable<string>): Value {
  // The longest go first, in case one key holds another.
  const real = [...keys].filter(looksReal).sort((a, b) => b.length - a.length);
  const edges = real.flatMap((key) => [key.slice(0, EDGE), key.slice(-EDGE)]);
  if (real.length === 0 || !someText(value, (text) => edges.some((edge) => text.includes(edge)))) return value;
  const mask = (text: string): string => real.reduce(maskKey, text);
  return JSON.parse(JSON.stringify(value), (_, part) => (typeof part === "string" ? mask(part) : part));
}

export function holdsMask(value: unknown): boolean {
  return someText(value, (text) => MASK.test(text));
}

/** The environment for commands: without the providers' variables, or any other that holds a known key. */
export function withoutKeys(
  env: Record<string, string | undefined>,
  variables: Iterable<string>,
  keys: Iterable<string>,
): Record<string, string | undefined> {
  const names = new Set(variables);
  const real = [...keys].filter(looksReal);
  const isSafe = ([name, value]: [string, string | undefined]): boolean =>
    !names.has(name) && !real.some((key) => value?.includes(key));
  return Object.fromEntries(Object.entries(env).filter(isSafe));
}

/** Local servers take stand-ins such as `ollama` or `not-needed`, which are also ordinary words. */
function looksReal(key: string): boolean {
  return key.length >= 16 || (key.length >= 8 && /\d/.test(key));
}

/** Also masks the part of a key that is left where a long line was cut. */
function maskKey(text: string, key: string): string {
  const mask = `[masked key ${(Bun.hash.crc32(key) & 0xffffff).toString(16).padStart(6, "0")}]`;
  const [start, end] = [key.slice(0, EDGE), key.slice(-EDGE)].map(RegExp.escape);
  const atLineEdge = new RegExp(`${start}\\S{0,${key.length}}$|^\\S{0,${key.length}}${end}`, "gm");
  return text.replaceAll(key, mask).replace(atLineEdge, (part) => (key.includes(part) ? mask : part));
}

function someText(value: unknown, test: (text: string) => boolean): boolean {
  if (typeof value === "string") return test(value);
  return typeof value === "object" && value !== null && Object.values(value).some((part) => someText(part, test));
}
