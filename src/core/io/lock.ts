// Locks between processes. A lock is the kernel's `flock` on a file, so it is held exactly while its owner lives, for
// whoever looks and from whichever container. The file that a dead owner leaves behind means nothing.

import { dlopen } from "bun:ffi";
import { closeSync, constants, existsSync, fstatSync, openSync, rmSync } from "node:fs";
import { dirname } from "node:path";
import { statsOf } from "./paths.ts";
import { codeOf, orUndefined } from "./values.ts";

const { O_RDONLY, O_RDWR, O_CREAT, O_NOFOLLOW } = constants;
const [LOCK_EX, LOCK_NB, LOCK_UN] = [2, 4, 8];
const FOLDER_WAIT_MS = 10_000;

let libc: { flock(fd: number, operation: number): number } | undefined;

/** Returns the function that releases the lock, or undefined when a live process holds it. */
export function tryLock(path: string): (() => void) | undefined {
  if (statsOf(path)?.isSymbolicLink()) removeLink(path);
  const fd = openLockFile(path);
  const isHeld = !take(fd);
  // An owner deletes the file as it lets go, so what was opened just before may no longer be the lock.
  if (isHeld || fstatSync(fd).ino !== statsOf(path)?.ino) {
    closeSync(fd);
    return isHeld ? undefined : tryLock(path);
  }
  return () => {
    rmSync(path, { force: true });
    closeSync(fd);
  };
}

/** For brief work, and it leaves no file. Whoever holds the folder for long is not a pith, and is not waited out. */
export async function lockFolder(folder: string): Promise<Disposable | undefined> {
  const fd = orUndefined(() => openSync(folder, O_RDONLY | constants.O_DIRECTORY));
  if (fd === undefined) return undefined;
  for (const deadline = Date.now() + FOLDER_WAIT_MS; !take(fd) && Date.now() < deadline; ) await Bun.sleep(2);
  return { [Symbol.dispose]: () => closeSync(fd) };
}

/** Where not even unlocking works, the file system has no locks, and waiting for one would never end. */
function take(fd: number): boolean {
  return flock(fd, LOCK_EX | LOCK_NB) || !flock(fd, LOCK_UN);
}

/** Another user's file can be locked too, as long as it can be read. NFS alone needs it open for writing. */
function openLockFile(path: string): number {
  try {
    return openSync(path, O_RDWR | O_CREAT | O_NOFOLLOW, 0o644);
  } catch (error) {
    if (codeOf(error) !== "EACCES" || !existsSync(path)) throw error;
    return openSync(path, O_RDONLY | O_NOFOLLOW);
  }
}

/** A crash of pith 0.1.0 left a symlink. The folder's lock keeps a slow process from removing a fast one's new file. */
function removeLink(path: string): void {
  const folder = openSync(dirname(path), O_RDONLY);
  try {
    flock(folder, LOCK_EX);
    if (statsOf(path)?.isSymbolicLink()) rmSync(path);
  } finally {
    closeSync(folder);
  }
}

function flock(fd: number, operation: number): boolean {
  const library = process.platform === "darwin" ? "libSystem.B.dylib" : "libc.so.6";
  libc ??= dlopen(library, { flock: { args: ["i32", "i32"], returns: "i32" } }).symbols;
  return libc.flock(fd, operation) === 0;
}
