// Replaces a file's content so that a crash or a full disk never loses it, and links, access and owner survive.

import { dlopen } from "bun:ffi";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { canonicalPath } from "./paths.ts";
import { codeOf } from "./values.ts";

/** The folder is closed to us, the owner cannot be kept, or the file is a mount point. */
export const CANNOT_SWAP = ["EACCES", "EPERM", "EROFS", "EBUSY", "EXDEV"];
/** Package managers fill these with hard links into a store that every project shares. */
const INSTALLED = /\/(node_modules|(site|dist)-packages|\.?venv|\.pixi|\.yarn|\.pnpm|vendor|envs)\//;
const MAX_ATTRIBUTE_BYTES = 64 * 1024;

let attributeCopier: ((from: number, to: number) => boolean) | undefined;

/** Follows a symlink. `newMode` is for a file that does not exist yet. */
export function replaceFile(path: string, content: string | Uint8Array, newMode = 0o666): void {
  const old = fs.statSync(path, { throwIfNoEntry: false });
  const target = canonicalPath(resolve(path));
  // A rename would replace a read-only file too.
  if (old) fs.accessSync(path, fs.constants.W_OK);
  try {
    if (old && old.nlink > 1 && !INSTALLED.test(target)) replaceLinked(target, content, old);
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
      copyAttributes(target, file);
      fs.fchmodSync(file, old.mode);
      fs.fsyncSync(file);
    }
    fs.renameSync(temporary, target);
  } finally {
    fs.closeSync(file);
    fs.rmSync(temporary, { force: true });
  }
}

/** An ACL is one of a file's extended attributes. Without it, the mode alone would open the file to its whole group. */
export function copyAttributes(path: string, to: number): void {
  attributeCopier ??= process.platform === "darwin" ? macCopier() : linuxCopier();
  const from = fs.openSync(path, "r");
  const isCopied = attributeCopier(from, to);
  fs.closeSync(from);
  if (!isCopied) throw Object.assign(new Error(`The access rules of ${path} cannot be copied.`), { code: "EPERM" });
}

function macCopier(): (from: number, to: number) => boolean {
  const [COPYFILE_ACL, COPYFILE_XATTR] = [1, 4];
  const { symbols } = dlopen("libSystem.B.dylib", {
    fcopyfile: { args: ["i32", "i32", "ptr", "u32"], returns: "i32" },
  });
  return (from, to) => symbols.fcopyfile(from, to, null, COPYFILE_ACL | COPYFILE_XATTR) === 0;
}

function linuxCopier(): (from: number, to: number) => boolean {
  const { symbols: libc } = dlopen("libc.so.6", {
    flistxattr: { args: ["i32", "ptr", "u64"], returns: "i32" },
    fgetxattr: { args: ["i32", "ptr", "ptr", "u64"], returns: "i32" },
    fsetxattr: { args: ["i32", "ptr", "ptr", "u64", "i32"], returns: "i32" },
    fremovexattr: { args: ["i32", "ptr"], returns: "i32" },
  });
  const buffer = Buffer.alloc(MAX_ATTRIBUTE_BYTES);
  return (from, to) => {
    // A new file inherits its folder's ACL, which the old file may not have had.
    libc.fremovexattr(to, Buffer.from("system.posix_acl_access\0"));
    const names = buffer.toString("latin1", 0, Math.max(libc.flistxattr(from, buffer, buffer.length), 0));
    return (names.match(/[^\0]+\0/g) ?? []).every((text) => {
      const name = Buffer.from(text, "latin1");
      const length = libc.fgetxattr(from, name, buffer, buffer.length);
      // Those in `security.` are the system's to set.
      return (length >= 0 && libc.fsetxattr(to, name, buffer, length, 0) === 0) || text.startsWith("security.");
    });
  };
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
