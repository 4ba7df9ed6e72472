// What a picker shows of each session. Only the two ends of a file are read, unless its text is searched.

import type { Entry, OpenFile } from "../../core.ts";
import * as core from "../../core.ts";
import { nameIn } from "../../shared/session-stats.ts";
import { oneLine } from "../../shared/text.ts";
import { promptIn } from "./tree.ts";

/** How far into a file the first prompt is looked for. */
const HEAD_BYTES = 512 * 1024;
const TAIL_BYTES = 1024;
/** The last field of the last line. Matching it saves parsing a line of any length. */
const LAST_NAME = /"(?:sessionName|session_info".*"name)":("(?:[^"\\\n]|\\.)*")}\s*$/;

export interface SessionInfo {
  path: string;
  id: string;
  cwd: string;
  name?: string;
  firstMessage: string;
  /** Milliseconds since 1970. */
  modified: number;
  bytes: number;
  parentSession?: string;
}

/** Newest first. Each word of a query must be in a session's name, id, folder or conversation. */
export async function listSessions(paths: string[], query = ""): Promise<SessionInfo[]> {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const found: SessionInfo[] = [];
  function addIfWanted(file: OpenFile): void {
    const info = describe(file);
    if (words.length === 0 || mentions(file, info, words)) found.push(info);
  }
  for (const [index, path] of paths.entries()) {
    // A search can take seconds, and the screen should stay alive.
    if (words.length > 0 && index % 20 === 0) await new Promise(setImmediate);
    // One file that is gone or unreadable must not hide the rest.
    core.orUndefined(() => core.withFile(path, addIfWanted));
  }
  return found.sort((a, b) => b.modified - a.modified);
}

function describe({ path, fd, size, modified }: OpenFile): SessionInfo {
  const info: SessionInfo = { path, id: core.idInFileName(path), cwd: "", firstMessage: "", modified, bytes: size };
  for (const { text, offset } of core.linesFromStart(fd, size)) {
    if (offset > HEAD_BYTES) break;
    const value = /"(session|session_info|user)"/.test(text) ? core.parseObject(text) : undefined;
    if (core.isHeader(value))
      Object.assign(info, { id: value.id, cwd: value.cwd ?? "", parentSession: value.parentSession });
    const entry = asEntry(value);
    if (!entry) continue;
    info.name = nameIn(entry) ?? info.name;
    const typed = promptIn(entry);
    if (typed === undefined) continue;
    info.firstMessage = oneLine(typed) || "(image)";
    break;
  }
  const [, lastName] = LAST_NAME.exec(String(core.readChunk(fd, Math.max(size - TAIL_BYTES, 0), TAIL_BYTES))) ?? [];
  info.name = oneLine(lastName ? JSON.parse(lastName) : (info.name ?? "")) || undefined;
  return info;
}

function mentions({ fd, size }: OpenFile, info: SessionInfo, words: string[]): boolean {
  const without = (missing: string[], text: string): string[] => missing.filter((word) => !text.includes(word));
  let missing = without(words, `${info.name ?? ""} ${info.id} ${info.cwd}`.toLowerCase());
  if (missing.length === 0) return true;
  // Parsing is the slow part, so only lines that hold a word as JSON spells it are parsed.
  const hint = new RegExp(missing.map((word) => RegExp.escape(JSON.stringify(word).slice(1, -1))).join("|"), "i");
  for (const { text } of core.linesFromStart(fd, size).filter((line) => hint.test(line.text))) {
    const entry = asEntry(core.parseObject(text));
    const message = entry && core.messageIn(entry);
    if (message?.role !== "user" && message?.role !== "assistant") continue;
    missing = without(missing, core.textOf(message.content).toLowerCase());
    if (missing.length === 0) return true;
  }
  return false;
}

/** Entries of format version 1 have no ids, and a listing needs none. */
function asEntry(value: object | undefined): Entry | undefined {
  return value && core.toEntry({ id: "", parentId: null, ...value });
}
