// The body of a request with images. Each turn sends them all again, and as one JSON text they would be copied several
// times for each. So a long string is encoded once, and the body is streamed from those bytes and the JSON between them.

import type { Body, JsonObject } from "../../core.ts";

const LONG = 64 * 1024;
/** By the object that holds them, which protocols keep from turn to turn. */
const encoded = new WeakMap<object, Map<string, Buffer>>();

export function bodyWithImages(payload: JsonObject): Body {
  const gap = crypto.randomUUID();
  const long: Buffer[] = [];
  const json = JSON.stringify(payload, function (this: object, key, value) {
    if (typeof value !== "string" || value.length < LONG) return value;
    const known = encoded.getOrInsertComputed(this, () => new Map());
    long.push(known.getOrInsertComputed(key, () => Buffer.from(JSON.stringify(value))));
    return gap;
  });
  if (long.length === 0) return json;
  return json.split(`"${gap}"`).flatMap((text, index) => [Buffer.from(text), ...long.slice(index, index + 1)]);
}
