// The system calls that change files, and what one of them is about to do.

import { isUtf8 } from "node:buffer";
import { constants } from "node:os";
import type { Change } from "../../../shared/watching.ts";
import { AT_FDCWD, fixedBuffer, O, pick, SYS, syscall } from "../kernel.ts";
import type { Call } from "./listener.ts";

/** Which arguments name a file: a folder's descriptor and a path from there, or only one of the two. */
interface Name {
  at?: number;
  path?: number;
}

/** `flags`, `mode` and `how` say which argument holds these. `how` points to openat2's flags. */
interface Shape extends Name {
  kind: Change["kind"] | "open";
  from?: Name;
  isFolder?: boolean;
  /** A link at the end of the path is followed, unless the flags say otherwise. */
  follows?: boolean;
  flags?: number;
  mode?: number;
  how?: number;
}

export interface FileCall extends Pick<Change, "path" | "from" | "isFolder" | "isRaw"> {
  kind: Change["kind"] | "read";
  /** The permissions that a `chmod` asks for. */
  mode?: number;
}

export const WRITE_FLAGS = O.WRONLY | O.RDWR | O.CREAT | O.TRUNC;
const [AT_SYMLINK_NOFOLLOW, AT_SYMLINK_FOLLOW, RENAME_EXCHANGE] = [0x100, 0x400, 2];
const [MAX_PATH, USUAL_PATH, MAX_LINKS, MAX_OPEN_LINKS] = [4096, 256, 40, 32];
const PID_LIMIT = 2 ** 22;
const { EINVAL, EISDIR } = constants.errno;
const RESOLVE_NO_SYMLINKS = 4;
/** A path with `.`, `..` or an empty name in it. */
const ROUNDABOUT = /\/\.{0,2}(\/|$)/;

/** By number on x64 and on arm64, which has only the newer forms. */
const SHAPES: Record<string, [x64: number, arm64: number | undefined, Shape]> = {
  open: [2, undefined, { kind: "open", path: 0, flags: 1 }],
  openat: [257, 56, { kind: "open", at: 0, path: 1, flags: 2 }],
  openat2: [437, 437, { kind: "open", at: 0, path: 1, how: 2 }],
  creat: [85, undefined, { kind: "write", path: 0, follows: true }],
  truncate: [76, 45, { kind: "write", path: 0, follows: true }],
  mkdir: [83, undefined, { kind: "create", isFolder: true, path: 0 }],
  mkdirat: [258, 34, { kind: "create", isFolder: true, at: 0, path: 1 }],
  mknod: [133, undefined, { kind: "create", path: 0 }],
  mknodat: [259, 33, { kind: "create", at: 0, path: 1 }],
  symlink: [88, undefined, { kind: "create", path: 1 }],
  symlinkat: [266, 36, { kind: "create", at: 1, path: 2 }],
  link: [86, undefined, { kind: "create", from: { path: 0 }, path: 1 }],
  linkat: [265, 37, { kind: "create", from: { at: 0, path: 1 }, at: 2, path: 3, flags: 4 }],
  unlink: [87, undefined, { kind: "remove", path: 0 }],
  rmdir: [84, undefined, { kind: "remove", path: 0 }],
  unlinkat: [263, 35, { kind: "remove", at: 0, path: 1 }],
  rename: [82, undefined, { kind: "rename", from: { path: 0 }, path: 1 }],
  renameat: [264, 38, { kind: "rename", from: { at: 0, path: 1 }, at: 2, path: 3 }],
  renameat2: [316, 276, { kind: "rename", from: { at: 0, path: 1 }, at: 2, path: 3, flags: 4 }],
  chmod: [90, undefined, { kind: "mode", path: 0, follows: true, mode: 1 }],
  fchmod: [91, 52, { kind: "mode", at: 0, mode: 1 }],
  fchmodat: [268, 53, { kind: "mode", at: 0, path: 1, follows: true, mode: 2 }],
  fchmodat2: [452, 452, { kind: "mode", at: 0, path: 1, follows: true, mode: 2, flags: 3 }],
  fchown: [93, 55, { kind: "mode", at: 0 }],
  chown: [92, undefined, { kind: "mode", path: 0, follows: true }],
  lchown: [94, undefined, { kind: "mode", path: 0 }],
  fchownat: [260, 54, { kind: "mode", at: 0, path: 1, follows: true, flags: 4 }],
  // An access control list is an extended attribute, and setting one changes the mode.
  setxattr: [188, 5, { kind: "mode", path: 0, follows: true }],
  lsetxattr: [189, 6, { kind: "mode", path: 0 }],
  fsetxattr: [190, 7, { kind: "mode", at: 0 }],
  setxattrat: [463, 463, { kind: "mode", at: 0, path: 1, follows: true, flags: 2 }],
  removexattr: [197, 14, { kind: "mode", path: 0, follows: true }],
  lremovexattr: [198, 15, { kind: "mode", path: 0 }],
  fremovexattr: [199, 16, { kind: "mode", at: 0 }],
  removexattrat: [466, 466, { kind: "mode", at: 0, path: 1, follows: true, flags: 2 }],
};
export const FILE_CALLS = new Map<number, Shape>();
for (const [x64, arm64, shape] of Object.values(SHAPES)) {
  const number = pick(x64, arm64);
  if (number !== undefined) FILE_CALLS.set(number, shape);
}

