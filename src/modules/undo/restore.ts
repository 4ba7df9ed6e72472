// Carries out a plan, as a transaction. First all that it will replace goes into the store, and all its steps into a
// journal. Then each file is made under another name and renamed, so it is always either old or new. The journal ends
// last. A journal without an end is finished by the next try, and one with an end can be reversed like a run.

import * as fs from "node:fs";
import { CANNOT_SWAP, codeOf, copyAttributes, messageOf, orUndefined, replaceFile } from "../../core.ts";
import { directStats, onDisk, parentOf, stampOf, statsAt } from "./disk.ts";
import { type File, type Item, idOf, isVersion, sameState, stateOf, stateSince, versionOf } from "./file-state.ts";
import { headsOf } from "./git/folders.ts";
import { byPath, type Reversal } from "./history.ts";
import { JournalFile, VERSION } from "./journal.ts";
import { pauser } from "./pause.ts";
import { CHANGED, KEPT, type Plan } from "./plan.ts";
import { noteProject, type Scope } from "./scope.ts";
import { NO_COPY } from "./store.ts";

const TEMPORARY = ".pith-undo.tmp";

export interface Restored extends Plan {
  /** The steps that the next try takes again. */
  failed: Item[];
  /** Something was left alone that the user did not ask to keep. */
  hasLeftovers: boolean;
  /** Nothing could be restored, so the same reversal stays next in line. */
  isStillNext: boolean;
}

export interface Progress {
  signal?: AbortSignal;
  /** From 0 to 1. */
  onProgress?(share: number): void;
}

/** Takes only the steps that the user approved, and only on files that have not changed since. */
export function restore(scope: Scope, reversal: Reversal, plan: Plan, progress: Progress = {}): Promise<Restored> {
  return scope.store.locked(async () => {
    const { kind, session, label, prompt, toggles, journals, unfinished } = reversal;
    const changes = plan.steps.map(({ path, now, wanted }) => ({ path, before: now, after: wanted }));
    const headsNow = await headsOf(scope, changes);
    if (Object.entries(headsNow).some(([folder, head]) => !Bun.deepEquals(plan.heads[folder] ?? head, head)))
      throw new Error("Git has moved on since the preview. Nothing was changed, so try again.");
    const transaction = new Transaction(scope, plan.steps, progress);
    const steps = await transaction.keepWhatItReplaces();
    const leftAlone = [...plan.leftAlone, ...plan.steps.filter(({ reason }) => reason)];
    const hasLeftovers = leftAlone.some(({ path, reason }) => reason !== KEPT && !plan.git.isNote(path));
    const isStillNext = steps.length === 0 && hasLeftovers && !unfinished;
    const outcome = { ...plan, steps, leftAlone, failed: [], hasLeftovers, isStillNext };
    if (isStillNext) return outcome;

    const journal = new JournalFile(scope.store, unfinished?.id);
    try {
      const [time, reverses] = [Date.now(), journals.map(({ id }) => id)];
      const header = { version: VERSION, time, root: scope.root, kind, session, label, prompt, toggles, reverses };
      const all = [...steps, ...closedFoldersAbove(steps)].sort(byPath);
      const planned = new Set(unfinished?.steps.map(({ path }) => path));
      const lines = all.flatMap(({ path, now, wanted }) =>
        planned.has(path) ? [] : { step: { path, before: now, after: wanted, at: time } },
      );
      if (unfinished) journal.append([{ root: scope.root }, ...lines]);
      else journal.begin([{ ...header, heads: plan.heads }, ...lines]);
      journal.flush();
      for (const folder of new Set([...planned].map(parentOf)))
        orUndefined(() => fs.rmSync(onDisk(`${folder}/${TEMPORARY}`)));
      await transaction.apply(all);
      for (const { after } of unfinished?.steps ?? []) scope.store.release(idOf(after));
      const failed = all.filter(({ reason }) => reason);
      if (failed.length === 0) journal.append([{ hasEnded: true, hasLeftovers, heads: await headsOf(scope, changes) }]);
      noteProject(scope);
      return { ...outcome, steps: steps.filter(({ reason }) => !reason), failed };
    } finally {
      journal.close();
    }
  });
}

/** A read-only folder that the plan does not change must be opened too, and closed again. */
function closedFoldersAbove(steps: Item[]): Item[] {
  const paths = new Set(steps.map(({ path }) => path));
  return [...new Set([...paths].map(parentOf))].flatMap((path) => {
    const state = stateOf(path, paths.has(path) ? undefined : statsAt(path));
    const isClosed = state.kind === "folder" && (state.mode & 0o700) !== 0o700;
    return isClosed ? { path, now: state, expected: state, wanted: state, stamp: "" } : [];
  });
}

/** A step that cannot be taken gets a `reason`. */
class Transaction {
  /** The versions that may be replaced: those that were kept, and those written here, which other hard links show too. */
  readonly #versions = new Set<string>();
  readonly #pause: ReturnType<typeof pauser>;
  #passes = 0;

  constructor(
    private readonly scope: Scope,
    private readonly steps: Item[],
    private readonly progress: Progress,
  ) {
    this.#pause = pauser(progress.signal);
    scope.store.room = scope.maxBytes;
  }

