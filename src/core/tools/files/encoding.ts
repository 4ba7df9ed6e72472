// Bytes to text and back without loss. A UTF-16 BOM selects that encoding; nothing else is guessed.

import { utf16Encoding } from "../../io/text-file.ts";

export interface TextFile {
  /** Without the BOM. In a file of unknown encoding, each character stands for one byte. */
  text: string;
  /** False when the bytes are not UTF-8, so that only ASCII can be matched and written safely. */
  isUnicode: boolean;
  encode(text: string): Buffer;
}

export function decodeFile(bytes: Buffer): TextFile {
  const wide = bytes.length % 2 === 0 ? utf16Encoding(bytes) : undefined;
  if (wide) {
    const ordered = (units: Buffer): Buffer => (wide === "utf-16be" ? Buffer.from(units).swap16() : units);
    const text = ordered(bytes).toString("utf16le", 2);
    return { text, isUnicode: true, encode: (next) => ordered(Buffer.from(`\ufeff${next}`, "utf16le")) };
  }
  const text = bytes.toString();
  if (text.includes("\ufffd") && !Buffer.from(text).equals(bytes)) {
    return { text: bytes.toString("latin1"), isUnicode: false, encode: (next) => Buffer.from(next, "latin1") };
  }
  const bom = text.startsWith("\ufeff") ? "\ufeff" : "";
  return { text: text.slice(bom.length), isUnicode: true, encode: (next) => Buffer.from(bom + next) };
}

/** Part of a file's text as `read` shows it. */
export function asShown(file: TextFile, text: string): string {
  return file.isUnicode ? text : file.encode(text).toString();
}

export function isAscii(text: string): boolean {
  return !/[^\0-\x7f]/.test(text);
}