// Names are bytes. Until `decode` returns, each byte is one character of a string.
const text = fixedBuffer(MAX_PATH);
const linkName = fixedBuffer(4 * MAX_PATH);
const noName = fixedBuffer(1);
/** An `open_how`: flags, mode and rules for the walk. */
const withoutLinks = fixedBuffer(24);
withoutLinks.writeInt32LE(O.WRONLY | O.DIRECTORY, 0);
withoutLinks.writeInt32LE(RESOLVE_NO_SYMLINKS, 16);
/** Links in /proc that are held open, by thread and descriptor. */
const openLinks = new Map<number, number>();
/** Folders that were seen to be no links. */
const plainFolders = new Set<string>();

/** Call after each burst of calls, because other programs may move folders. */
export function forgetPaths(): void {
  if (plainFolders.size > 0) plainFolders.clear();
  for (const link of openLinks.values()) syscall(SYS.close, link);
  openLinks.clear();
}

/** Undefined if the call names no file, as with a pipe or a bad address. */
export function decode(call: Call, shape: Shape): FileCall | undefined {
  let { kind, follows = false }: { kind: Shape["kind"] | "read"; follows?: boolean } = shape;
  let flags = shape.flags === undefined ? 0 : call.int(shape.flags);
  if (shape.how !== undefined) flags = call.read(call.address(shape.how), text, 4) ? text.readInt32LE() : O.PATH;
  if (kind === "open") {
    if (flags & (O.PATH | O.DIRECTORY)) return undefined;
    kind = flags & WRITE_FLAGS ? "write" : "read";
    follows = !(flags & O.NOFOLLOW || (flags & O.CREAT && flags & O.EXCL));
  }
  if (kind === "mode" && flags & AT_SYMLINK_NOFOLLOW) follows = false;
  if (kind === "rename" && flags & RENAME_EXCHANGE) kind = "exchange";

  const path = locate(call, shape, follows);
  const from = shape.from && locate(call, shape.from, (flags & AT_SYMLINK_FOLLOW) !== 0);
  // After this call, a name that was a folder may be a link.
  if (from) plainFolders.clear();
  else if (kind === "remove" && path) plainFolders.delete(path);
  if (!path) return undefined;
  const mode = shape.mode === undefined ? undefined : call.int(shape.mode) & 0o7777;
  const file: FileCall = { kind, path, from, mode, isFolder: shape.isFolder };
  if (!/[\x80-\xff]/.test(from ? path + from : path)) return file;
  if (!isUtf8(Buffer.from(path + from, "latin1"))) return { ...file, isRaw: true };
  return { ...file, path: asUtf8(path), from: from && asUtf8(from) };
}

function locate(call: Call, { at, path }: Name, follows: boolean): string | undefined {
  const name = path === undefined ? "" : readName(call, call.address(path));
  if (name === undefined) return undefined;
  if (name.startsWith("/")) return resolve(call.pid, "", name, follows);
  const descriptor = at === undefined ? AT_FDCWD : call.int(at);
  const start = pathOfDescriptor(call.pid, descriptor);
  if (typeof start !== "string" || !start.startsWith("/") || start.endsWith(" (deleted)")) return undefined;
  return resolve(call.pid, start === "/" ? "" : start, name, follows);
}

