// Carries out a plan, as a transaction. First all that it will replace goes into the store, and all its steps into a
// journal. Then each file is made under another name and renamed, so it is always either old or new. The journal ends
// last. A journal without an end is finished by the next try, and one with an end can be reversed like a run.

import * as fs from "node:fs";
import { codeOf, messageOf, orUndefined, replaceFile } from "../../core.ts";
import { directStats, onDisk, parentOf, stampOf, statsAt } from "./disk.ts";
import { type Item, idOf, isVersion, sameState, stateOf, stateSince, versionOf } from "./file-state.ts";
import { headsOf } from "./git/folders.ts";
import { byPath, type Reversal } from "./history.ts";
import { JournalFile, VERSION } from "./journal.ts";
import { pauser } from "./pause.ts";
import { CHANGED, KEPT, type Plan } from "./plan.ts";
import { noteProject, type Scope } from "./scope.ts";

const TEMPORARY = ".pith-undo.tmp";

export interface Restored extends Plan {
  /** The steps that the next try takes again. */
  failed: Item[];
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
    const leftovers = leftAlone.filter(({ path, reason }) => reason !== KEPT && !plan.git.isNote(path));
    const isStillNext = steps.length === 0 && leftovers.length > 0 && !unfinished;
    if (isStillNext) return { ...plan, steps, leftAlone, failed: [], isStillNext };

    const journal = new JournalFile(scope.store, unfinished?.id);
    try {
      const [time, reverses] = [Date.now(), journals.map(({ id }) => id)];
      const header = { version: VERSION, time, root: scope.root, kind, session, label, prompt, toggles, reverses };
      const all = [...steps, ...closedFoldersAbove(steps)].sort(byPath);
      const planned = new Set(unfinished?.steps.map(({ path }) => path));
      const lines = all.flatMap(({ path, now, wanted }) =>
        planned.has(path) ? [] : { step: { path, before: now, after: wanted, at: time } },
      );
      // The header comes last, so a journal that holds only a part of its steps does not count.
      journal.append(unfinished ? [{ root: scope.root }, ...lines] : [...lines, { ...header, heads: plan.heads }]);
      journal.flush();
      for (const folder of new Set([...planned].map(parentOf)))
        orUndefined(() => fs.rmSync(onDisk(`${folder}/${TEMPORARY}`)));
      await transaction.apply(all);
      for (const { after } of unfinished?.steps ?? []) scope.store.release(idOf(after));
      const failed = all.filter(({ reason }) => reason);
      const hasLeftovers = leftovers.length > 0;
      if (failed.length === 0) journal.append([{ hasEnded: true, hasLeftovers, heads: await headsOf(scope, changes) }]);
      noteProject(scope);
      return { ...plan, steps: steps.filter(({ reason }) => !reason), leftAlone, failed, isStillNext };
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
  /** The version of each file when it was kept. */
  readonly #versions = new Map<string, string>();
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
      this.#versions.set(path, versionOf(path, stats));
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
    if (stats?.isFile() && versionOf(path, stats) !== this.#versions.get(path)) throw new Error(CHANGED);
    return stats;
  }

  #remove(step: Item): void {
    this.#requireUnchanged(step);
    (step.now.kind === "folder" ? fs.rmdirSync : fs.unlinkSync)(onDisk(step.path));
  }

  #create(step: Item, made: Set<string>): void {
    const { path, now, wanted } = step;
    const { store } = this.scope;
    makeFolder(parentOf(path), made);
    if (wanted.kind === "folder" && now.kind !== "folder") fs.mkdirSync(onDisk(path), 0o700);
    if (wanted.kind === "folder") fs.chmodSync(onDisk(path), wanted.mode | 0o700);
    if (wanted.kind !== "file" && wanted.kind !== "link") return;
    if (wanted.kind === "file" && now.kind === "file") {
      // What hard links share is restored in place, for all their names at once.
      const shared = wanted.inode && wanted.inode === now.inode && now.id !== wanted.id && store.get(wanted.id);
      if (shared) replaceFile(path, shared);
      if (shared || (now.id === wanted.id && (now.inode === wanted.inode || isVersion(now.id)))) {
        fs.chmodSync(onDisk(path), wanted.mode);
        return;
      }
    }
    const temporary = `${parentOf(path)}/${TEMPORARY}`;
    try {
      if (wanted.kind === "link") fs.symlinkSync(onDisk(wanted.target), onDisk(temporary));
      else store.copyOut(wanted.id, temporary, wanted.mode);
      const old = this.#requireUnchanged(step);
      if (old && (old.uid !== process.getuid?.() || old.gid !== process.getgid?.()))
        orUndefined(() => fs.lchownSync(onDisk(temporary), old.uid, old.gid));
      fs.renameSync(onDisk(temporary), onDisk(path));
    } catch (error) {
      fs.rmSync(onDisk(temporary), { force: true });
      throw error;
    }
  }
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
