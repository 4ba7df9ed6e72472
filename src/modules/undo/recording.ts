// Gives each run a Recorder, chooses for each call between watching and comparing, and tells the user what undo cannot
// cover. A failure here never stops the run: only the user's no does.

import type { PendingCall, Pith, RunningCommand } from "../../core.ts";
import { canonicalPath, messageOf, orUndefined, within } from "../../core.ts";
import { oneLine } from "../../shared/text.ts";
import type { Observer, Change as Report } from "../../shared/watching.ts";
import { changedFiles, gapWarning, listOfPaths } from "./describe.ts";
import { pathFromBytes } from "./disk.ts";
import { openScope } from "./open-scope.ts";
import { prune, trim } from "./prune.ts";
import { Recorder } from "./recorder.ts";

const LABEL_LENGTH = 60;
const SHOW_STATUS_AFTER_MS = 500;
/** A database that changes all the time is copied again for each call. This much starts a search for needless copies. */
const SWEEP_AFTER_BYTES = 32 * 1024 * 1024;
const MORE_ROOM = "More disk space, or a higher undo.maxMegabytes, would help.";

export class Recording implements Observer {
  #recorder: Recorder | undefined;
  /** Whether the recorder is this run's. An earlier run's stays for its background jobs. */
  #isInRun = false;
  #hasJobs = false;
  /** The running calls by id, and whether the watcher is blind to each. */
  readonly #calls = new Map<string, boolean>();
  #unwatchedCommands: RunningCommand[] = [];
  /** Calls begin and end at any time, but the recorder takes them one by one. */
  #queue: Promise<unknown> = Promise.resolve();
  /** The user's answer about lost files, which holds until the calls end. */
  #mayLose: Promise<boolean> | undefined;
  /** The paths that the user has let go without a copy. */
  readonly #givenUp = new Set<string>();
  /** The user's yes to runs without a journal, which holds until one can be written again. */
  #mayGoUnrecorded = false;
  #sweptAtBytes = 0;

  constructor(private readonly pith: Pith) {}

  before(report: Report): Promise<void> | undefined {
    const recorder = this.#recorder;
    const decoded = (path: string): string => pathFromBytes(Buffer.from(path, "latin1"));
    const change = report.isRaw
      ? { ...report, path: decoded(report.path), from: report.from && decoded(report.from) }
      : report;
    return recorder && this.#recordOrAsk(recorder, [change.path], () => recorder.beforeChange(change));
  }

  missed(why: string): void {
    this.pith.ui.warnOnce(gapWarning(why));
    this.#recorder?.noteGap(why);
  }

  /** Throws if the user does not want to lose a file that the call would overwrite. */
  async beforeCall(prompt: string, pending: PendingCall): Promise<void> {
    const { ui } = this.pith;
    const begun = this.#inTurn(() => this.#begin(prompt, pending)).then(() => true);
    if (!(await within(SHOW_STATUS_AFTER_MS, begun))) {
      ui.show({ method: "setStatus", statusKey: "undo", statusText: "Saving files for undo" });
      await begun;
      ui.show({ method: "setStatus", statusKey: "undo" });
    }
    if (!this.#isInRun) await this.#askToGoUnrecorded();
    const [recorder, { writes }] = [this.#recorder, pending.effects];
    if (recorder && writes) await this.#recordOrAsk(recorder, writes, () => recorder.beforeWrite(writes));
  }

  noteCommand(command: RunningCommand): void {
    if (this.#hasUnwatchedCall()) this.#unwatchedCommands.push(command);
  }

  afterCall(id: string, leftJob = false): Promise<void> | undefined {
    if (!this.#calls.delete(id)) return undefined;
    this.#hasJobs ||= leftJob;
    return this.#inTurn(async () => {
      const recorder = this.#recorder;
      if (!recorder || this.#hasUnwatchedCall()) return;
      await recorder.endComparison();
      if (this.#calls.size === 0) {
        this.#mayLose = undefined;
        await recorder.afterCalls();
        this.#sweep(recorder);
      }
      // A job that nothing watches may change files between the calls too.
      this.#unwatchedCommands = this.#unwatchedCommands.filter((command) => command.isRunning());
      if (this.#unwatchedCommands.length > 0) await this.#compareFromNow(recorder);
    });
  }

  endRun(): Promise<void> {
    return this.#inTurn(async () => {
      const recorder = this.#recorder;
      if (!recorder || !this.#isInRun) return;
      this.#isInRun = false;
      this.#calls.clear();
      this.#unwatchedCommands = [];
      const files = changedFiles(recorder.scope, await recorder.end());
      if (files.length > 0) await this.pith.emit({ type: "files_changed", files });
      if (!this.#hasJobs) this.#closeRecorder();
      if (recorder.scope.store.addedBytes > 0) prune(recorder.scope, recorder.ownRun);
    });
  }

  /** Brings the journal up to date with what background jobs have done since the run. */
  settle(): Promise<void> {
    return this.#inTurn(() => this.#recorder?.settle());
  }

  close(): Promise<void> {
    return this.#inTurn(() => this.#closeRecorder());
  }

  async #begin(prompt: string, pending: PendingCall): Promise<void> {
    const { call, effects, signal } = pending;
    const recorder = this.#isInRun && this.#recorder ? this.#recorder : await this.#startRun(prompt);
    const onlyWrites = effects.writes !== undefined && effects.command === undefined;
    const status = onlyWrites
      ? undefined
      : await this.pith.fire("watch_status", { pending, folders: [], isWatched: false });
    recorder.coverage.add(status?.folders ?? []);
    this.#hasJobs ||= effects.background === true;
    // Beside a job that nothing watches, an edit must not be taken together with what came before it.
    const startsAfresh = onlyWrites && recorder.isComparing && !this.#hasUnwatchedCall();
    if (startsAfresh) await recorder.endComparison();
    this.#calls.set(call.id, status?.isWatched === false);
    if (startsAfresh || (status?.isWatched === false && !recorder.isComparing))
      await this.#compareFromNow(recorder, signal);
  }

  async #startRun(prompt: string): Promise<Recorder> {
    const { session } = this.pith;
    const sessionFile = session.file && canonicalPath(session.file);
    const header = {
      session: session.header.id,
      label: oneLine(this.pith.mask(prompt), LABEL_LENGTH) || "queued messages",
      prompt,
      sessionFile,
    };
    const recorder = await Recorder.start(await openScope(this.pith), header);
    this.#closeRecorder();
    this.#recorder = recorder;
    this.#isInRun = true;
    this.#mayGoUnrecorded = false;
    this.#sweptAtBytes = 0;
    return recorder;
  }

  #closeRecorder(): void {
    const recorder = this.#recorder;
    this.#recorder = undefined;
    recorder?.close();
  }

  async #compareFromNow(recorder: Recorder, signal?: AbortSignal): Promise<void> {
    try {
      const unsafe = await recorder.beginComparison(signal);
      const problem = `Undo has no room for a copy of ${listOfPaths(recorder.scope, unsafe.sort())}`;
      if (unsafe.length > 0)
        this.pith.ui.warnOnce(`${problem}, so what a command overwrites there is lost. ${MORE_ROOM}`);
    } catch (error) {
      if (!signal?.aborted) this.missed(messageOf(error));
    }
  }

