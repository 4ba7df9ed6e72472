// Works out what `edit` and `write` would make of a file. Nothing is written here, so an approval can show it first.

import { formatBytes } from "../../io/text.ts";
import { messageOf } from "../../io/values.ts";
import type { FileOperations } from "../operations.ts";
import { type ChangeDetails, describeChange } from "./diff.ts";
import { asShown, decodeFile, isAscii, type TextFile } from "./encoding.ts";
import { endingAt, indexMapper, toLf, withEndingsOf } from "./line-endings.ts";
import type { Edit, Match, Matcher } from "./match.ts";

export interface Change {
  bytes: Buffer;
  details: ChangeDetails;
  /** An edit matched only after allowing for quotes or blanks. */
  loose: boolean;
}

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const ASCII_ONLY = "The file is not UTF-8, so only ASCII can be matched and written without damaging it.";

/** A file that does not exist yet is an empty one. */
export async function loadText(files: FileOperations, path: string): Promise<TextFile> {
  const info = await files.stat(path);
  if (!info) return decodeFile(Buffer.alloc(0));
  if (info.kind !== "file") throw new Error(`${path} is a ${info.kind === "special" ? "pipe or device" : "folder"}.`);
  if (info.size > MAX_FILE_BYTES) {
    throw new Error(`${path} is over the limit of ${formatBytes(MAX_FILE_BYTES)}. Change it with a command.`);
  }
  return decodeFile(await files.readFile(path));
}

export function planWrite(file: TextFile, content: string): Change {
  if (!file.isUnicode && !isAscii(content)) {
    throw new Error(`${ASCII_ONLY} Use edit on its ASCII parts, or convert it with iconv first.`);
  }
  const body = file.encode("").length > 0 ? content.replace(/^\ufeff/, "") : content;
  return changeTo(file, withEndingsOf(file.text, body, endingAt(file.text, 0)), false);
}

/** Every edit is matched against the file as it is. If one fails, all do. */
export function planEdits(file: TextFile, edits: Edit[], find: Matcher): Change {
  const { text } = file;
  const lfText = toLf(text);
  const matches = edits.map((edit, index) => {
    try {
      return locate(file, lfText, edit, find);
    } catch (error) {
      throw new Error(`Nothing was changed. ${edits.length > 1 ? `edits[${index}]: ` : ""}${messageOf(error)}`);
    }
  });
  const inText = indexMapper(text);
  let result = "";
  let copied = 0;
  for (const [index, match] of matches.sort((a, b) => a.start - b.start).entries()) {
    const start = inText(match.start);
    if (start < copied || match.start === matches[index - 1]?.start)
      throw new Error("Nothing was changed. Two of the edits overlap: merge them into one.");
    const end = inText(match.end);
    result +=
      text.slice(copied, start) + withEndingsOf(text.slice(start, end), match.replacement, endingAt(text, start));
    copied = end;
  }
  result += text.slice(copied);
  if (result === text) throw new Error("Nothing was changed: newText is what the file already holds.");
  const loose = matches.some((match) => match.loose);
  return changeTo(file, result, loose);
}

function locate(file: TextFile, lfText: string, { oldText, newText }: Edit, find: Matcher): Match {
  if (!oldText && lfText) throw new Error("oldText is empty. Give the text to replace, or the text to insert beside.");
  if (!file.isUnicode && !isAscii(oldText + newText)) {
    throw new Error(`${ASCII_ONLY} Leave other characters out of oldText and newText.`);
  }
  return oldText
    ? find(lfText, { oldText: toLf(oldText), newText: toLf(newText) })
    : { start: 0, end: 0, replacement: newText, loose: false };
}

function changeTo(file: TextFile, text: string, loose: boolean): Change {
  const details = describeChange(toLf(asShown(file, file.text)), toLf(asShown(file, text)));
  return { bytes: file.encode(text), details, loose };
}
