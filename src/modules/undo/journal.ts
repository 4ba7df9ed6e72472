// Each run and each restore has a journal: JSON lines that are appended as things happen, so a crash loses none.
// While a run is being recorded, a lock file stands beside its journal.

import { appendFileSync } from "node:fs";
import { basename } from "node:path";
import { pathsIn, readText, tryLock } from "../../core.ts";
import type { Change, FileState } from "./file-state.ts";
import type { Store } from "./store.ts";

const VERSION = 1;
/** Version 1 stores a change's `skipReason` under another name. Inside a JSON string, these quotes would be escaped. */
const [KEY_IN_CODE, KEY_ON_DISK] = [',"skipReason":', ',"doubt":'];

export interface JournalHeader {
  kind: "run" | "undo" | "redo";
  session: string;
  /** The prompt, or what was restored. */
  label: string;
  /** pith itself writes this file, and others whose names begin with it, so they never count as changes of the run. */
  sessionFile?: string;
}

/** The lines of a journal, merged. */
export interface Journal extends JournalHeader {
  /** Sorts by time. */
  id: string;
  version: number;
  time: number;
  /** The hash of the snapshot from before the run's first command. */
  baseline?: string;
  /** Set when undo cannot tell what the run's commands changed. It gives the reason. */
  gap?: string;
  /** When commands ran. The last span has no end if a command still ran when the journal stopped. */
  spans: [from: number, to?: number][];
  /** What `edit` and `write` did, and the saves noticed between commands, one change for each path. */
  edits: Map<string, Change>;
  /** The state of each path in `edits`, just before and just after each edit. */
  seenStates: { path: string; state: FileState; at: number }[];
  /** The final list of changes. A run without this list is still going, or was cut off. */
  changes?: Change[];
  /** The ids of the journals that this restore switched from "in effect" to "undone", or back (history.ts). */
  toggles?: string[];
}

/** `busy` and `idle` are the times at which a span begins and ends, and `at` is the time of an `edit`. */
type Line = Partial<Journal> & { busy?: number; idle?: number; edit?: Change; at?: number };

export class JournalFile {
  readonly path: string;

  constructor(
    private readonly store: Store,
    readonly id: string,
  ) {
    this.path = store.pathOf("journals", `${id}.jsonl`);
  }

  static start(store: Store, header: JournalHeader): JournalFile {
    const file = new JournalFile(store, Bun.randomUUIDv7());
    file.append({ version: VERSION, time: Date.now(), ...header });
    return file;
  }

  /** Oldest first. With `.lock`, only the journals of runs that are still going or were cut off. */
  static list(store: Store, ending: ".jsonl" | ".lock" = ".jsonl"): JournalFile[] {
    const paths = pathsIn(store.pathOf("journals")).filter((path) => path.endsWith(ending));
    return paths.map((path) => new JournalFile(store, basename(path, ending)));
  }

  /** The newline comes first, so a line that a full disk cut short cannot spoil the next. */
  append(line: Line): void {
    appendFileSync(this.path, `\n${JSON.stringify(line).replaceAll(KEY_IN_CODE, KEY_ON_DISK)}`, { mode: 0o600 });
  }

  tryLock(): (() => void) | undefined {
    return tryLock(this.store.pathOf("journals", `${this.id}.lock`));
  }

  /** Undefined when the file is gone, has lost its first line, or comes from a later pith. */
  read(): Journal | undefined {
    const journal = { id: this.id, spans: [], edits: new Map(), seenStates: [] } as unknown as Journal;
    const stored = readText(this.path, { lenient: true }) ?? "";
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
}

export function readJournals(store: Store): Journal[] {
  return JournalFile.list(store).flatMap((file) => file.read() ?? []);
}