  /** `record` gives the paths whose old state it cannot keep. Where nobody can be asked, the user is told. */
  #recordOrAsk(recorder: Recorder, paths: string[], record: () => string[]): Promise<void> | undefined {
    // A record that fails, as on a full disk, keeps nothing.
    const unkept = orUndefined(record) ?? paths.filter((path) => recorder.coverage.covers(path));
    const lost = unkept.filter((path) => !this.#givenUp.has(path));
    if (lost.length === 0) return undefined;
    const { ui } = this.pith;
    const names = listOfPaths(recorder.scope, lost);
    const problem = `Undo cannot keep a copy of ${names}, which is about to be changed for good. ${MORE_ROOM}`;
    if (!ui.available && !this.#mayLose) ui.warn(problem);
    const message = `${problem}\nYour answer holds for the rest of this call.`;
    this.#mayLose ??= ui.available ? this.#askToGoOn(message) : Promise.resolve(true);
    return this.#mayLose.then((isAllowed) => {
      if (!isAllowed) throw new Error(`The user did not allow a change to ${names}, because undo cannot keep a copy.`);
      for (const path of lost) this.#givenUp.add(path);
      // The step may have been closed while the user thought.
      orUndefined(record);
    });
  }

  /** For a run whose journal could not be begun, as on a full disk. A warning has named the cause. */
  async #askToGoUnrecorded(): Promise<void> {
    if (this.#mayGoUnrecorded || !this.pith.ui.available) return;
    const message = "Nothing that this run changes could be undone.\nA yes holds until undo can record again.";
    this.#mayGoUnrecorded = await this.#askToGoOn(message);
    if (!this.#mayGoUnrecorded) throw new Error("The user did not allow this call, because undo cannot record it.");
  }

  async #askToGoOn(message: string): Promise<boolean> {
    const { ui, signal } = this.pith;
    return (await ui.select("Go on without undo?", ["No", "Yes"], { message, signal })) === "Yes";
  }

  #sweep({ scope: { store }, ownRun }: Recorder): void {
    if (store.largeCopiedBytes - this.#sweptAtBytes < SWEEP_AFTER_BYTES) return;
    this.#sweptAtBytes = store.largeCopiedBytes;
    trim(store, Infinity, ownRun);
  }

  #hasUnwatchedCall(): boolean {
    return this.#calls.values().some(Boolean);
  }

  #inTurn(work: () => unknown): Promise<void> {
    const warn = (error: unknown): void => this.pith.ui.warnOnce(`Undo cannot cover this run: ${messageOf(error)}`);
    const done = this.#queue.then(work).then(() => {}, warn);
    this.#queue = done;
    return done;
  }
}