  /** Gives the steps that are still to be taken. */
  async keepWhatItReplaces(): Promise<Item[]> {
    const look = directStats();
    const wanted = new Set(this.steps.map((step) => idOf(step.wanted)));
    await this.#forEach(this.steps, (step) => {
      const { path, now, stamp } = step;
      const stats = look(path);
      if (stampOf(stats) !== stamp && !sameState(stateSince(now, path, stats), now)) throw new Error(CHANGED);
      if (!stats?.isFile() || now.kind !== "file") return;
      this.#versions.add(versionOf(path, stats));
      const { state, isLost } = this.scope.store.keep(path, stats, now.id === idOf(step.wanted) ? "left" : "unlinked");
      // Without a copy, only what the run itself made may go: that costs nothing but the redo.
      if (isLost && (step.objection || step.isUnattributed || wanted.has(now.id)))
        throw new Error("no room to keep a copy");
      step.now = state;
    });
    return this.steps.filter(({ reason }) => !reason);
  }

  async apply(steps: Item[]): Promise<void> {
    const { store } = this.scope;
    const folders = steps.filter(({ now, wanted }) => now.kind === "folder" || wanted.kind === "folder");
    for (const { path, now } of folders)
      if (now.kind === "folder" && (now.mode & 0o700) !== 0o700)
        orUndefined(() => fs.chmodSync(onDisk(path), now.mode | 0o700));
    try {
      await this.#forEach(steps.filter(mustRemove).reverse(), (step) => this.#remove(step));
      const made = new Set<string>();
      await this.#forEach(
        steps.filter(({ wanted }) => wanted.kind !== "none"),
        (step) => this.#create(step, made),
      );
    } finally {
      // Modes come last, because a folder's own mode may forbid filling it.
      for (const { path, wanted } of folders.reverse())
        if (wanted.kind === "folder" && statsAt(path)?.isDirectory())
          orUndefined(() => fs.chmodSync(onDisk(path), wanted.mode));
    }
    for (const { wanted, reason } of steps) if (!reason) store.release(idOf(wanted));
  }

  async #forEach(steps: Item[], action: (step: Item) => void): Promise<void> {
    for (const [index, step] of steps.entries()) {
      const pause = this.#pause();
      if (pause) await pause.then(() => this.progress.onProgress?.((this.#passes + index / steps.length) / 3));
      try {
        if (!step.reason) action(step);
      } catch (error) {
        step.reason = codeOf(error) === "ENOSPC" ? "the disk is full" : messageOf(error);
      }
    }
    this.#passes++;
  }

  /** A long restore leaves the user time to save a file. */
  #requireUnchanged({ path }: Item): fs.Stats | undefined {
    const stats = statsAt(path);
    if (stats?.isFile() && !this.#versions.has(versionOf(path, stats))) throw new Error(CHANGED);
    return stats;
  }

  #remove(step: Item): void {
    this.#requireUnchanged(step);
    (step.now.kind === "folder" ? fs.rmdirSync : fs.unlinkSync)(onDisk(step.path));
  }

  #create(step: Item, made: Set<string>): void {
    const { path, now, wanted } = step;
    makeFolder(parentOf(path), made);
    if (wanted.kind === "folder" && now.kind !== "folder") fs.mkdirSync(onDisk(path), 0o700);
    if (wanted.kind === "folder") fs.chmodSync(onDisk(path), wanted.mode | 0o700);
    else if (wanted.kind === "file" && now.kind === "file") this.#rewrite(step, now, wanted);
    else this.#swapIn(step);
  }

  #rewrite(step: Item, now: File, wanted: File): void {
    const writeInPlace = (): void => {
      const content = this.scope.store.get(wanted.id);
      if (!content) throw new Error(NO_COPY);
      this.#requireUnchanged(step);
      replaceFile(step.path, content);
      this.#versions.add(versionOf(step.path, fs.lstatSync(step.path)));
    };
    const isSameFile = now.inode === wanted.inode;
    const hasContent = now.id === wanted.id && (isSameFile || isVersion(now.id));
    // What hard links share is restored for all their names at once.
    if (!hasContent && isSameFile && now.inode) writeInPlace();
    else if (!hasContent) {
      try {
        this.#swapIn(step);
      } catch (error) {
        if (!CANNOT_SWAP.includes(codeOf(error) ?? "")) throw error;
        writeInPlace();
      }
    }
    if (((statsAt(step.path)?.mode ?? 0) & 0o7777) !== wanted.mode) fs.chmodSync(onDisk(step.path), wanted.mode);
  }

  /** Unlike `replaceFile`, this does not wait for the disk: the store still has the content if the power fails. */
  #swapIn(step: Item): void {
    const { path, wanted } = step;
    const temporary = `${parentOf(path)}/${TEMPORARY}`;
    try {
      if (wanted.kind === "link") fs.symlinkSync(onDisk(wanted.target), onDisk(temporary));
      if (wanted.kind === "file") this.scope.store.copyOut(wanted.id, temporary, wanted.mode);
      const old = this.#requireUnchanged(step);
      if (old?.isFile() && wanted.kind === "file") keepAccess(path, old, temporary);
      fs.renameSync(onDisk(temporary), onDisk(path));
    } catch (error) {
      orUndefined(() => fs.rmSync(onDisk(temporary)));
      throw error;
    }
  }
}

/** Gives a replacement the owner and the ACL of the file at `path`, as far as this user may. */
function keepAccess(path: string, { uid, gid }: fs.Stats, replacement: string): void {
  orUndefined(() => {
    const file = fs.openSync(onDisk(replacement), "r");
    orUndefined(() => fs.fchownSync(file, uid, gid));
    orUndefined(() => copyAttributes(path, file));
    fs.closeSync(file);
  });
}

function mustRemove({ now, wanted }: Item): boolean {
  return now.kind !== "none" && now.kind !== wanted.kind;
}

/** Unlike a recursive `mkdir`, this never goes through a link. */
function makeFolder(path: string, made: Set<string>): void {
  if (made.has(path) || path === "/") return;
  makeFolder(parentOf(path), made);
  if (!statsAt(path)?.isDirectory()) fs.mkdirSync(onDisk(path));
  made.add(path);
}
