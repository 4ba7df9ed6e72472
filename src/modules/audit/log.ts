// The audit record: owner-only JSON lines in PITH_HOME/audit, a file a month, only ever appended to.
// A call is written before it runs and its outcome afterwards, so a call that pith did not survive is on record too.

import { appendFileSync, closeSync, fstatSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import type { Decision } from "../../core/app/hooks.ts";
import type { SandboxMode } from "../../core/app/options.ts";
import { linesFromEnd } from "../../core/io/file-lines.ts";
import { pathsIn } from "../../core/io/paths.ts";
import { parseObject } from "../../core/io/values.ts";

export interface AuditedCall extends Decision {
  session: string;
  cwd: string;
  tool: string;
  arguments: Record<string, unknown>;
  /** What really applied: `off` for a command that was let out. */
  sandbox: SandboxMode;
}

export interface CallOutcome {
  outcome: "ok" | "error" | "not run";
  exitCode?: number;
  durationMs?: number;
}

export type AuditEntry = { id: string; time: string } & AuditedCall & Partial<CallOutcome>;

/** File content is in the session. Commands are kept whole. */
const MAX_TEXT = 2000;

export class AuditLog {
  #folder: string;
  #writer = Math.random().toString(36).slice(2, 10);
  #count = 0;
  #opened: string | undefined;
  #onError: (error: unknown) => void;

  constructor(home: string, onError: (error: unknown) => void) {
    this.#onError = onError;
    this.#folder = join(home, "audit");
  }

  /** Returns the id for `end`. */
  begin(call: AuditedCall): string {
    const id = `${this.#writer}-${++this.#count}`;
    this.#append("call", id, call);
    return id;
  }

  end(id: string, outcome: CallOutcome): void {
    this.#append("outcome", id, outcome);
  }

  /** One write a line, so that several processes can share a file. */
  #append(type: string, id: string, fields: object): void {
    const time = new Date().toISOString();
    const file = join(this.#folder, `${time.slice(0, 7)}.jsonl`);
    const line = `${JSON.stringify({ v: 1, type, id, time, ...fields }, shorten)}\n`;
    const isFirst = this.#opened !== file;
    try {
      if (isFirst) mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
      appendFileSync(file, isFirst && endsMidLine(file) ? `\n${line}` : line, { mode: 0o600 });
      this.#opened = file;
    } catch (error) {
      // Start afresh next time: the folder may be gone, or the last line torn.
      this.#opened = undefined;
      this.#onError(error);
    }
  }
}

/** Each call joined with its outcome, newest first, in memory that does not grow with the record. */
export function* auditEntries(home: string): Generator<AuditEntry> {
  const outcomes = new Map<unknown, object>();
  const months = pathsIn(join(home, "audit")).filter((path) => path.endsWith(".jsonl"));
  for (const month of months.sort().reverse()) {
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
