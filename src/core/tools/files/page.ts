// One page of a text file of any size, in bounded memory.

import { characterStart, countNewlines } from "../../io/text.ts";
import { utf16Encoding } from "../../io/text-file.ts";

export interface Page {
  text: string;
  /** Whole lines in `text`. */
  lines: number;
  /** Lines before the page. Fewer than asked for means that the file ended first. */
  skipped: number;
  more: boolean;
  /** The page is only the start of one long line, which goes on at this byte of the file as UTF-8. */
  cutAtByte?: number;
}

const NEWLINE = 0x0a;

export async function readPage(
  chunks: AsyncIterable<Buffer>,
  wanted: { skip: number; lines: number; bytes: number },
  signal: AbortSignal,
): Promise<Page> {
  // One byte more than fits shows whether the file goes on.
  const window = Buffer.allocUnsafe(wanted.bytes + 1);
  let filled = 0;
  let skipped = 0;
  let skippedBytes = 0;
  let isInLine = false;
  for await (const chunk of asUtf8(chunks)) {
    signal.throwIfAborted();
    let at = 0;
    while (skipped < wanted.skip && at < chunk.length) {
      const newline = chunk.indexOf(NEWLINE, at);
      at = newline < 0 ? chunk.length : newline + 1;
      isInLine = newline < 0;
      if (!isInLine) skipped++;
    }
    skippedBytes += at;
    filled += chunk.copy(window, filled, at);
    if (filled === window.length) break;
  }
  const end = endOfLines(window.subarray(0, filled), wanted.lines, wanted.bytes);
  const cut = end === 0 && filled > 0 ? characterStart(window, wanted.bytes) : undefined;
  const text = new TextDecoder().decode(window.subarray(0, cut ?? end));
  const lines = countNewlines(text) + (end > 0 && !text.endsWith("\n") ? 1 : 0);
  return { text, lines, skipped: skipped + Number(isInLine), more: end < filled, cutAtByte: cut && skippedBytes + cut };
}

function endOfLines(window: Buffer, maxLines: number, maxBytes: number): number {
  let end = 0;
  for (let line = 0; line < maxLines && end < window.length; line++) {
    const next = window.indexOf(NEWLINE, end) + 1 || window.length;
    if (next > maxBytes) break;
    end = next;
  }
  return end;
}

async function* asUtf8(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let decoder: TextDecoder | undefined;
  let isFirst = true;
  for await (const chunk of chunks) {
    const wide = isFirst && utf16Encoding(chunk);
    if (wide) decoder = new TextDecoder(wide as Bun.Encoding);
    isFirst = false;
    yield decoder ? Buffer.from(decoder.decode(chunk, { stream: true })) : chunk;
  }
}
