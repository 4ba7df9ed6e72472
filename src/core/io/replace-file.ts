// Replaces a file's content so that a crash or a full disk never loses it, and links, mode and owner survive.

import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { canonicalPath } from "./paths.ts";
import { codeOf } from "./values.ts";

/** The folder is closed to us, the owner cannot be kept, or the file is a mount point. */
const CANNOT_SWAP = ["EACCES", "EPERM", "EROFS", "EBUSY", "EXDEV"];

/** Follows a symlink. `newMode` is for a file that does not exist yet. */
export function replaceFile(path: string, content: string | Uint8Array, newMode = 0o666): void {
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const target = canonicalPath(resolve(path));
  // A rename would replace a read-only file too.
  if (old) fs.accessSync(path, fs.constants.W_OK);
  try {
    if (old && old.nlink > 1) replaceLinked(target, content, old);
    else swapIn(target, content, old ? 0o600 : newMode, old);
  } catch (error) {
    if (!old || !CANNOT_SWAP.includes(codeOf(error) ?? "")) throw error;
    overwrite(target, content);
  }
}

function swapIn(target: string, content: string | Uint8Array, mode: number, old?: fs.Stats): void {
  const temporary = temporaryBeside(target);
  const file = fs.openSync(temporary, "wx", mode);
  try {
    fs.writeFileSync(file, content);
    if (old) {
      fs.fchownSync(file, old.uid, old.gid);
      fs.fchmodSync(file, old.mode);
      fs.fsyncSync(file);
    }
    fs.renameSync(temporary, target);
  } finally {
    fs.closeSync(file);
    fs.rmSync(temporary, { force: true });
  }
}

/** What hard links share can only be written in place. Meanwhile, a whole copy stands in under this name. */
function replaceLinked(target: string, content: string | Uint8Array, old: fs.Stats): void {
  const shared = temporaryBeside(target);
  fs.linkSync(target, shared);
  try {
    swapIn(target, content, 0o600, old);
    overwrite(shared, content);
  } finally {
    fs.renameSync(shared, target);
    // If the copy never got there, both names are one file, and the rename did nothing.
    fs.rmSync(shared, { force: true });
  }
}

/** Writes in place. A failed write is rolled back, and a crash leaves the old content in a `pith-rescue-` file. */
function overwrite(target: string, content: string | Uint8Array): void {
  const before = fs.readFileSync(target);
  const rescue = join(tmpdir(), `pith-rescue-${crypto.randomUUID()}`);
  const put = (bytes: Buffer): void => {
    fs.writeFileSync(target, bytes, { flag: "r+", flush: true });
    fs.truncateSync(target, bytes.length);
  };
  try {
    fs.writeFileSync(rescue, before, { flag: "wx", mode: 0o600, flush: true });
    put(Buffer.from(content));
  } catch (error) {
    if (!fs.readFileSync(target).equals(before)) put(before);
    fs.rmSync(rescue, { force: true });
    throw error;
  }
  fs.rmSync(rescue);
}

function temporaryBeside(target: string): string {
  return join(dirname(target), `.pith-${crypto.randomUUID()}.tmp`);
}
