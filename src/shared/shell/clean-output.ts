// Turns what a program wrote for a terminal into plain text.

import { characterStart, plainText } from "../../core.ts";

const MAX_HELD_BYTES = 64 * 1024;

/** What would be left on a screen: no colours or controls, and only the last drawing of each redrawn line. */
export function cleanOutput(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes).replace(/\x1b\[[01]?G/g, "\r");
  if (!/[\r\x08\x1b]/.test(text)) return plainText(text);
  // Line by line, so that a sequence which never ends cannot swallow the rest.
  const lastDrawing = (line: string): string => line.split("\r").map(withoutErased).findLast(Boolean) ?? "";
  return text.split("\n").map(lastDrawing).join("\n");
}

/** Cleans a stream. It passes on whole lines, so that no character or colour code is cut in two. */
export class CleanLines {
  #held = Buffer.alloc(0);

  constructor(private readonly onText: (text: string) => void) {}

  add(chunk: Uint8Array): void {
    const held = Buffer.concat([this.#held, chunk]);
    const isTooLong = held.length > MAX_HELD_BYTES;
    const length = held.lastIndexOf("\n") + 1 || (isTooLong ? characterStart(held, held.length - 1) : 0);
    this.#held = held;
    this.flush(length);
  }

  flush(length = this.#held.length): void {
    const text = cleanOutput(this.#held.subarray(0, length));
    this.#held = this.#held.subarray(length);
    if (text) this.onText(text);
  }
}

function withoutErased(drawing: string): string {
  if (!drawing.includes("\b")) return plainText(drawing);
  const kept: string[] = [];
  for (const character of Bun.stripANSI(drawing)) character === "\b" ? kept.pop() : kept.push(character);
  return plainText(kept.join(""));
}
