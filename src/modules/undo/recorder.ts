// Writes one run's journal. A file tool costs a copy of its one file. Commands can change anything,
// so a run's commands share one snapshot of the project, and the journal notes when they ran.

import { utimes } from "node:fs";
import { dirname } from "node:path";
import { foldersDownTo, messageOf, statsOf } from "../../core.ts";
import * as attribution from "./attribution.ts";
import { type Change, capture, type FileState, NONE, sameState } from "./file-state.ts";
import { type Journal, JournalFile, type JournalHeader } from "./journal.ts";
import { takeSnapshot } from "./scan.ts";
import type { Scope } from "./scope.ts";
import { compareSnapshots, pathCount, type Snapshot, stateIn } from "./snapshot.ts";

/** The user may save files while the model thinks. A snapshot goes stale after this many times the time that it took. */
const STALE_AFTER_SCAN_TIMES = 20;
/** After a pause this long between two commands, a small project is scanned again for such saves. */
export const LONG_PAUSE_MS = 500;
const SMALL_PROJECT_PATHS = 10_000;

export class Recorder {
  readonly #journal: Promise<JournalFile>;
  readonly #edits = new Map<string, Change>();
  readonly #spans: attribution.Span[] = [];
  #unlockJournal: (() => void) | undefined;
  #preparing: Promise<string | undefined> | undefined;
  #baseline: Snapshot | undefined;
  #staleAt = Infinity;
  #runningCommands = 0;
  #heartbeat: Timer | undefined;

  /** `signal` aborts the first snapshot. */
  constructor(
    readonly scope: Scope,
    header: Omit<JournalHeader, "kind">,
    private readonly signal?: AbortSignal,
  ) {
    this.#journal = scope.store.locked(async () => {
      await attribution.finishAbandonedJournals(scope);
      const journal = JournalFile.start(scope.store, { kind: "run", ...header });
      this.#unlockJournal = journal.tryLock();
      return journal;
    });
  }

  /** Takes the baseline snapshot. Gives the reason if that fails. Once a command has run, the baseline stays. */
  prepare(): Promise<string | undefined> {
    if (this.#spans.length === 0 && Date.now() > this.#staleAt) {
      this.#preparing = undefined;
      this.#staleAt = Infinity;
    }
    this.#preparing ??= this.#locked(async (journal) => {
      const [snapshot, baseline] = await takeSnapshot(this.scope, this.signal);
      journal.append({ baseline });
      this.#baseline = snapshot;
      this.#staleAt = Date.now() + STALE_AFTER_SCAN_TIMES * (Date.now() - snapshot.time + 1);
      return undefined;
    }).catch(messageOf);
    return this.#preparing;
  }

  /** Returns the function to call when the command has ended. */
  async beforeCommand(): Promise<() => void> {
    const journal = await this.#journal;
    const gap = await this.prepare();
    // The command must be noted even if this scan fails.
    await this.#noteSaves().catch(() => {});
    const span: attribution.Span = [Date.now(), Infinity];
    this.#spans.push(span);
    if (this.#runningCommands++ === 0) {
      journal.append({ busy: span[0], gap });
      const touch = (): unknown => utimes(journal.path, new Date(), new Date(), () => {});
      this.#heartbeat = setInterval(touch, attribution.HEARTBEAT_MS).unref();
    }
    return () => {
      span[1] = Date.now();
      if (--this.#runningCommands > 0) return;
      clearInterval(this.#heartbeat);
      journal.append({ idle: span[1] });
    };
  }

  /** The paths are canonical. Returns the function to call when the tool has ended. */
  async beforeEdit(files: string[]): Promise<() => Promise<void>> {
    // A write also makes the folders that lead to its file.
    const newFolders = files.flatMap((file) => foldersDownTo(dirname(file)).filter((folder) => !statsOf(folder)));
    const paths = [...files, ...newFolders];
    await this.#noteEdits(paths, (now, path) => this.#stateToReturnTo(path, now));
    return () => this.#noteEdits(paths, (now, path) => this.#edits.get(path)?.before ?? now);
  }

  /** Undefined when the run changed nothing. */
  async finish(): Promise<Journal | undefined> {
    clearInterval(this.#heartbeat);
    return this.#locked(async (journal) => {
      if (this.#runningCommands > 0) journal.append({ idle: Date.now() });
      const finished = await attribution.finishJournal(this.scope, journal);
      this.#unlockJournal?.();
      return finished;
    });
  }

  /** The next command may destroy a file that the user saved since the last command. Undo then returns to that save. */
  async #noteSaves(): Promise<void> {
    const [baseline, pause] = [this.#baseline, Date.now() - (this.#spans.at(-1)?.[1] ?? Infinity)];
    if (!baseline || this.#runningCommands > 0 || pause < LONG_PAUSE_MS || pathCount(baseline) > SMALL_PROJECT_PATHS)
      return;
    const saved = await this.#locked(async () => {
      const [now] = await takeSnapshot(this.scope);
      const changes = compareSnapshots(this.scope.store, baseline, now);
      return changes
        .filter(({ path, after }) => after.kind === "file" && !sameState(after, this.#edits.get(path)?.after ?? NONE))
        .map(({ path }) => path)
        .filter((path) => attribution.changedOutsideCommands(path, this.#spans, baseline.time));
    });
    await this.#noteEdits(saved, (now) => now);
  }

  #noteEdits(paths: string[], beforeOf: (now: FileState, path: string) => FileState): Promise<void> {
    return this.#locked((journal) => {
      for (const path of paths) {
        const after = capture(this.scope, path);
        const edit = { path, before: beforeOf(after, path), after };
        this.#edits.set(path, edit);
        journal.append({ edit, at: Date.now() });
      }
    });
  }

  /** The state from before the run, unless someone else has changed the file since: undo must keep their work. */
  #stateToReturnTo(path: string, now: FileState): FileState {
    const earlier = this.#edits.get(path);
    if (earlier && sameState(earlier.after, now)) return earlier.before;
    if (!this.#baseline || this.#spans.length === 0) return now;
    if (attribution.changedOutsideCommands(path, this.#spans, this.#baseline.time)) return now;
    return earlier?.before ?? stateIn(this.scope.store, this.#baseline, path) ?? now;
  }

  async #locked<T>(work: (journal: JournalFile) => Promise<T> | T): Promise<T> {
    const journal = await this.#journal;
    return this.scope.store.locked(() => work(journal));
  }
}
