// The audit record: owner-only JSON lines in PITH_HOME/audit, a file a month, only ever appended to.
// A call is written before it runs and its outcome afterwards, so a call that pith did not survive is on record too.

import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Decision, JsonObject, Pith, SandboxMode } from "../../core.ts";
import { linesFromEnd, messageOf, parseObject, pathsIn } from "../../core.ts";

/** A line of type `call`. */
interface CallRecord extends Decision {
  session: string;
  cwd: string;
  tool: string;
  arguments: JsonObject;
  /** What really applied: `off` for a command that was let out. */
  sandbox: SandboxMode;
}

/** A line of type `outcome`, with the same id as its call. */
interface OutcomeRecord {
  outcome: "ok" | "error" | "not run";
  exitCode?: number;
  durationMs?: number;
}

export type AuditEntry = { id: string; time: string } & CallRecord & Partial<OutcomeRecord>;

/** Longer arguments, such as a file's content, are whole in the session. Commands are never shortened. */
const MAX_TEXT = 2000;

/** The file that this process last wrote to without an error. Its folder exists, and its last line is whole. */
let checkedFile: string | undefined;

/** One write a line, so that several processes can share a file. */
export function appendRecord({ place, ui }: Pith, id: string, record: CallRecord | OutcomeRecord): void {
  const time = new Date().toISOString();
  const type = "outcome" in record ? "outcome" : "call";
  const line = `${JSON.stringify({ v: 1, type, id, time, ...record }, shorten)}\n`;
  const file = join(place.home, "audit", `${time.slice(0, 7)}.jsonl`);
  try {
    if (file !== checkedFile) mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
    appendFileSync(file, file !== checkedFile && endsMidLine(file) ? `\n${line}` : line, { mode: 0o600 });
    checkedFile = file;
  } catch (error) {
    checkedFile = undefined;
    ui.warnOnce(`The audit record could not be written: ${messageOf(error)}`);
  }
}

/** Each call joined with its outcome, newest first, in memory that does not grow with the record. */
export function* auditEntries(home: string): Generator<AuditEntry> {
  const outcomes = new Map<unknown, object>();
  const months = pathsIn(join(home, "audit")).filter((path) => path.endsWith(".jsonl"));
  for (const month of months.reverse()) {
    for (const line of linesBackwards(month)) {
      const { type, v: _, ...record } = parseObject(line) ?? {};
      if (type === "outcome") outcomes.set(record.id, record);
      if (type !== "call") continue;
      yield { ...record, ...outcomes.get(record.id), time: record.time } as AuditEntry;
      outcomes.delete(record.id);
    }
  }
}

function shorten(key: string, value: unknown): unknown {
  if (typeof value !== "string" || value.length <= MAX_TEXT || key === "command") return value;
  return `${value.slice(0, MAX_TEXT)}… (${value.length} characters)`;
}

function endsMidLine(file: string): boolean {
  for (const line of linesBackwards(file, "a+")) return line !== "";
  return false;
}

function* linesBackwards(path: string, flags = "r"): Generator<string> {
  const file = openSync(path, flags, 0o600);
  try {
    for (const { text } of linesFromEnd(file, fstatSync(file).size)) yield text;
  } finally {
    closeSync(file);
  }
}
