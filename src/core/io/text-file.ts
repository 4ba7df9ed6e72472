// The one reader for files that people save: settings, instructions, skills, drafts.

import { readFileSync, statSync } from "node:fs";
import { codeOf, messageOf } from "./values.ts";

/** The encoding that a byte order mark names, if it is not UTF-8. Nothing else is ever guessed. */
export function utf16Encoding(bytes: Uint8Array): "utf-16le" | "utf-16be" | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  return bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : undefined;
}

/** Drops the byte order mark. Invalid bytes become U+FFFD, or throw if they are `fatal`. */
export function decodeText(bytes: Uint8Array, fatal = false): string {
  return new TextDecoder(utf16Encoding(bytes) as Bun.Encoding, { fatal }).decode(bytes);
}

/**
 * Undefined when there is no such file. Throws an error that names the file when it is not valid text. `lenient` is
 * for files in which a bad byte spoils only its own line, such as a `.gitignore` or a log that a crash cut short.
 */
export function readText(path: string, { lenient = false } = {}): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    // Reading a pipe might never end, and a link to /dev/null is a usual way to turn a file off.
    if (!stats || !(stats.isFile() || stats.isDirectory())) return undefined;
    const text = decodeText(readFileSync(path), !lenient);
    if (lenient || !text.includes("\0")) return text;
  } catch (error) {
    if (codeOf(error) === "ENOTDIR") return undefined;
    if (!(error instanceof TypeError)) throw new Error(`Cannot read ${path}: ${messageOf(error)}`);
  }
  throw new Error(`${path} is not valid text. Save it as UTF-8.`);
}
