// Looking at a session file without changing it: its header, its entries, and copies of it.

import { closeSync, constants, fstatSync, openSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import { copyBytes, createFile } from "../io/append-log.ts";
import { type Line, linesFromStart } from "../io/file-lines.ts";
import { parseObject, type Warn } from "../io/values.ts";
import { type Entry, type Header, newHeader } from "./entries.ts";
import { isHeader, refuseNewerFormat, toEntry, upgradeVersion1 } from "./parse.ts";
import { MemoryStore } from "./store.ts";

const HEADER_START = '{"type":"session"';
const LINES_TO_RECOGNISE = 20;

export interface OpenFile {
  path: string;
  fd: number;
  size: number;
  modified: number;
}

export function withFile<T>(path: string, use: (file: OpenFile) => T): T {
  // Without O_NONBLOCK, opening a FIFO would wait for a writer.
  const fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(fd);
    if (!stats.isFile()) throw new Error(`${path} is not a file. A session is a .jsonl file.`);
    return use({ path, fd, size: stats.size, modified: stats.mtimeMs });
  } finally {
    closeSync(fd);
  }
}

/** Undefined when the file is empty, or was cut before its header ended. Throws for what is not a session we can read. */
export function readHeader({ path, fd, size }: OpenFile): Header | undefined {
  const texts = linesFromStart(fd, size).map((line) => line.text.trim());
  let foreign = false;
  for (const text of texts.filter(Boolean).take(LINES_TO_RECOGNISE)) {
    const value = parseObject(text);
    if (isHeader(value)) {
      refuseNewerFormat(value, path);
      return value;
    }
    // Entries under a damaged header are still a session.
    if (toEntry(value)) return { ...newHeader(""), id: idInFileName(path) };
    const isTornHeader = HEADER_START.startsWith(text.slice(0, HEADER_START.length)) && !text.includes('"parentId"');
    foreign ||= !isTornHeader;
  }
  if (!foreign) return undefined;
  const mistake = `${path} is not a session file with one JSON entry a line`;
  throw new Error(`${mistake}, so pith left it as it is. Give another path or id.`);
}

export function idInFileName(path: string): string {
  return basename(path, ".jsonl").replace(/^[\dTZ-]+_/, "");
}

export function isVersion1(header: Header | undefined): boolean {
  return header !== undefined && (header.version ?? 1) < 2;
}

/** Skips headers and blank lines. Any other line that is not an entry goes to `onDamage`. */
export function* entriesIn(lines: Iterable<Line>, onDamage?: (line: Line) => void): Generator<Entry> {
  for (const line of lines) {
    if (!line.text.trim()) continue;
    const value = parseObject(line.text);
    const entry = toEntry(value);
    if (entry) yield entry;
    else if (!isHeader(value)) onDamage?.(line);
  }
}

/** Names the first few damaged lines, each once however often it is read. */
export function damageReporter(path: string, warn: Warn): (line: Line) => void {
  const reported = new Set<number>();
  return ({ offset }) => {
    if (reported.has(offset) || reported.size > 3) return;
    reported.add(offset);
    if (reported.size > 3) warn(`Skipped more damaged lines in ${path}.`);
    else warn(`Skipped a damaged line at byte ${offset} of ${path}. The other lines were read.`);
  };
}

/** The whole file in memory, for readers such as export. It takes no lock, so the session may be live. */
export function readSnapshot(path: string, warn: Warn): MemoryStore {
  return withFile(path, (file) => {
    const header = readHeader(file) ?? newHeader("");
    const lines = linesFromStart(file.fd, file.size);
    const entries = entriesIn(isVersion1(header) ? upgradeVersion1(lines) : lines, damageReporter(path, warn));
    return new MemoryStore(header, [...entries]);
  });
}

/** Copies every line, known or not, to a new file with another header. */
export function copySession(source: string, target: string, header: Header): void {
  withFile(source, (file) => {
    // The version stays, because it describes the lines that are copied.
    const { version } = readHeader(file) ?? header;
    const [first, second] = linesFromStart(file.fd, file.size);
    const start = isHeader(parseObject(first?.text ?? "")) ? (second?.offset ?? file.size) : 0;
    const fd = createFile(target, (copy) => {
      writeFileSync(copy, `${JSON.stringify({ ...header, version })}\n`);
      copyBytes(file.fd, copy, start, file.size);
    });
    closeSync(fd);
  });
}
