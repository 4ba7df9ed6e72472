// Finds known secrets in a text, whole or in part, in a time that does not depend on how many are known.
//
// Every run of 4 characters in every secret is indexed. The search looks at the text only in steps of 5, since any
// secret, being 8 or longer, must cover one of those runs. At a hit it compares outwards to see how much is there.

export type Span = [start: number, end: number];

export const MIN_LENGTH = 8;
const RUN = 4;
const STEP = MIN_LENGTH - RUN + 1;
/** A part this long counts too: what is left where a line was cut or wrapped. */
const MIN_PART = 16;
/** Output that is full of tokens must not fill the memory. Those beyond are still found by their shape. */
const MAX_INDEXED = 100_000;
const MAX_PLACES_OF_RUN = 16;

export class KnownValues {
  readonly values = new Set<string>();
  readonly #places = new Map<number, { value: string; at: number }[]>();
  /** Says of most runs that they are not in the index, quicker than the index can. */
  readonly #sieve = new Uint8Array(1 << 16);
  #indexed = 0;

  get isFull(): boolean {
    return this.#indexed > MAX_INDEXED;
  }

  add(value: string): void {
    if (!isDistinct(value) || this.values.has(value)) return;
    this.values.add(value);
    this.#indexed += value.length;
    for (let at = 0; at + RUN <= value.length; at++) {
      const run = runAt(value, at);
      const places = this.#places.getOrInsertComputed(run, () => []);
      // A run that many secrets share, such as a vendor's prefix, would make each hit slow. Their other runs find them.
      if (places.length < MAX_PLACES_OF_RUN) places.push({ value, at });
      this.#sieve[slotOf(run)] = 1;
    }
  }

  startsWith(text: string): boolean {
    return this.values.values().some((value) => value.startsWith(text));
  }

  find(text: string): Span[] {
    const spans: Span[] = [];
    const sieve = this.#sieve;
    for (let position = 0; position + RUN <= text.length; position += STEP) {
      const run = runAt(text, position);
      if (sieve[slotOf(run)] === 0) continue;
      for (const { value, at } of this.#places.get(run) ?? []) {
        const [offset, last] = [position - at, spans.at(-1)];
        if (last && last[0] <= offset && offset + value.length <= last[1]) continue;
        let [start, end] = [position, position + RUN];
        while (start > Math.max(offset, 0) && text[start - 1] === value[start - 1 - offset]) start--;
        while (end < text.length && text[end] === value[end - offset]) end++;
        if (end - start >= Math.min(value.length, MIN_PART)) spans.push([start, end]);
      }
    }
    return spans;
  }
}

/** A password such as `postgres` or a stand-in such as `not-needed` is also an ordinary word, which must stay readable. */
export function isDistinct(value: string): boolean {
  return value.length >= (/\d/.test(value) ? MIN_LENGTH : 12) && new Set(value).size > 3;
}

function runAt(text: string, at: number): number {
  return (
    (text.charCodeAt(at) << 24) |
    (text.charCodeAt(at + 1) << 16) |
    (text.charCodeAt(at + 2) << 8) |
    text.charCodeAt(at + 3)
  );
}

function slotOf(run: number): number {
  return Math.imul(run, 0x9e3779b1) >>> 16;
}
