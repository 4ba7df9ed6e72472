// What is at a path, as far as undo can tell and bring back.
//
// A file's content has an `id`, which also names its copy in the store. For a small file that is the SHA-256. A large
// file would take too long to read, so its id is its version: the inode, the size and the times. A rename keeps the
// version, so moving a large file needs no copy.

import { readFileSync, readlinkSync, type Stats } from "node:fs";
import { orUndefined } from "../../core.ts";
import { onDisk, pathFromBytes } from "./disk.ts";
import { stagedDigest } from "./git/index-file.ts";

export interface File {
  kind: "file";
  mode: number;
  id: string;
  /** Set when the file has other hard links, which a write in place changes too. */
  inode?: number;
  /** For git's index, which even `git status` rewrites: a digest of what is staged in it. */
  staged?: string;
}

export type FileState =
  | File
  | { kind: "none" }
  | { kind: "folder"; mode: number }
  | { kind: "link"; target: string }
  /** Undo never makes, deletes or replaces this. */
  | { kind: "uncopied"; why: string };

export interface Change {
  path: string;
  before: FileState;
  after: FileState;
  /** Nobody saw who made this change. It happened while a call ran. */
  isUnattributed?: boolean;
  /** Why this change is not to be reversed unless the user insists. */
  skipReason?: string;
}

/** One path of a reversal. */
export interface Item {
  path: string;
  now: FileState;
  /** Of the file that gave `now`. */
  stamp: string;
  /** As the change left the path, and as the change found it. */
  expected: FileState;
  wanted: FileState;
  /** It is as wanted already. */
  isDone?: boolean;
  isUnattributed?: boolean;
  /** Why it is restored only with `--force`. */
  objection?: string;
  /** Why it is left alone. */
  reason?: string;
}

export const NONE: FileState = { kind: "none" };
export const LARGE_BYTES = 2 * 1024 * 1024;
const GIT_OBJECT = /\/objects\/([0-9a-f]{2}\/(..\/)?[0-9a-f]{38,64}|pack\/pack-[0-9a-f]{40,64}\.\w+)$/;

export function hashOf(content: string | Uint8Array): string {
  return Bun.SHA256.hash(content, "hex");
}

/** Git never writes an object twice, so a hard link is as good as a copy. */
export function isGitObject(path: string): boolean {
  return GIT_OBJECT.test(path);
}

/** Git sets the time of an object whenever it needs that object again, so there the time does not count. */
export function versionOf(path: string, { ino, size, birthtimeMs, mtimeMs }: Stats): string {
  return `${ino}_${size}_${birthtimeMs}_${isGitObject(path) ? "git" : mtimeMs}`;
}

export function isVersion(id: string): boolean {
  return id.includes("_");
}

export function idOf(state: FileState | undefined): string | undefined {
  return state?.kind === "file" ? state.id : undefined;
}

/** The content of a file that goes by its hash. Undefined for one that goes by its version. */
export function smallContent(path: string, stats: Stats): Buffer | undefined {
  if (!stats.isFile() || stats.size > LARGE_BYTES || isGitObject(path)) return undefined;
  return orUndefined(() => readFileSync(onDisk(path)));
}

/** Copies nothing. Without `id`, a small file is read to find it. */
export function stateOf(path: string, stats: Stats | undefined, id?: string): FileState {
  if (!stats) return NONE;
  const mode = stats.mode & 0o7777;
  if (stats.isDirectory()) return { kind: "folder", mode };
  if (stats.isSymbolicLink()) {
    const target = orUndefined(() => readlinkSync(onDisk(path), "buffer"));
    return target ? { kind: "link", target: pathFromBytes(target) } : NONE;
  }
  if (!stats.isFile()) return { kind: "uncopied", why: "a pipe, a socket or a device" };
  const content = id ? undefined : smallContent(path, stats);
  const file: File = { kind: "file", mode, id: id ?? (content ? hashOf(content) : versionOf(path, stats)) };
  if (stats.nlink > 1) file.inode = stats.ino;
  if (path.endsWith("/index")) file.staged = stagedDigest(path);
  return file;
}

/** The state now, by the same kind of id as `earlier` if the file is still that version. */
export function stateSince(earlier: FileState, path: string, stats: Stats | undefined): FileState {
  const id = idOf(earlier);
  return stateOf(path, stats, id && stats && id === versionOf(path, stats) ? id : undefined);
}

export function sameState(a: FileState, b: FileState): boolean {
  if (a.kind !== "file" || b.kind !== "file") return a === b || Bun.deepEquals(a, b);
  return (a.id === b.id && a.mode === b.mode) || (a.staged !== undefined && a.staged === b.staged);
}

/** Whether one of the states is more than a folder. */
export function hasFile(...states: FileState[]): boolean {
  return states.some(({ kind }) => kind !== "folder" && kind !== "none");
}

export function isRealChange({ before, after }: Change): boolean {
  return !sameState(before, after);
}
