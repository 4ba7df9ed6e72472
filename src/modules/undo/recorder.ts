// Writes one run's journal, from the reports of the watcher, from the files that a tool declares, and from comparisons.
//
// A report opens a step: the old state goes into the store and the journal, and only then does the change happen. The
// step closes, with the new state, as soon as the command has finished with the path, not when the command ends. So in
//
//   sed -i s/a/b/ f; npm test
//
// a save of `f` by the user during the tests is no part of the run, and undo finds `f` "changed afterwards".
//
// While a step is open, the user may save its file, and writes through an open file are not reported. A save that puts
// another file at the path is known to be theirs, since a command's would have been reported. Of a write in place, long
// after the report, nobody can say whose it is. The step is then marked, and if the run goes on to destroy that content,
// it is copied first.
//
// Unpacking and installing make thousands of files in new folders. A folder that is only a moment old holds nothing that
// could be lost, so a step in there needs no look at the disk, and its line in the journal can wait.

import { renameSync, rmSync, type Stats, utimesSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { foldersDownTo, orUndefined } from "../../core.ts";
import type { Change as Report } from "../../shared/watching.ts";
import { Coverage } from "./coverage.ts";
import { directStats, isOlderThan, parentOf, pathsBeneath, statsAt } from "./disk.ts";
import * as files from "./file-state.ts";
import { headsOf } from "./git/folders.ts";
import { changesOf, isWorthUndoing, MOVED_HERE } from "./history.ts";
import { JournalFile, type JournalHeader, type Step, VERSION } from "./journal.ts";
import { filesBeingWritten, isBusy } from "./processes.ts";
import type { OwnRun } from "./prune.ts";
import { HEARTBEAT_MS, NEW_FOLDER_MS, recoverKilledRuns } from "./recovery.ts";
import { noteProject, type Scope } from "./scope.ts";
import { changesSince, inodesIn, readSnapshot, type Snapshot, snapshotText, takeSnapshot } from "./snapshot.ts";
import type { Fate } from "./store.ts";

/** After this long, a reported call has taken effect, however busy its process is. */
const SURELY_DONE_MS = 500;
/** A write that comes this soon after its report counts as the command's. */
const PROMPT_WRITE_MS = 250;
const MAX_POSSIBLE_SAVES = 5;
const REPLACED: files.FileState = { kind: "uncopied", why: "someone else replaced it meanwhile" };
/** Reading new files in the middle of a burst, such as an unpacking, would slow the command. They may wait this long. */
const BURST_MS = 10_000;
/** The most that closing steps may take while commands or jobs run. */
const SHARE_OF_TIME = 0.02;
/** /diff needs the new content too, in case the user changes the file. This is for each call. */
const MAX_COPIES_FOR_DIFF = 200;

interface OpenStep {
  step: Step;
  /** The thread that made the last report, and when. */
  pid: number;
  reportedAt: number;
  /** The file that the last report was to write in place. */
  inode?: number;
}

export class Recorder {
  readonly coverage: Coverage;
  readonly #steps: Step[] = [];
  readonly #open = new Map<string, OpenStep>();
  /** When commands made these folders. */
  readonly #newFolders = new Map<string, number>();
  /** The open steps in new folders that the journal does not have yet. After a kill, recovery.ts finds their files. */
  readonly #unwritten = new Set<Step>();
  /** The last closed step of each path. */
  readonly #closed = new Map<string, Step>();
  /** The versions that undo would return to. One may have no copy yet, as long as its file still exists. */
  readonly #oldVersions = new Set<string>();
  /** By inode: whether a file that is older than the run was first seen at a path where the run put it. */
  readonly #isFromOutside = new Map<number, boolean>();
  /** For each file that the run hard-linked, all its names: a write to one changes the others too. */
  readonly #linkedNames = new Map<string, Set<string>>();
  /** By path: the step that left a content there which may be the user's, and how many such contents have been copied. */
  readonly #inDoubt = new Map<string, Step>();
  readonly #possibleSaves = new Map<string, number>();
  /** The paths that running tools have declared. Their steps stay open until those tools end. */
  readonly #declared = new Set<string>();
  /** While a comparison is open, it alone records what it covers. A report then says only that a change is the run's. */
  #comparison: { snapshot: Snapshot; at: number; reported: Set<string> } | undefined;
  #lastSnapshot: Snapshot | undefined;
  readonly #startedAt = Date.now();
  /** Whether no report has come since the last tick. */
  #isQuiet = true;
  #nextClosingAt = 0;
  #copiesForDiff = 0;
  #lastCallEndedAt = 0;
  #hasGap = false;
  /** Whether a command has moved something here from a place that is not covered. */
  #hasMovedIn = false;
  #timer: Timer | undefined;

  private constructor(
    readonly scope: Scope,
    readonly journal: JournalFile,
    sessionFile: string | undefined,
    private readonly unlock: (() => void) | undefined,
  ) {
    this.coverage = new Coverage(scope, sessionFile);
    scope.store.room = scope.maxBytes;
  }

  static start(scope: Scope, header: Omit<JournalHeader, "kind">): Promise<Recorder> {
    return scope.store.locked(async () => {
      noteProject(scope);
      await recoverKilledRuns(scope);
      const journal = new JournalFile(scope.store);
      const unlock = journal.tryLock();
      const heads = await headsOf(scope, []);
      journal.begin([{ version: VERSION, time: Date.now(), root: scope.root, kind: "run", ...header, heads }]);
      return new Recorder(scope, journal, header.sessionFile, unlock);
    });
  }

  get isComparing(): boolean {
    return this.#comparison !== undefined;
  }

  get ownRun(): OwnRun {
    return { id: this.journal.id, states: [...this.#open.values()].map(({ step }) => step.before) };
  }

  noteGap(gap: string): void {
    this.#hasGap = true;
    orUndefined(() => this.journal.append([{ gap }]));
  }

  /** Call before a command's change goes on. Gives the paths whose old state it would destroy for good. */
  beforeChange(report: Report): string[] {
    if (this.#notedInNewFolder(report)) return [];
    const { kind, path, from, pid, isFolder } = report;
    const { coverage } = this;
    // This is most of an install or a build.
    if (!from && !coverage.covers(path) && !this.#linkedNames.has(path)) return [];
    if (from) {
      // This may put older files into a new folder.
      this.#newFolders.clear();
      this.#catchUp();
      this.#hasMovedIn ||= !coverage.covers(from) && coverage.covers(path);
    }
    const fates: [string, Fate][] = [];
    const addMove = (source: string, target: string): void => {
      const moved = (inner: string): string => target + inner.slice(source.length);
      const enters = (folder: string): boolean => coverage.enters(folder) || !coverage.isGenerated(folder);
      for (const inner of [source, ...pathsBeneath(source, enters)]) {
        fates.push([inner, coverage.staysCovered(moved(inner)) ? "left" : "moved away"], [moved(inner), "left"]);
        if (this.#linkedNames.has(inner)) this.#addName(inner, moved(inner));
      }
    };
    if (kind === "remove" || kind === "rename") fates.push([path, "unlinked"]);
    if (kind === "write" || kind === "mode") {
      for (const name of this.#linkedNames.get(path) ?? [path])
        fates.push([name, kind === "write" ? "overwritten" : "left"]);
    }
    if (kind === "create" && !statsAt(path)) {
      fates.push([path, "left"]);
      if (isFolder && !this.#comparison && !this.#open.has(path) && coverage.staysCovered(`${path}/file`))
        this.#newFolders.set(path, Date.now());
    }
    if (kind === "create" && from) this.#addName(from, path);
    else if (from && (coverage.covers(from) || coverage.covers(path))) addMove(from, path);
    if (kind === "exchange" && from) addMove(path, from);
    return fates.filter(([one, fate]) => coverage.covers(one) && !this.#openStep(one, fate, pid)).map(([one]) => one);
  }

  /** The same for a tool that declares the files that it writes, wherever they are. */
  beforeWrite(paths: string[]): string[] {
    // A write also makes the folders that lead to its file.
    const newFolders = paths.flatMap((path) => foldersDownTo(dirname(path)).filter((folder) => !statsAt(folder)));
    const all = [...newFolders, ...paths];
    for (const path of all) this.#declared.add(path);
    return all.filter((path) => !this.#openStep(path, "overwritten", 0));
  }

  /** Call before a call that the watcher cannot see. Gives the paths that have no copy. */
  async beginComparison(signal?: AbortSignal): Promise<string[]> {
    const { scope, journal } = this;
    const previous = this.#lastSnapshot ?? readSnapshot(scope.store.pathOf("snapshot"));
    const snapshot = await takeSnapshot(scope, this.coverage, previous, signal);
    if (!this.#lastSnapshot || !Bun.deepEquals(snapshot, this.#lastSnapshot)) {
      // Overwriting the file would make ext4 flush it.
      rmSync(journal.snapshotPath, { force: true });
      writeFileSync(journal.snapshotPath, snapshotText(snapshot), { mode: 0o600 });
    }
    journal.append([{ isComparing: true }]);
    this.#lastSnapshot = snapshot;
    this.#comparison = { snapshot, at: Date.now(), reported: new Set() };
    this.#keepTicking();
    return [...snapshot.entries.entries().flatMap(([path, { isUnsafe }]) => (isUnsafe ? [path] : []))];
  }

  async endComparison(): Promise<void> {
    if (!this.#comparison) return;
    const { snapshot, at, reported } = this.#comparison;
    const changes = await changesSince(this.scope, this.coverage, snapshot).finally(() => {
      this.#comparison = undefined;
    });
    const steps = changes
      .filter(({ path }) => !this.#open.has(path))
      .map((change): Step => ({ ...change, at, isUnattributed: !reported.has(change.path) || undefined }));
    for (const step of steps) this.#remember(step);
    const isAnyNew = steps.some(({ before }) => before.kind === "none");
    for (const inode of isAnyNew ? inodesIn(snapshot) : []) this.#isFromOutside.getOrInsert(inode, false);
    this.#noteNewStates(steps);
    this.journal.append([...steps.map((step) => ({ step })), { isComparing: false }]);
  }

  /** Call when no call runs any more. */
  async afterCalls(): Promise<void> {
    this.#declared.clear();
    this.settle();
    this.#copiesForDiff = 0;
    // A move in the session tree goes by time, so the result must be saved later than its steps were opened.
    while (Date.now() === this.#steps.at(-1)?.at) await Bun.sleep(1);
    this.#lastCallEndedAt = Date.now();
  }

  /** Gives each open step its new state. */
  settle(): void {
    const open = [...this.#open.values()];
    if (open.length === 0) return;
    // A job's last call may not have taken effect yet.
    const recent = open.filter(({ reportedAt }) => Date.now() - reportedAt < SURELY_DONE_MS);
    const busy = new Set([...new Set(recent.map(({ pid }) => pid))].filter(isBusy));
    const underWay = recent.filter(({ pid }) => busy.has(pid)).map(({ step }) => step.path);
    this.#closeSteps(open, new Set([...underWay, ...beingWrittenAmong(open)]));
    noteProject(this.scope);
  }

  /** Makes the run available to undo, and gives its changes. Until `close`, its background jobs are still recorded. */
  async end(): Promise<files.Change[]> {
    await this.endComparison();
    await this.afterCalls();
    const changes = changesOf(this.#steps);
    this.journal.append([{ hasEnded: true, heads: changes.length > 0 ? await headsOf(this.scope, changes) : {} }]);
    noteProject(this.scope);
    this.scope.store.saveSize();
    return changes;
  }

  /** A run that changed nothing leaves no journal. */
  close(): void {
    const { journal, scope } = this;
    clearInterval(this.#timer);
    try {
      this.settle();
      if (this.#lastSnapshot) renameSync(journal.snapshotPath, scope.store.pathOf("snapshot"));
      if (!this.#hasGap && !isWorthUndoing(changesOf(this.#steps))) rmSync(journal.path, { force: true });
      scope.store.saveSize();
    } finally {
      journal.close();
      this.unlock?.();
    }
  }

  #addName(path: string, name: string): void {
    const names = this.#linkedNames.getOrInsertComputed(path, () => new Set([path]));
    this.#linkedNames.set(name, names.add(name));
  }

  /** Takes the quick way for a file in a new folder. False if the report needs the usual one. */
  #notedInNewFolder({ kind, path, pid }: Report): boolean {
    if (kind !== "write" || this.#comparison) return false;
    const [now, folder] = [Date.now(), parentOf(path)];
    const isNew = now - (this.#newFolders.get(folder) ?? 0) < NEW_FOLDER_MS && this.#open.has(folder);
    if (!isNew || this.#open.has(path) || this.#closed.has(path)) return false;
    const step = { path, before: files.NONE, at: now };
    this.#steps.push(step);
    this.#unwritten.add(step);
    this.#open.set(path, { step, pid, reportedAt: now });
    this.#isQuiet = false;
    return true;
  }

  #catchUp(): void {
    if (this.#unwritten.size === 0) return;
    this.journal.append([...this.#unwritten].map(({ path, before, at }) => ({ step: { path, before, at } })));
    this.#unwritten.clear();
  }

  /** False if the old state is about to be lost. */
  #openStep(path: string, fate: Fate, pid: number): boolean {
    const { store } = this.scope;
    this.#noticeSave(path, fate);
    if (this.#hasMovedIn && fate !== "left") this.#closeIfMovedHere(path);
    const open = this.#open.get(path);
    if (!open && this.#comparison && this.coverage.covers(path)) return Boolean(this.#comparison.reported.add(path));
    const reportedAt = Date.now();
    this.#isQuiet = false;
    if (open) Object.assign(open, { pid, reportedAt, inode: fate === "overwritten" && pid ? open.inode : undefined });
    const stats = open && (fate === "left" || this.#oldVersions.size === 0) ? undefined : statsAt(path);
    // This may be an old state that was only renamed so far.
    const isSafe =
      !stats?.isFile() || !this.#oldVersions.has(files.versionOf(path, stats)) || store.keepWhole(path, stats, fate);
    if (open) return isSafe;

    this.coverage.beforeChange(path);
    const { state, isLost } = this.#runsOwnState(path, stats) ?? store.keep(path, stats, fate);
    if (stats) this.#isFromOutside.getOrInsert(stats.ino, false);
    const step = { path, before: state, at: reportedAt };
    // After the folder is gone, nobody could tell that it was a build folder.
    if (state.kind === "folder") this.coverage.isGenerated(path);
    this.journal.append([{ step }]);
    this.#remember(step);
    const inode = fate === "overwritten" && pid && stats?.isFile() ? stats.ino : undefined;
    this.#open.set(path, { step, pid, reportedAt: Date.now(), inode });
    this.#keepTicking();
    return isSafe && !isLost;
  }

  /** Call before a change to a path. The user may have saved there while its last step was open. */
  #noticeSave(path: string, fate: Fate): void {
    const open = this.#open.get(path);
    if (open && Date.now() - open.reportedAt > PROMPT_WRITE_MS && !this.#unwritten.has(open.step)) {
      const author = authorOf(open, statsAt(path));
      if (author === "user") this.#closeSteps([open]);
      if (author === "unknown") this.#doubt(open.step);
    }
    const step = fate === "left" ? undefined : this.#inDoubt.get(path);
    if (!step) return;
    this.#inDoubt.delete(path);
    const [stats, count] = [statsAt(path), this.#possibleSaves.get(path) ?? 0];
    const content = stats && count < MAX_POSSIBLE_SAVES ? files.smallContent(path, stats) : undefined;
    if (!content) return;
    this.#possibleSaves.set(path, count + 1);
    step.possibleSaves = [...(step.possibleSaves ?? []), this.scope.store.put(content)];
    this.journal.append([{ step: { path, possibleSaves: step.possibleSaves } }]);
  }

  /** In `mv /tmp/a .; sed -i s/x/y/ a`, the second change needs a step of its own, which keeps what was moved here. */
  #closeIfMovedHere(path: string): void {
    const open = this.#open.get(path);
    if (open && this.#isMovedHere(open.step, statsAt(path))) this.#closeSteps([open]);
  }

  /** After `mv /tmp/data.csv .`, undo must not delete the new file, because it cannot bring the old one back. */
  #isMovedHere({ before }: Step, stats: Stats | undefined): boolean {
    if (before.kind !== "none" || !stats?.isFile() || stats.nlink > 1) return false;
    return isOlderThan(this.#startedAt, stats) && this.#isFromOutside.getOrInsert(stats.ino, true);
  }

  #doubt(step: Step): void {
    step.isUnattributed = true;
    this.#inDoubt.set(step.path, step);
  }

  /** What the run itself left needs no copy, except for a move to a point between two calls. That is worth a small one. */
  #runsOwnState(path: string, stats: Stats | undefined): ReturnType<Scope["store"]["keep"]> | undefined {
    const last = this.#closed.get(path);
    if (last?.after?.kind !== "file" || files.sameState(last.before, last.after)) return undefined;
    // The user may have built on the run's commit meanwhile.
    if (files.isGitObject(path) || last.skipReason === MOVED_HERE) return undefined;
    if (last.at < this.#lastCallEndedAt && !files.isVersion(last.after.id)) return undefined;
    const state = files.stateSince(last.after, path, stats);
    return files.sameState(state, last.after) ? { state } : undefined;
  }

  #remember(step: Step): void {
    this.#steps.push(step);
    const last = this.#closed.get(step.path);
    const isRunsOwn = last?.after && files.sameState(last.after, step.before);
    const id = files.idOf(step.before);
    if (id && files.isVersion(id) && !isRunsOwn) this.#oldVersions.add(id);
  }

  /** The paths in `unfinished` get their new state too, but stay open for a later one. */
  #closeSteps(open: OpenStep[], unfinished?: Set<string>): void {
    const look = directStats();
    const steps: Step[] = [];
    for (const one of open) {
      const [{ step }, stats] = [one, look(one.step.path)];
      const author = authorOf(one, stats);
      if (author === "unknown") this.#doubt(step);
      if (author === "user") this.#inDoubt.delete(step.path);
      step.after = author === "user" ? REPLACED : files.stateSince(step.before, step.path, stats);
      const isClosed = !unfinished?.has(step.path) && this.#open.delete(step.path);
      const cameAndWent = isClosed && step.after.kind === "none" && this.#unwritten.delete(step);
      if (!cameAndWent) steps.push(step);
    }
    this.#catchUp();
    this.#noteNewStates(steps);
    this.journal.append(
      steps.map(({ path, after, skipReason, isUnattributed }) => ({
        step: { path, after, skipReason, isUnattributed },
      })),
    );
  }

  #noteNewStates(steps: Step[]): void {
    const { store } = this.scope;
    for (const step of steps) {
      const { path, before, after } = step;
      this.#closed.set(path, step);
      if ([before, after].some((state) => state?.kind === "folder") && this.coverage.isGenerated(path))
        step.skipReason = "a dependency or build folder";
      if (after?.kind !== "file") continue;
      store.release(after.id);
      const stats = statsAt(path);
      if (!files.isVersion(after.id) && this.#copiesForDiff++ < MAX_COPIES_FOR_DIFF) store.keep(path, stats, "left");
      if (this.#isMovedHere(step, stats)) step.skipReason = MOVED_HERE;
    }
  }

  #keepTicking(): void {
    this.#timer ??= setInterval(() => orUndefined(() => this.#tick()), HEARTBEAT_MS).unref();
  }

  /** Shows that pith is still alive (recovery.ts), and closes the steps that commands have finished with. */
  #tick(): void {
    if (this.#open.size === 0 && !this.#comparison) {
      clearInterval(this.#timer);
      this.#timer = undefined;
      return;
    }
    const now = Date.now();
    utimesSync(this.journal.path, new Date(now), new Date(now));
    const isQuiet = this.#isQuiet;
    this.#isQuiet = true;
    if (now < this.#nextClosingAt) return;
    this.#closeFinishedSteps(now, isQuiet);
    // Commands wait while this runs, and looking into many processes is slow.
    this.#nextClosingAt = now + Math.min((Date.now() - now) / SHARE_OF_TIME, BURST_MS);
  }

  #closeFinishedSteps(now: number, isQuiet: boolean): void {
    const busy = new Map<number, boolean>();
    const hasTakenEffect = ({ step, pid, reportedAt }: OpenStep): boolean => {
      if (this.#declared.has(step.path)) return false;
      if (isQuiet && !busy.getOrInsertComputed(pid, isBusy)) return true;
      return now - reportedAt > (isQuiet || step.before.kind !== "none" ? SURELY_DONE_MS : BURST_MS);
    };
    const due = [...this.#open.values()].filter(hasTakenEffect);
    const beingWritten = beingWrittenAmong(due);
    const finished = due.filter(({ step }) => !beingWritten.has(step.path));
    if (finished.length > 0) this.#closeSteps(finished);
  }
}

/** Who made the file that is at an open step's path now. */
function authorOf({ pid, reportedAt, inode }: OpenStep, stats: Stats | undefined): "run" | "user" | "unknown" {
  if (!pid || !stats?.isFile()) return "run";
  const isLate = Math.min(stats.mtimeMs, stats.ctimeMs) > reportedAt + PROMPT_WRITE_MS;
  const isReplaced = inode !== undefined && inode !== stats.ino;
  // An overlay file system may give a file another inode at its first write, so the inode alone proves nothing.
  if (isLate && isReplaced) return "user";
  return isLate || isReplaced ? "unknown" : "run";
}

function beingWrittenAmong(steps: OpenStep[]): Set<string> {
  const look = directStats();
  const hasCommandsFile = steps.some(({ step, pid }) => pid > 0 && look(step.path)?.isFile());
  return hasCommandsFile ? filesBeingWritten() : new Set();
}
