// The one way to cap output, in bounded memory: its start and end as clean text, and the whole in a log when that is more.

import { characterStart, formatBytes, plainText } from "../io/text.ts";

export interface FinalOutput {
  text: string;
  truncated: boolean;
  /** The log, when the text is not everything. */
  path?: string;
  /** Why there is no log. */
  failure?: string;
}

/** Keeps the whole of a long output. */
export interface Log {
  readonly path: string;
  /** Why the file is missing or incomplete. */
  failure?: string;
  /** How much it holds, such as "All of it is". */
  extent: string;
  append(chunk: Uint8Array): void;
  close(): void;
}

/** Of each end. It is several times what a result holds, because colours and redraws shrink when cleaned. */
const KEPT_BYTES = 256 * 1024;
const PREVIEW_BYTES = 16 * 1024;
const HEAD_SHARE = 0.25;
const NEWLINE = 0x0a;

export class Output {
  /** Everything, until that outgrows two ends. From then on, the latest bytes. */
  #recent = Buffer.allocUnsafe(1024);
  #filled = 0;
  #head: Buffer | undefined;
  #total = 0;
  #log: Log | undefined;

  /** Without a log, the middle of a long output is lost. */
  constructor(private readonly openLog?: () => Log) {}

  add(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; at += KEPT_BYTES) {
      const piece = chunk.subarray(at, at + KEPT_BYTES);
      this.#makeRoom(piece.length);
      this.#recent.set(piece, this.#filled);
      this.#filled += piece.length;
      this.#total += piece.length;
      this.#log?.append(piece);
    }
  }

  /** The latest output, for showing progress. */
  preview(): string {
    return this.#filled <= PREVIEW_BYTES ? cleanOutput(this.#bytes) : cleanOutput(endOf(this.#bytes, PREVIEW_BYTES));
  }

  finish(maxBytes: number): FinalOutput {
    const text = cleanOutput(this.#head ? endOf(this.#bytes, KEPT_BYTES) : this.#bytes);
    if (!this.#head && Buffer.byteLength(text) <= maxBytes) return { text, truncated: false };
    const log = this.#log ?? this.#startLog();
    log?.close();
    const where = log?.failure ? ` It could not be saved: ${log.failure}` : log && ` ${log.extent} in ${log.path}`;
    const note = `[The middle of ${formatBytes(this.#total)} of output is left out.${where ?? ""}]`;
    const room = Math.max(maxBytes - note.length - 2, 0);
    const start = startOf(Buffer.from(this.#head ? cleanOutput(this.#head) : text), Math.floor(room * HEAD_SHARE));
    const end = endOf(Buffer.from(text), room - start.length);
    const shown = `${start.toString().replace(/\n$/, "")}\n${note}\n${end}`;
    return { text: shown, truncated: true, ...(log?.failure ? { failure: log.failure } : { path: log?.path }) };
  }

  get #bytes(): Buffer {
    return this.#recent.subarray(0, this.#filled);
  }

  #makeRoom(length: number): void {
    if (this.#filled + length > 3 * KEPT_BYTES) {
      this.#head ??= Buffer.from(this.#recent.subarray(0, KEPT_BYTES));
      this.#log ??= this.#startLog();
      this.#recent.copyWithin(0, this.#filled - 2 * KEPT_BYTES + length, this.#filled);
      this.#filled = 2 * KEPT_BYTES - length;
    }
    if (this.#filled + length > this.#recent.length)
      this.#recent = Buffer.concat([this.#bytes], 2 * (this.#filled + length));
  }

  #startLog(): Log | undefined {
    const log = this.openLog?.();
    log?.append(this.#bytes);
    return log;
  }
}

/** What would be left on a screen: no colours or controls, and only the last drawing of each redrawn line. */
export function cleanOutput(bytes: Uint8Array): string {
  const text = new TextDecoder().decode(bytes).replace(/\x1b\[[01]?G/g, "\r");
  if (!/[\r\x08\x1b]/.test(text)) return plainText(text);
  // Line by line, so that a sequence which never ends cannot swallow the rest.
  const lastDrawing = (line: string): string => line.split("\r").map(withoutErased).findLast(Boolean) ?? "";
  return text.split("\n").map(lastDrawing).join("\n");
}

function withoutErased(drawing: string): string {
  if (!drawing.includes("\b")) return plainText(drawing);
  const kept: string[] = [];
  for (const character of Bun.stripANSI(drawing)) character === "\b" ? kept.pop() : kept.push(character);
  return plainText(kept.join(""));
}

/** Both cuts fall between lines, unless that would give up more than half of the room. */
function startOf(bytes: Buffer, max: number): Buffer {
  const lineEnd = bytes.subarray(0, max).lastIndexOf(NEWLINE) + 1;
  return bytes.subarray(0, lineEnd > max / 2 ? lineEnd : characterStart(bytes, max));
}

function endOf(bytes: Buffer, max: number): Buffer {
  const from = bytes.length - max;
  if (from <= 0) return bytes;
  const lineStart = bytes.indexOf(NEWLINE, from - 1) + 1;
  return bytes.subarray(lineStart > 0 && lineStart - from < max / 2 ? lineStart : characterStart(bytes, from + 3));
}