/**
 * A command tends to use one descriptor for many calls, so its link in /proc is held open, which spares the kernel the
 * walk there. An open link still tells what the descriptor is now, also after it was closed and used for another file.
 */
function pathOfDescriptor(pid: number, descriptor: number): string | number {
  const key = descriptor * PID_LIMIT + pid;
  const link = openLinks.get(key);
  const path = link !== undefined && readLinkAt(link, noName.address);
  if (typeof path === "string") return path;
  const name = descriptor === AT_FDCWD ? `/proc/${pid}/cwd` : `/proc/${pid}/fd/${descriptor}`;
  if (link === undefined && openLinks.size < MAX_OPEN_LINKS) {
    const opened = syscall(SYS.openat, AT_FDCWD, addressOf(name), O.PATH | O.NOFOLLOW | O.CLOEXEC);
    if (opened >= 0) openLinks.set(key, opened);
  }
  return readLink(name);
}

function readName(call: Call, address: number): string | undefined {
  if (address === 0) return "";
  for (const length of [USUAL_PATH, MAX_PATH]) {
    const count = call.read(address, text, length);
    const end = text.indexOf(0);
    if (end >= 0 && end < count) return text.toString("latin1", 0, end);
  }
}

/** Walks a path as the kernel will for the process `pid`. The root is the empty string. */
function resolve(pid: number, start: string, path: string, followsLast: boolean): string | undefined {
  if (path === "" && start) return start;
  // Most calls name a file in a folder that is reached without a link.
  const whole = path.startsWith("/") ? path : `${start}/${path}`;
  const folder = whole.slice(0, whole.lastIndexOf("/"));
  const endsInName = !path.endsWith(".") && !path.endsWith("/");
  const isPlain = endsInName && (folder === start || isPlainFolder(folder));
  if (isPlain && (!followsLast || typeof readLink(whole) !== "string")) return whole;

  const names = path.split("/").reverse();
  let [here, links] = [start, 0];
  for (let name = names.pop(); name !== undefined; name = names.pop()) {
    if (name === "..") here = here.slice(0, Math.max(here.lastIndexOf("/"), 0));
    if (name === "" || name === "." || name === "..") continue;
    const next = `${here}/${name}`;
    const isLast = !names.some(Boolean);
    const isOwn = next === "/proc/self" || next === "/proc/thread-self";
    const target = isOwn ? String(pid) : (isLast && !followsLast) || plainFolders.has(next) ? 0 : readLink(next);
    if (typeof target !== "string") {
      if (target === -EINVAL && !isLast) plainFolders.add(next);
      here = next;
      continue;
    }
    if (++links > MAX_LINKS || target.endsWith(" (deleted)")) return undefined;
    if (target.startsWith("/")) here = "";
    names.push(...target.split("/").reverse());
  }
  return here || "/";
}

/** One call in place of one for each name: the kernel refuses to open a folder for writing only once it has found it. */
function isPlainFolder(path: string): boolean {
  if (plainFolders.has(path)) return true;
  if (ROUNDABOUT.test(path)) return false;
  const isPlain =
    syscall(SYS.openat2, AT_FDCWD, addressOf(path), withoutLinks.address, withoutLinks.length) === -EISDIR;
  if (isPlain) plainFolders.add(path);
  return isPlain;
}

/** The target, or a negated error number. It is EINVAL for a file that is no link. */
function readLink(path: string): string | number {
  return readLinkAt(AT_FDCWD, addressOf(path));
}

/** The path as a C string, until the next call. */
function addressOf(path: string): number {
  linkName[linkName.write(path, "latin1")] = 0;
  return linkName.address;
}

function readLinkAt(at: number, name: number): string | number {
  const length = syscall(SYS.readlinkat, at, name, text.address, MAX_PATH);
  return length < 0 ? length : text.toString("latin1", 0, length);
}

function asUtf8(bytes: string): string {
  return Buffer.from(bytes, "latin1").toString();
}
