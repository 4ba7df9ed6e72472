// Works out what `edit` and `write` would make of a file. Nothing is written here, so an approval can show it first.

import { formatBytes } from "../../io/text.ts";
import { messageOf } from "../../io/values.ts";
import type { FileOperations } from "../operations.ts";
import { type ChangeDetails, describeChange } from "./diff.ts";
import { asShown, decodeFile, isAscii, type TextFile } from "./encoding.ts";
import { endingAt, indexMapper, toLf, withEndingsOf } from "./line-endings.ts";
import type { Edit, Match, Matcher } from "./match.ts";

interface Change {
  bytes: Buffer;
  details: ChangeDetails;
}

const MAX_FILE_BYTES = 64 * 1024 * 1024;
const ASCII_ONLY = "The file is not UTF-8, so only ASCII can be matched and written without damaging it.";

/** Chat Completions has no flag for a failed call, so the words must say it. */
export function failUnchanged(error: unknown): never {
  throw new Error(`Error: Nothing was changed. ${messageOf(error)}`, { cause: (error as Error).cause });
}

/** A file that does not exist yet is an empty one. */
export async function loadText(files: FileOperations, path: string): Promise<TextFile> {
  const info = await files.stat(path);
  if (!info) return decodeFile(Buffer.alloc(0));
  if (info.kind === "directory") throw new Error(`${path} is a folder. Give the file's name in path.`);
  if (info.kind === "special") throw new Error(`${path} is a pipe or device.`);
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
  return changeTo(file, withEndingsOf(file.text, body, endingAt(file.text, 0)));
}

/** Every edit is matched against the file as it is. If one fails, all do. */
export function planEdits(file: TextFile, edits: Edit[], find: Matcher): Change & { matches: Match[] } {
  const { text } = file;
  const lfText = toLf(text);
  const problems: string[] = [];
  const matches = edits.flatMap((edit, index) => {
    const name = `edits[${index}]`;
    try {
      return locate(file, lfText, edit, find).map((match) => ({ ...match, name }));
    } catch (error) {
      problems.push(`${edits.length > 1 ? `${name}: ` : ""}${messageOf(error)}`);
      return [];
    }
  });
  for (const [index, { start, name }] of matches.sort((a, b) => a.start - b.start).entries()) {
    const previous = matches[index - 1];
    if (!previous || (start >= previous.end && (start > previous.start || name === previous.name))) continue;
    problems.push(`${previous.name} and ${name} overlap: merge them into one.`);
  }
  if (problems.length > 0) throw new Error([...new Set(problems)].join("\n"));
  const inText = indexMapper(text);
  let result = "";
  let copied = 0;
  for (const match of matches) {
    const [start, end] = [inText(match.start), inText(match.end)];
    // Looking for the end of the line can take long, and only a new line needs it.
    const ending = match.replacement.includes("\n") ? endingAt(text, start) : "\n";
    result += text.slice(copied, start) + withEndingsOf(text.slice(start, end), match.replacement, ending);
    copied = end;
  }
  result += text.slice(copied);
  if (result === text) throw new Error("newText is what the file already holds. Put the changed text in newText.");
  return { ...changeTo(file, result), matches };
}

function locate(file: TextFile, lfText: string, { oldText, newText, replaceAll }: Edit, find: Matcher): Match[] {
  if (!oldText && lfText) throw new Error("oldText is empty. Give the text to replace, or the text to insert beside.");
  if (!file.isUnicode && !isAscii(oldText + newText)) {
    throw new Error(`${ASCII_ONLY} Leave other characters out of oldText and newText.`);
  }
  return oldText
    ? find(lfText, { oldText: toLf(oldText), newText: toLf(newText), replaceAll })
    : [{ start: 0, end: 0, replacement: newText, loose: false }];
}

function changeTo(file: TextFile, text: string): Change {
  const details = describeChange(toLf(asShown(file, file.text)), toLf(asShown(file, text)));
  return { bytes: file.encode(text), details };
}
