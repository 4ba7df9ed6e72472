// Writes one run's journal. A file tool costs a copy of its one file. Commands can change anything,
// so they share one snapshot of the project, and the journal notes when they ran.

import { utimes } from "node:fs";
import { dirname } from "node:path";
import { foldersDownTo, statsOf } from "../../core/io/paths.ts";
import { messageOf } from "../../core/io/values.ts";
import { type Change, capture, type FileState, NONE, sameState } from "./file-state.ts";
import { appendLine, type Journal, journalFile, lockJournal, type Origin, startJournal } from "./journal.ts";
import { takeSnapshot } from "./scan.ts";
import type { Scope } from "./scope.ts";
import { HEARTBEAT_MS, settle, settleAbandoned } from "./settle.ts";
import { compareSnapshots, pathCount, type Snapshot, stateIn } from "./snapshot.ts";
import { missedCommands, type Span } from "./timing.ts";

/** The user may save files while the model thinks. After this many times its cost, a snapshot is taken again. */
const FRESH_FOR_SCANS = 20;
/** Between two commands, such saves are looked for after a long pause, where the project is small enough to look unnoticed. */
export const LONG_PAUSE_MS = 500;
const SMALL_PROJECT_PATHS = 10_000;

export class Recorder {
  readonly #id: Promise<string>;
  readonly #edits = new Map<string, Change>();
  readonly #spans: Span[] = [];
  #release: (() => void) | undefined;
  #preparing: Promise<string | undefined> | undefined;
  #baseline: Snapshot | undefined;
  #staleAt = Infinity;
  #running = 0;
  #heartbeat: Timer | undefined;
  readonly #signal?: AbortSignal;

  /** `signal` gives up the first snapshot. */
  constructor(
    readonly scope: Scope,
    origin: Omit<Origin, "kind">,
    signal?: AbortSignal,
  ) {
    this.#signal = signal;
    this.#id = scope.store.locked(async () => {
      await settleAbandoned(scope);
      const id = startJournal(scope.store, { kind: "run", ...origin });
      this.#release = lockJournal(scope.store, id);
      return id;
    });
  }

  /** Takes the snapshot, or gives the reason why not. Once a command has run, the snapshot stays. */
  prepare(): Promise<string | undefined> {
    if (this.#spans.length === 0 && Date.now() > this.#staleAt) {
      this.#preparing = undefined;
      this.#staleAt = Infinity;
    }
    this.#preparing ??= this.#locked(async (id) => {
      const [snapshot, baseline] = await takeSnapshot(this.scope, this.#signal);
      appendLine(this.scope.store, id, { baseline });
      this.#baseline = snapshot;
      this.#staleAt = Date.now() + FRESH_FOR_SCANS * (Date.now() - snapshot.time + 1);
      return undefined;
    }).catch(messageOf);
    return this.#preparing;
  }

  /** Returns the function to call when the command has ended. */
  async beforeCommand(): Promise<() => void> {
    const { store } = this.scope;
    const [id, gap] = [await this.#id, await this.prepare()];
    // A look that fails must not keep the command from being noted.
    await this.#noteSaves().catch(() => {});
    const span: Span = [Date.now(), Infinity];
    this.#spans.push(span);
    if (this.#running++ === 0) {
      appendLine(store, id, { busy: span[0], gap });
      // After a crash, the journal's own time tells until when the command ran.
      const touch = (): unknown => utimes(journalFile(store, id), new Date(), new Date(), () => {});
      this.#heartbeat = setInterval(touch, HEARTBEAT_MS).unref();
    }
    return () => {
      span[1] = Date.now();
      if (--this.#running > 0) return;
      clearInterval(this.#heartbeat);
      appendLine(store, id, { idle: span[1] });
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
    return this.#locked(async (id) => {
      if (this.#running > 0) appendLine(this.scope.store, id, { idle: Date.now() });
      const journal = await settle(this.scope, id);
      this.#release?.();
      return journal;
    });
  }

  /** The next command may destroy what the user has saved since the last, so that becomes the state to return to. */
  async #noteSaves(): Promise<void> {
    const [baseline, pause] = [this.#baseline, Date.now() - (this.#spans.at(-1)?.[1] ?? Infinity)];
    if (!baseline || this.#running > 0 || pause < LONG_PAUSE_MS || pathCount(baseline) > SMALL_PROJECT_PATHS) return;
    const saved = await this.#locked(async () => {
      const [now] = await takeSnapshot(this.scope);
      const changes = compareSnapshots(this.scope.store, baseline, now);
      return changes
        .filter(({ path, after }) => after.kind === "file" && !sameState(after, this.#edits.get(path)?.after ?? NONE))
        .map(({ path }) => path)
        .filter((path) => missedCommands(path, this.#spans, baseline.time));
    });
    await this.#noteEdits(saved, (now) => now);
  }

  #noteEdits(paths: string[], beforeOf: (now: FileState, path: string) => FileState): Promise<void> {
    return this.#locked((id) => {
      for (const path of paths) {
        const after = capture(this.scope, path);
        const edit = { path, before: beforeOf(after, path), after };
        this.#edits.set(path, edit);
        appendLine(this.scope.store, id, { edit, at: Date.now() });
      }
    });
  }

  /** The state from before the run, unless someone else has changed the file since: undo must keep their work. */
  #stateToReturnTo(path: string, now: FileState): FileState {
    const earlier = this.#edits.get(path);
    if (earlier && sameState(earlier.after, now)) return earlier.before;
    if (!this.#baseline || this.#spans.length === 0) return now;
    if (missedCommands(path, this.#spans, this.#baseline.time)) return now;
    return earlier?.before ?? stateIn(this.scope.store, this.#baseline, path) ?? now;
  }

  async #locked<T>(work: (id: string) => Promise<T> | T): Promise<T> {
    const id = await this.#id;
    return this.scope.store.locked(() => work(id));
  }
}
