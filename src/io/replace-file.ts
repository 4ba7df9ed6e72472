// Replaces a file's content so that a crash or a full disk never loses it, and links, mode and owner survive.

import {
  accessSync,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsyncSync,
  ftruncateSync,
  mkdtempSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "./errors.ts";
import { canonicalPath } from "./paths.ts";

/** The folder is closed to us, the owner cannot be kept, or the file is a mount point. */
const CANNOT_SWAP = ["EACCES", "EPERM", "EROFS", "EBUSY", "EXDEV"];

/** Follows a symlink. `newMode` is for a file that does not exist yet. */
export function replaceFile(path: string, content: string | Uint8Array, newMode = 0o666): void {
  const old = statSync(path, { throwIfNoEntry: false });
  const target = canonicalPath(resolve(path));
  if (!old) {
    swapIn(target, content, newMode);
    return;
  }
  // A rename would replace a read-only file too.
  accessSync(path, constants.W_OK);
  try {
    // A rename would part a file from its hard links.
    if (old.nlink === 1) {
      swapIn(target, content, 0o600, old);
      return;
    }
  } catch (error) {
    if (!CANNOT_SWAP.includes(codeOf(error) ?? "")) throw error;
  }
  overwrite(target, Buffer.from(content));
}

function swapIn(target: string, content: string | Uint8Array, mode: number, old?: Stats): void {
  const temporary = join(dirname(target), `.pith-${process.pid}-${Math.random().toString(36).slice(2)}.tmp`);
  const file = openSync(temporary, "wx", mode);
  try {
    writeFileSync(file, content);
    if (old) {
      fchownSync(file, old.uid, old.gid);
      fchmodSync(file, old.mode);
      fsyncSync(file);
    }
    renameSync(temporary, target);
  } finally {
    closeSync(file);
    rmSync(temporary, { force: true });
  }
}

/** Writes in place. A failed write is rolled back, and a crash leaves the old content in a `pith-rescue-` folder. */
function overwrite(target: string, content: Buffer): void {
  const before = readFileSync(target);
  const file = openSync(target, "r+");
  const rescue = mkdtempSync(join(tmpdir(), "pith-rescue-"));
  try {
    writeFileSync(join(rescue, basename(target)), before);
    writeFrom(file, content, before.length);
    writeFrom(file, content.subarray(0, before.length), 0);
    ftruncateSync(file, content.length);
  } catch (error) {
    ftruncateSync(file, before.length);
    if (!readFileSync(target).equals(before)) writeFrom(file, before, 0);
    rmSync(rescue, { recursive: true });
    throw error;
  } finally {
    closeSync(file);
  }
  rmSync(rescue, { recursive: true });
}

function writeFrom(file: number, content: Buffer, start: number): void {
  for (let at = start; at < content.length; ) at += writeSync(file, content, at, content.length - at, at);
}
