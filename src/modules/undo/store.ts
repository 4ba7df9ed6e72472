// One project's private store: the copies, the journals, and a lock for work that must not overlap.
//
// A copy is named by the file's id (file-state.ts). One named by a hash is compressed, and is checked against its name
// when it is read. One named by a version is whole: a hard link where the file is about to lose its name, which takes
// no time at any size, or else a clone or a plain copy.

import * as fs from "node:fs";
import { join } from "node:path";
import { codeOf, orUndefined, readText } from "../../core.ts";
import { withLock } from "../../shared/with-lock.ts";
import { onDisk, statsAt } from "./disk.ts";
import { type FileState, hashOf, isGitObject, isVersion, smallContent, stateOf, versionOf } from "./file-state.ts";

/** docs/reference/undo.md says what each of these holds. */
type Entry = "objects" | "journals" | "project" | "snapshot" | "git" | "size" | "pruned" | "lock";

/**
 * What is about to happen to a file. `overwritten`: its content changes in place. `unlinked`: it loses its name.
 * `moved away`: it leaves the folders that undo covers, and may be changed there unseen. `left`: its content stays within
 * those folders, as after a rename or a `chmod`.
 */
export type Fate = "overwritten" | "unlinked" | "moved away" | "left";

export const NO_COPY = "its copy is missing or damaged";
const BLOCK_BYTES = 4096;
const PIECE_BYTES = 1024 * 1024;
const MAX_CHECKED_BYTES = 64 * 1024 * 1024;

export function bytesOnDisk(size: number): number {
  return Math.ceil(size / BLOCK_BYTES) * BLOCK_BYTES;
}

export class Store {
  /** How many bytes may still be copied. Links and clones take no new space, so they are always allowed. */
  room = Infinity;
  /** What this process has added to the store. */
  addedBytes = 0;
  /** The part of that which is copies of whole files. */
  largeCopiedBytes = 0;
  #countedBytes = 0;
  /** A plan checks each copy, and the restore then needs the same content again. */
  readonly #checked = new Map<string, Buffer>();
  #checkedBytes = 0;

  constructor(readonly path: string) {}

  pathOf(entry: Entry, name = ""): string {
    return join(this.path, entry, name);
  }

  read(entry: Entry): string {
    return readText(this.pathOf(entry), { lenient: true }) ?? "";
  }

  write(entry: Entry, text: string, flag = "w"): void {
    fs.writeFileSync(this.pathOf(entry), text, { mode: 0o600, flag });
  }

  async locked<T>(work: () => Promise<T> | T): Promise<T> {
    try {
      for (const name of ["objects", "journals"] as const)
        fs.mkdirSync(this.pathOf(name), { recursive: true, mode: 0o700 });
      return await withLock(this.pathOf("lock"), () => Promise.try(work).finally(() => this.saveSize()));
    } catch (error) {
      throw codeOf(error) === "ENOSPC" ? new Error(`There is no room in ${this.path}. Free some disk space`) : error;
    }
  }

  /** Gives the state at `path`, and keeps what `fate` would destroy. `isLost` says that this was not possible. */
  keep(path: string, stats: fs.Stats | undefined, fate: Fate): { state: FileState; isLost?: boolean } {
    if (!stats?.isFile()) return { state: stateOf(path, stats) };
    const content = this.room > 0 || fate === "left" ? smallContent(path, stats) : undefined;
    const hash = content && orUndefined(() => this.put(content));
    if (hash) return { state: stateOf(path, stats, hash) };
    return { state: stateOf(path, stats, versionOf(path, stats)), isLost: !this.keepWhole(path, stats, fate) };
  }

  /** Keeps a file under its version, and says whether it is safe now. */
  keepWhole(path: string, stats: fs.Stats, fate: Fate): boolean {
    // Under another name, one of git's objects would no longer go by its version.
    if (fate === "left") return !isGitObject(path) || this.keepWhole(path, stats, "unlinked");
    const copy = this.#copyPath(versionOf(path, stats));
    const existing = statsAt(copy);
    if (existing && (fate !== "overwritten" || !isSameFile(existing, stats))) return true;
    const link = (): boolean => fate !== "overwritten" && succeeds(() => fs.linkSync(onDisk(path), copy));
    const duplicate = (): boolean => this.#duplicate(path, copy, stats.size);
    // A file that lives on under another name may still be written there.
    const livesOn = (stats.nlink > 1 || fate === "moved away") && !isGitObject(path);
    const isKept = livesOn ? duplicate() || link() : link() || duplicate();
    if (isKept) this.addedBytes += bytesOnDisk(stats.size);
    return isKept;
  }

