// `read` shows bytes that are not UTF-8 as U+FFFD. A model that takes those for the file's text cannot edit it.

import { type FileOperations, type ToolResult, textOf, textResult, utf16Encoding } from "../../core.ts";

const MAX_BYTES = 64 * 1024 * 1024;
const NOTE = "[The file is not UTF-8: \ufffd stands for other bytes. edit keeps them, and takes only ASCII here.]";

/** For a page of `path` with U+FFFD in it, which may also be the file's own character. */
export async function withEncodingNote(page: ToolResult, path: string, files: FileOperations): Promise<ToolResult> {
  const decoder = new TextDecoder("utf-8", { fatal: true });
  let size = 0;
  try {
    for await (const chunk of files.readChunks(await files.resolve(path))) {
      if ((size === 0 && utf16Encoding(chunk)) || size > MAX_BYTES) return page;
      decoder.decode(chunk, { stream: true });
      size += chunk.length;
    }
    decoder.decode();
  } catch (error) {
    if (error instanceof TypeError) return textResult(`${textOf(page.content)}\n${NOTE}`, false, page.details);
  }
  return page;
}
