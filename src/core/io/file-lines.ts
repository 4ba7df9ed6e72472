// The lines of an open file, from either end, in memory that does not grow with the file.

import { readSync } from "node:fs";

export interface Line {
  text: string;
  /** Where the line begins, in bytes. */
  offset: number;
}

const NEWLINE = 10;
// Most readers stop after a line or two, so reads start small and double.
const FIRST_READ_BYTES = 8 * 1024;
const MAX_READ_BYTES = 256 * 1024;

export function* linesFromStart(fd: number, size: number): Generator<Line> {
  let open: Buffer[] = [];
  let offset = 0;
  for (let position = 0, length = FIRST_READ_BYTES; position < size; length = nextLength(length)) {
    const chunk = readChunk(fd, position, Math.min(length, size - position));
    if (chunk.length === 0) break;
    let start = 0;
    for (let end = chunk.indexOf(NEWLINE); end >= 0; end = chunk.indexOf(NEWLINE, start)) {
      yield { text: decode([...open, chunk.subarray(start, end)]), offset };
      open = [];
      start = end + 1;
      offset = position + start;
    }
    open.push(chunk.subarray(start));
    position += chunk.length;
  }
  yield { text: decode(open), offset };
}

/** With `hint`, lines that do not hold it may be passed over, which is many times quicker than decoding them. */
export function* linesFromEnd(fd: number, size: number, hint?: string): Generator<Line> {
  const buffer = Buffer.allocUnsafe(Math.min(size, MAX_READ_BYTES));
  let open: Buffer[] = [];
  for (let position = size, length = FIRST_READ_BYTES; position > 0; length = nextLength(length)) {
    const wanted = Math.min(length, position);
    position -= wanted;
    const chunk = buffer.subarray(0, readSync(fd, buffer, 0, wanted, position));
    const skipped = hint !== undefined && !chunk.includes(hint);
    let end = chunk.length;
    for (let at = chunk.lastIndexOf(NEWLINE); at >= 0; at = end > 0 ? chunk.lastIndexOf(NEWLINE, end - 1) : -1) {
      const text = open.length > 0 ? decode([chunk.subarray(at + 1), ...open]) : chunk.toString("utf8", at + 1, end);
      yield { text, offset: position + at + 1 };
      open = [];
      end = skipped ? chunk.indexOf(NEWLINE) : at;
    }
    open.unshift(Buffer.from(chunk.subarray(0, end)));
  }
  yield { text: decode(open), offset: 0 };
}

function nextLength(length: number): number {
  return Math.min(length * 2, MAX_READ_BYTES);
}

export function readChunk(fd: number, position: number | null, length: number): Buffer {
  const chunk = Buffer.allocUnsafe(length);
  return chunk.subarray(0, readSync(fd, chunk, 0, length, position));
}

function decode(parts: Buffer[]): string {
  return String(parts.length === 1 ? parts[0] : Buffer.concat(parts));
}
