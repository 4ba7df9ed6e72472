// Each run and each restore has a journal: JSON lines that are appended as things happen, so a crash loses none.
// While its owner works on it, a lock stands beside it.

import { appendFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { tryLock } from "../../core/io/lock.ts";
import { pathsIn } from "../../core/io/paths.ts";
import { readText } from "../../core/io/text-file.ts";
import type { Change, FileState } from "./file-state.ts";
import type { Store } from "./store.ts";

const VERSION = 1;
/** Version 1 stores a change's `skipReason` under another name. Inside a JSON string, these quotes would be escaped. */
const [KEY_IN_CODE, KEY_ON_DISK] = [',"skipReason":', ',"doubt":'];

export interface Origin {
  kind: "run" | "undo" | "redo";
  session: string;
  /** The prompt, or what was restored. */
  label: string;
  /** No change of the run, even in the project. Nor are its lock and its successors, whose names begin with it. */
  sessionFile?: string;
}

export interface SeenState {
  path: string;
  state: FileState;
  at: number;
}

/** The lines of a journal, merged. */
export interface Journal extends Origin {
  /** Sorts by time. */
  id: string;
  version: number;
  time: number;
  /** The hash of the snapshot from before the run's first command. */
  baseline?: string;
  /** Why what its commands changed is unknown. */
  gap?: string;
  /** When commands ran. The last has no end if one still ran when the journal stopped. */
  spans: [from: number, to?: number][];
  /** What `edit` and `write` did, and the saves noticed between commands, one change for each path. */
  edits: Map<string, Change>;
  /** Each such path's state just before and just after each of those. */
  seenStates: SeenState[];
  /** The outcome. A run that has none is still going, or was cut off. */
  changes?: Change[];
  /** The journals that a restore turned from done to undone, or back. */
  toggles?: string[];
}

type Line = Partial<Journal> & { busy?: number; idle?: number; edit?: Change; at?: number };

export function journalFile(store: Store, id: string): string {
  return join(store.journals, `${id}.jsonl`);
}

export function startJournal(store: Store, origin: Origin): string {
  const id = Bun.randomUUIDv7();
  appendLine(store, id, { version: VERSION, time: Date.now(), ...origin });
  return id;
}

/** The newline comes first, so a line that a full disk cut short cannot spoil the next. */
export function appendLine(store: Store, id: string, line: Line): void {
  appendFileSync(journalFile(store, id), `\n${JSON.stringify(line).replaceAll(KEY_IN_CODE, KEY_ON_DISK)}`, {
    mode: 0o600,
  });
}

export function deleteJournal(store: Store, id: string): void {
  rmSync(journalFile(store, id), { force: true });
}

export function lockJournal(store: Store, id: string): (() => void) | undefined {
  return tryLock(join(store.journals, `${id}.lock`));
}

/** Oldest first. With `.lock`, those of runs that are going or were cut off. */
export function journalIds(store: Store, ending: ".jsonl" | ".lock" = ".jsonl"): string[] {
  return pathsIn(store.journals).flatMap((path) => (path.endsWith(ending) ? basename(path, ending) : []));
}

/** Undefined when it is gone, has lost its first line, or comes from a later pith. */
export function readJournal(store: Store, id: string): Journal | undefined {
  const journal = { id, spans: [], edits: new Map(), seenStates: [] } as unknown as Journal;
  const stored = readText(journalFile(store, id), { lenient: true }) ?? "";
  for (const text of stored.replaceAll(KEY_ON_DISK, KEY_IN_CODE).split("\n")) {
    const { busy, idle, edit, at, ...fields } = (Bun.JSONL.parseChunk(text).values[0] ?? {}) as Line;
    if (busy) journal.spans.push([busy]);
    if (idle) journal.spans.at(-1)?.push(idle);
    if (edit) journal.edits.set(edit.path, edit);
    if (edit && at) journal.seenStates.push({ path: edit.path, state: edit.after, at });
    Object.assign(journal, fields);
  }
  return journal.version === VERSION ? journal : undefined;
}

export function readJournals(store: Store, ids = journalIds(store)): Journal[] {
  return ids.flatMap((id) => readJournal(store, id) ?? []);
}
