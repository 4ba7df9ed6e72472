// Looking at the file system without following links.
//
// A name that is not UTF-8 must come back too. In a path, each byte of such a name from 0x80 up is spelled as a lone
// surrogate, which no valid name holds and which JSON keeps. `onDisk` gives the path that the system understands.

import { isUtf8 } from "node:buffer";
import { lstatSync, readdirSync, type Stats } from "node:fs";

import { orUndefined } from "../../core.ts";

const SURROGATE = 0xdc00;
/** How far the kernel's clock for files may lag. */
const TICK_MS = 10;

export function pathFromBytes(bytes: Buffer): string {
  const spell = (byte: string): string => String.fromCharCode(SURROGATE + byte.charCodeAt(0));
  return bytes.toString("latin1").replace(/[^/]+/g, (name) => {
    const raw = Buffer.from(name, "latin1");
    return isUtf8(raw) ? raw.toString() : name.replace(/[\x80-\xff]/g, spell);
  });
}

export function onDisk(path: string): string | Buffer {
  if (path.isWellFormed()) return path;
  const bytesOf = (character: string): Buffer =>
    character.isWellFormed() ? Buffer.from(character) : Buffer.of(character.charCodeAt(0) - SURROGATE);
  return Buffer.concat([...path].map(bytesOf));
}

/** `dirname` would replace the lone surrogates. */
export function parentOf(path: string): string {
  return path.slice(0, path.lastIndexOf("/")) || "/";
}

export function statsAt(path: string): Stats | undefined {
  return orUndefined(() => lstatSync(onDisk(path), { throwIfNoEntry: false }));
}

/** Undefined for a folder that cannot be read. */
export function namesIn(folder: string): string[] | undefined {
  const names = orUndefined(() => readdirSync(onDisk(folder)));
  if (!names?.some((name) => name.includes("\ufffd"))) return names;
  return readdirSync(onDisk(folder), "buffer").map((name) => pathFromBytes(Buffer.from(name)));
}

/** All that lies beneath `folder`, each folder before its content. `enters` may refuse a folder. */
export function pathsBeneath(folder: string, enters: (folder: string) => boolean = () => true): string[] {
  if (!statsAt(folder)?.isDirectory() || !enters(folder)) return [];
  return (namesIn(folder) ?? []).flatMap((name) => [`${folder}/${name}`, ...pathsBeneath(`${folder}/${name}`, enters)]);
}

/** Like `statsAt`, but it finds nothing beneath a link. It remembers folders, so use it for one pass only. */
export function directStats(): (path: string) => Stats | undefined {
  const folders = new Map([["/", true]]);
  const isFolder = (path: string): boolean => folders.getOrInsertComputed(path, () => !!look(path)?.isDirectory());
  const look = (path: string): Stats | undefined => (isFolder(parentOf(path)) ? statsAt(path) : undefined);
  return look;
}

/** Whether a file was surely made before `time`. Some file systems do not say. */
export function isOlderThan(time: number, { birthtimeMs }: Stats): boolean {
  return birthtimeMs > 0 && birthtimeMs < time - TICK_MS;
}

/** Changes with the file. No program can set the change time back. */
export function stampOf(stats: Stats | undefined): string {
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : "none";
}
