// Puts masks in the place of secrets. It works on bytes, held one to a character, so that all else stays exactly as it
// was in any encoding, and a mask can be turned back.

import { maskFor } from "../../core.ts";
import { looksRandom } from "./named-values.ts";
import { findShapes, KEY_HEADER, MAX_KEY_LENGTH } from "./shapes.ts";
import { KnownValues, MIN_LENGTH, type Span } from "./values.ts";
import { findInVisible } from "./visible.ts";

/** Also fits a mask that the model has copied badly. */
export const ANY_MASK = /\[masked key[ \w]{0,12}\]/g;
/** Output that is full of tokens must not fill the memory. A mask that was forgotten comes back with the next read. */
const MAX_ORIGINALS = 100_000;
const PAUSE_MS = 100;
const MAX_HELD = 64 * 1024;
/** More than any one secret with its name. */
const OVERLAP = 8 * 1024;
/** How far above a secret's line its name may stand. */
const NAME_REACH = 300;
/** A count, a row of dots, or the end of a prompt such as `[y/N]`. */
const PLAIN_WORD = /^[A-Z]?[a-z]{0,11}\d{0,3}\W*$|[\]>:?)]$|\x1b\[[\d;?]*[a-zA-Z]$/;

export class Masker {
  readonly known = new KnownValues();
  /** The secret that each mask stands for. */
  readonly originals = new Map<string, string>();

  /** The `salt` keeps whoever sees a mask from trying a list of passwords against it. */
  constructor(readonly salt: string) {}

  /** In order, and without overlaps. */
  find(bytes: string): Span[] {
    const found = [...findInVisible(bytes, (visible) => this.#findAsWritten(visible)), ...this.#findAsWritten(bytes)];
    const spans: Span[] = [];
    for (const [start, end] of found.sort(([a], [b]) => a - b)) {
      const last = spans.at(-1);
      if (last && start < last[1]) last[1] = Math.max(last[1], end);
      else spans.push([start, end]);
    }
    return spans;
  }

  /** A secret that was seen once is known from then on, also without its name. */
  #findAsWritten(bytes: string): Span[] {
    const shapes = findShapes(bytes);
    for (const value of shapes.map((span) => bytes.slice(...span))) {
      if (!this.known.isFull && looksRandom(value)) this.known.add(copyOf(value));
    }
    return [...shapes, ...this.known.find(bytes)];
  }

  secretsIn(bytes: string): string[] {
    return this.find(bytes).map((span) => bytes.slice(...span));
  }

  maskOf(secret: string): string {
    let mask = maskFor(this.salt + secret);
    while ((this.originals.get(mask) ?? secret) !== secret) mask = maskFor(mask);
    this.originals.getOrInsertComputed(mask, () => copyOf(secret));
    return mask;
  }

  maskBytes(bytes: string, spans: Span[]): string {
    if (this.originals.size > MAX_ORIGINALS) this.originals.clear();
    let [result, copied] = ["", 0];
    for (const [start, end] of spans) {
      result += bytes.slice(copied, start) + this.maskOf(bytes.slice(start, end));
      copied = end;
    }
    return result + bytes.slice(copied);
  }

  maskText(text: string): string {
    if (text.length < MIN_LENGTH) return text;
    const bytes = toBytes(text);
    const spans = this.find(bytes);
    return spans.length > 0 ? fromBytes(this.maskBytes(bytes, spans)) : text;
  }

  /** Any JSON value. What holds no secret is returned as it is. */
  maskValue<Value>(value: Value): Value {
    if (typeof value === "string") return this.maskText(value) as Value;
    if (typeof value !== "object" || value === null || ("type" in value && value.type === "image")) return value;
    const entries = Object.entries(value);
    const masked = entries.map(([, part]) => this.maskValue(part));
    if (entries.every(([, part], index) => part === masked[index])) return value;
    return (
      Array.isArray(value) ? masked : Object.fromEntries(entries.map(([key], index) => [key, masked[index]]))
    ) as Value;
  }
}

/**
 * Masks bytes that come in pieces. A secret may lie across two pieces, so only whole lines pass at once. After a pause
 * the rest of the line follows, less a last word that may be the start of a secret.
 */
export class MaskedStream {
  #held = "";
  /** What has passed and still matters: this line and a little before it, or a private key that has not ended. */
  #passed = "";
  #timer: Timer | undefined;
  #hasEnded = false;

  constructor(
    private readonly masker: Masker,
    private readonly pass: (chunk: Buffer) => void,
  ) {}

  add(chunk: Uint8Array): void {
    const piece = Buffer.from(chunk.buffer, chunk.byteOffset, chunk.length).toString("latin1");
    const lineEnd = Math.max(piece.lastIndexOf("\n"), piece.lastIndexOf("\r")) + 1;
    const earlier = this.#held.length;
    this.#held += piece;
    if (lineEnd > 0) this.#release(earlier + lineEnd);
    if (this.#held.length > MAX_HELD) this.#release(this.#held.length - OVERLAP);
    if (this.#held) this.#timer ??= setTimeout(() => this.#releaseAfterPause(), PAUSE_MS).unref();
  }

  /** More may come afterwards, from a process that the command left running. */
  end(): void {
    this.#hasEnded = true;
    this.#releaseAfterPause();
  }

  #releaseAfterPause(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const word = this.#held.slice(this.#held.lastIndexOf(" ") + 1);
    const isHarmless = this.#hasEnded || (PLAIN_WORD.test(word) && !this.masker.known.startsWith(word));
    this.#release(this.#held.length - (isHarmless ? 0 : word.length));
  }

  #release(length: number): void {
    if (length === 0) return;
    const [text, from] = [this.#passed + this.#held, this.#passed.length];
    const found = this.masker.find(text);
    const cut = from + length;
    // A secret that the cut runs through passes whole.
    const to = found.find(([start, end]) => start < cut && cut < end)?.[1] ?? cut;
    const spans = found
      .filter(([start, end]) => end > from && start < to)
      .map(([start, end]): Span => [Math.max(start - from, 0), end - from]);
    const recent = text.slice(Math.max(to - MAX_KEY_LENGTH, 0), to);
    const keyStart = [...recent.matchAll(KEY_HEADER)].at(-1)?.index ?? -1;
    const isInKey = keyStart >= 0 && !recent.includes("-----END", keyStart);
    const lookBack = Math.max(recent.lastIndexOf("\n") - NAME_REACH, recent.length - OVERLAP, 0);
    this.#passed = recent.slice(isInKey ? keyStart : lookBack);
    this.#held = text.slice(to);
    this.pass(Buffer.from(this.masker.maskBytes(text.slice(from, to), spans), "latin1"));
  }
}

/** A slice would keep the whole text in memory. */
function copyOf(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString("latin1");
}

export function toBytes(text: string): string {
  return Buffer.from(text).toString("latin1");
}

export function fromBytes(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}
