// Each run and each restore has a journal: JSON lines that are written ahead of the changes that they describe.
// One line opens a step with the state `before`, and a later line closes it with the state `after`:
//
//   {"version":2,"kind":"run","label":"Tidy up","root":"/p",…}
//   {"step":{"path":"/p/a.ts","before":{"kind":"file",…},"at":1799070253735}}
//   {"step":{"path":"/p/a.ts","after":{"kind":"none"}}}
//   {"hasEnded":true}
//
// While a run is being recorded, a lock file stands beside its journal.

import * as fs from "node:fs";
import { basename } from "node:path";
import { isWithin, parseObject, pathsIn, readText, tryLock } from "../../core.ts";
import type { Change, FileState } from "./file-state.ts";
import type { Head } from "./git/folders.ts";
import type { Store } from "./store.ts";

export const VERSION = 2;

export interface Step extends Omit<Change, "after"> {
  after?: FileState;
  /** The ids of contents that the path had in between, and that may have been the user's (recorder.ts). */
  possibleSaves?: string[];
  /** When the step was opened. */
  at: number;
}

export interface JournalHeader {
  kind: "run" | "undo" | "redo";
  session: string;
  /** The start of the prompt, or what was restored. */
  label: string;
  /** All of the prompt, which /undo gives back. */
  prompt?: string;
  /** pith itself writes this file, and others whose names begin with it, so they never count as changes of the run. */
  sessionFile?: string;
  /** For a restore: the ids of the journals that it reverses. */
  reverses?: string[];
  /** For a restore: the ids of the journals that its end switches from "in effect" to "undone", or back (history.ts). */
  toggles?: string[];
}

/** The lines of a journal, merged. */
export interface Journal extends JournalHeader {
  /** Sorts by time. */
  id: string;
  version: number;
  time: number;
  /** Where the project was. A later line may say that it has moved. */
  root: string;
  steps: Step[];
  /** What was checked out at the end, by git folder. */
  heads?: Record<string, Head>;
  /** Why some changes of the run are missing from `steps`. */
  gap?: string;
  /** The snapshot beside the journal has not been compared with the files yet. */
  isComparing?: boolean;
  /** A restore left out files that `--force` would restore. */
  hasLeftovers?: boolean;
  hasEnded?: boolean;
}

/** Stands for the session of a journal whose header is lost. */
export const ANY_SESSION = "";

export type Line = Partial<Journal> & { step?: Partial<Step> & { path: string } };

export class JournalFile {
  readonly path: string;
  readonly snapshotPath: string;
  readonly #lockPath: string;
  #file: number | undefined;

  constructor(
    store: Store,
    readonly id: string = Bun.randomUUIDv7(),
  ) {
    this.#lockPath = store.pathOf("journals", `${id}.lock`);
    this.path = store.pathOf("journals", `${id}.jsonl`);
    this.snapshotPath = store.pathOf("journals", `${id}.snapshot`);
  }

  /** Oldest first. With `.lock`, only the journals of runs that are still going or were cut off. */
  static list(store: Store, ending: ".jsonl" | ".lock" = ".jsonl"): JournalFile[] {
    const paths = pathsIn(store.pathOf("journals")).filter((path) => path.endsWith(ending));
    return paths.map((path) => new JournalFile(store, basename(path, ending)));
  }

  /** The file appears with all its first lines or not at all, so one that lacks them has been damaged since. */
  begin(lines: Line[]): void {
    const draft = `${this.path}.new`;
    try {
      this.#file = fs.openSync(draft, "ax", 0o600);
      this.append(lines);
      fs.renameSync(draft, this.path);
    } catch (error) {
      this.close();
      fs.rmSync(draft, { force: true });
      throw error;
    }
  }

  /** The newline comes first, so a line that a full disk cut short cannot spoil the next. */
  append(lines: Line[]): void {
    this.#file ??= fs.openSync(this.path, "a", 0o600);
    fs.writeFileSync(this.#file, lines.map((line) => `\n${JSON.stringify(line)}`).join(""));
  }

  /** Waits until the lines are on the disk. */
  flush(): void {
    if (this.#file !== undefined) fs.fdatasyncSync(this.#file);
  }

  close(): void {
    if (this.#file !== undefined) fs.closeSync(this.#file);
    this.#file = undefined;
  }

  tryLock(): (() => void) | undefined {
    return tryLock(this.#lockPath);
  }

  /** Undefined stands for a line that is damaged. */
  lines(): (object | undefined)[] {
    const texts = (readText(this.path, { lenient: true }) ?? "").split(/[\r\n]/);
    return texts.filter((text) => text.trim()).map(parseObject);
  }

  /**
   * With the paths as they are for a project at `root`. Undefined when the file is gone.
   * One without a header counts as a run. That suits a restore too: its steps are then undone like a run's.
   */
  read(root?: string): Journal | undefined {
    const isLocked = fs.existsSync(this.#lockPath);
    // The id begins with its time.
    const time = Number.parseInt(this.id.replace("-", "").slice(0, 12), 16);
    const standIn = { kind: "run", session: ANY_SESSION, label: "an unknown run", version: VERSION, time } as const;
    const journal: Journal = { ...standIn, id: this.id, root: root ?? "", steps: [] };
    const latest = new Map<string, Step>();
    const allLines = this.lines() as (Line | undefined)[];
    const lines = allLines.filter((line) => line !== undefined);
    const header = lines.find((line) => line.version !== undefined);
    if (!header && !fs.existsSync(this.path)) return undefined;
    if (header && header.version !== VERSION) {
      const gap = `its journal is from another version of pith. Use that version, or delete ${this.path}`;
      return { ...journal, version: Number(header.version), gap, hasEnded: true };
    }
    let writtenAt = lines.find((line) => line.root)?.root ?? journal.root;
    const moved = (path: string): string => movedPath(path, writtenAt, root ?? writtenAt);
    for (const { step, heads, ...fields } of lines) {
      Object.assign(journal, fields);
      writtenAt = fields.root ?? writtenAt;
      for (const [folder, head] of Object.entries(heads ?? {}))
        journal.heads = { ...journal.heads, [moved(folder)]: head };
      if (!step) continue;
      step.path = moved(step.path);
      if (step.before) {
        latest.set(step.path, step as Step);
        journal.steps.push(step as Step);
      } else Object.assign(latest.get(step.path) ?? {}, step);
    }
    if (journal.kind !== "run") return journal;
    if (!header) journal.gap ??= `the first line of its journal is missing or damaged, in ${this.path}`;
    if (lines.length < allLines.length) journal.gap ??= "a line of its journal is damaged";
    if (isLocked || journal.hasEnded) return journal;
    return { ...journal, hasEnded: true, gap: journal.gap ?? "the end of its journal is missing" };
  }
}

/** Where a path is after its project has moved. */
export function movedPath(path: string, oldRoot: string, root: string): string {
  return oldRoot !== root && isWithin(path, oldRoot) ? root + path.slice(oldRoot.length) : path;
}

export function readJournals(store: Store, root?: string): Journal[] {
  return JournalFile.list(store).flatMap((file) => file.read(root) ?? []);
}