  /** Drops a hard link to a file that is still in use: programs such as gzip refuse a file that has two names. */
  release(id: string | undefined): void {
    if (!id || id.endsWith("_git") || (this.#linkedCopy(id)?.nlink ?? 0) < 2) return;
    fs.rmSync(this.#copyPath(id), { force: true });
  }

  /** Gives the content's id. */
  put(content: Uint8Array, id = hashOf(content)): string {
    const path = this.#copyPath(id);
    const packed = isVersion(id) ? content : Bun.zstdCompressSync(content, { level: 1 });
    // A copy that a crash cut short is written again.
    if (statsAt(path)?.size === packed.length) return id;
    fs.writeFileSync(path, packed, { mode: 0o600 });
    this.addedBytes += bytesOnDisk(packed.length);
    this.room -= bytesOnDisk(packed.length);
    return id;
  }

  /** Undefined when the copy is missing or damaged. */
  get(id: string): Buffer | undefined {
    if (isVersion(id)) return this.has(id) ? orUndefined(() => fs.readFileSync(this.#copyPath(id))) : undefined;
    if (this.#checked.has(id)) return this.#checked.get(id);
    const content = orUndefined(() => Bun.zstdDecompressSync(fs.readFileSync(this.#copyPath(id))));
    if (!content || hashOf(content) !== id) return undefined;
    this.#checkedBytes += content.length;
    if (this.#checkedBytes <= MAX_CHECKED_BYTES) this.#checked.set(id, content);
    return content;
  }

  has(id: string): boolean {
    if (!isVersion(id)) return this.get(id) !== undefined;
    const [, size, , time] = id.split("_");
    const linked = this.#linkedCopy(id);
    // A linked file may have been written to since, through another name.
    if (linked && time !== "git" && linked.mtimeMs !== Number(time)) return false;
    return statsAt(this.#copyPath(id))?.size === Number(size);
  }

  /** Makes a new file from a copy. A linked file comes back as the very same file, so `release` it afterwards. */
  copyOut(id: string, target: string, mode: number): void {
    const [copy, path] = [this.#copyPath(id), onDisk(target)];
    const content = isVersion(id) ? undefined : this.get(id);
    if (content) fs.writeFileSync(path, content, { mode: 0o600, flag: "wx" });
    else if (!this.has(id)) throw new Error(NO_COPY);
    else if (!this.#linkedCopy(id) || !succeeds(() => fs.linkSync(copy, path)))
      fs.copyFileSync(copy, path, fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL);
    fs.chmodSync(path, mode);
  }

  /** Whether the file at `path` has the bytes of a copy. A restored file has a new version, so its id cannot tell. */
  matches(id: string, path: string): boolean {
    const size = statsAt(path)?.size;
    if (!isVersion(id)) {
      const content = this.get(id);
      return content !== undefined && content.length === size && content.equals(fs.readFileSync(onDisk(path)));
    }
    return this.has(id) && statsAt(this.#copyPath(id))?.size === size && sameBytes(this.#copyPath(id), path);
  }

  size(): number {
    const lines = this.read("size").split("\n");
    return lines.reduce((sum, line) => sum + (Number(line) || 0), 0);
  }

  saveSize(): void {
    const uncounted = this.addedBytes - this.#countedBytes;
    if (uncounted > 0) orUndefined(() => this.write("size", `${uncounted}\n`, "a"));
    this.#countedBytes = this.addedBytes;
  }

  #copyPath(id: string): string {
    return `${this.path}/objects/${id}`;
  }

  /** The copy of a version, if it is the original file under another name. */
  #linkedCopy(id: string): fs.Stats | undefined {
    const [inode, , born] = id.split("_");
    const copy = isVersion(id) ? statsAt(this.#copyPath(id)) : undefined;
    return copy?.ino === Number(inode) && copy.birthtimeMs === Number(born) ? copy : undefined;
  }

  #duplicate(path: string, copy: string, size: number): boolean {
    const partial = `${copy}.${process.pid}`;
    const copyWith = (flags: number): boolean => succeeds(() => fs.copyFileSync(onDisk(path), partial, flags));
    const { bavail, bsize } = fs.statfsSync(this.path);
    // The command needs disk space too.
    const fits = size <= this.room && 2 * size < bavail * bsize;
    const isCloned = copyWith(fs.constants.COPYFILE_FICLONE_FORCE);
    if (!isCloned && !(fits && copyWith(0))) {
      fs.rmSync(partial, { force: true });
      return false;
    }
    if (!isCloned) this.room -= size;
    this.largeCopiedBytes += size;
    fs.chmodSync(partial, 0o600);
    fs.renameSync(partial, copy);
    return true;
  }
}

function isSameFile(a: fs.Stats, b: fs.Stats): boolean {
  return a.ino === b.ino && a.dev === b.dev;
}

function succeeds(work: () => void): boolean {
  return orUndefined(() => [work()]) !== undefined;
}

function sameBytes(...paths: [string, string]): boolean {
  const files = paths.map((path) => fs.openSync(onDisk(path), "r"));
  const nextHash = (file: number): string => {
    const piece = Buffer.allocUnsafe(PIECE_BYTES);
    const length = fs.readSync(file, piece);
    return length > 0 ? hashOf(piece.subarray(0, length)) : "";
  };
  try {
    for (;;) {
      const [one, other] = files.map(nextHash);
      if (one !== other || !one) return one === other;
    }
  } finally {
    for (const file of files) fs.closeSync(file);
  }
}
