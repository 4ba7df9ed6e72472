// The one way to cap output, in bounded memory: its start and end as clean text, and the whole in a log when that is more.

import { characterStart, formatBytes } from "../../core.ts";
import { cleanOutput } from "./clean-output.ts";
import { LogFile } from "./log-file.ts";

export interface FinalOutput {
  text: string;
  truncated: boolean;
  /** The log, when the text is not everything. */
  path?: string;
  /** Why there is no log. */
  failure?: string;
}

export type OutputListener = (chunk: Uint8Array) => void;

/** Of each end. It is several times what a result holds, because colours and redraws shrink when cleaned. */
const KEPT_BYTES = 256 * 1024;
const PREVIEW_BYTES = 16 * 1024;
const HEAD_SHARE = 0.25;
const NEWLINE = 0x0a;
/** `read` tells the model to fold a long line to this width. */
const MAX_LINE = 2000;
const CUT_LINE = { start: 600, end: 200 };

export class Output {
  readonly listeners = new Set<OutputListener>();
  /** Everything, until that outgrows two ends. From then on, the latest bytes. */
  #recent = Buffer.allocUnsafe(1024);
  #filled = 0;
  #head: Buffer | undefined;
  #total = 0;
  #log: LogFile | undefined;

  constructor(private readonly logFolder: string) {}

  add(chunk: Uint8Array): void {
    for (let at = 0; at < chunk.length; at += KEPT_BYTES) {
      const piece = chunk.subarray(at, at + KEPT_BYTES);
      this.#makeRoom(piece.length);
      this.#recent.set(piece, this.#filled);
      this.#filled += piece.length;
      this.#total += piece.length;
      this.#log?.append(piece);
    }
    for (const listener of this.listeners) listener(chunk);
  }

  /** The latest output, as far back as `bytes`. */
  preview(bytes = PREVIEW_BYTES): string {
    return cleanOutput(endOf(this.#bytes, bytes));
  }

  /** What came since the last call. `capLines` is for commands, where one minified line would take all the room. */
  take(maxBytes: number, capLines = false): FinalOutput {
    const capped = (text: string): string => (capLines ? withShortLines(text) : text);
    const whole = cleanOutput(this.#head ? endOf(this.#bytes, KEPT_BYTES) : this.#bytes);
    const text = capped(whole);
    const head = this.#head && capped(cleanOutput(this.#head));
    const total = formatBytes(this.#total);
    const isWhole = !head && text === whole && Buffer.byteLength(text) <= maxBytes;
    const log = isWhole ? undefined : this.log();
    [this.#head, this.#filled, this.#total] = [undefined, 0, 0];
    if (!log) return { text, truncated: false };

    const saved = { truncated: true, ...(log.failure ? { failure: log.failure } : { path: log.path }) };
    const where = log.failure ? `It could not be saved: ${log.failure}` : `${log.extent} in ${log.path}`;
    const withShortNote = `${text.trimEnd()}\n[Long lines of the output are cut. ${where}]`;
    if (!head && Buffer.byteLength(withShortNote) <= maxBytes) return { ...saved, text: withShortNote };
    const note = `[The middle of ${total} of output is left out. ${where}]`;
    const room = Math.max(maxBytes - note.length - 2, 0);
    const start = startOf(Buffer.from(head ?? text), Math.floor(room * HEAD_SHARE));
    const end = endOf(Buffer.from(text), room - start.length);
    return { ...saved, text: `${start.toString().replace(/\n$/, "")}\n${note}\n${end}` };
  }

  /** The log is made when it is first needed, and starts with all that has not been taken. */
  log(): LogFile {
    if (this.#log) return this.#log;
    this.#log = new LogFile(this.logFolder);
    this.#log.append(this.#bytes);
    return this.#log;
  }

  close(): void {
    this.#log?.close();
  }

  get #bytes(): Buffer {
    return this.#recent.subarray(0, this.#filled);
  }

  #makeRoom(length: number): void {
    if (this.#filled + length > 3 * KEPT_BYTES) {
      this.#head ??= Buffer.from(this.#recent.subarray(0, KEPT_BYTES));
      this.log();
      this.#recent.copyWithin(0, this.#filled - 2 * KEPT_BYTES + length, this.#filled);
      this.#filled = 2 * KEPT_BYTES - length;
    }
    if (this.#filled + length > this.#recent.length)
      this.#recent = Buffer.concat([this.#bytes], 2 * (this.#filled + length));
  }
}

export function withShortLines(text: string): string {
  if (text.length <= MAX_LINE) return text;
  const { start, end } = CUT_LINE;
  const cut = (line: string): string =>
    `${line.slice(0, start)} [… ${line.length - start - end} characters …] ${line.slice(-end)}`.toWellFormed();
  return text.replace(/[^\n]+/g, (line) => (line.length > MAX_LINE ? cut(line) : line));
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
