// `read`: a page of a text file or of a folder's entries.

import { Type } from "@sinclair/typebox";
import { textResult } from "../agent/messages.ts";
import type { Tool, ToolResult } from "../agent/types.ts";
import { formatBytes, shellQuote } from "../io/text.ts";
import { utf16Encoding } from "../io/text-file.ts";
import type { Content } from "../model/types.ts";
import type { FileLedger } from "./files/ledger.ts";
import { toLf } from "./files/line-endings.ts";
import { type Page, readPage } from "./files/page.ts";
import type { FileInfo, FileOperations, ToolContext } from "./operations.ts";

export interface ReadDetails {
  kind: "text" | "directory" | "image" | "binary";
  /** Lines or entries shown. */
  lines: number;
  truncated: boolean;
}

const MAX_LINES = 2000;
const SNIFFED_BYTES = 8192;

const parameters = Type.Object({
  path: Type.String(),
  offset: Type.Optional(Type.Integer({ description: "Only for long files: first line" })),
  limit: Type.Optional(Type.Integer({ description: "Only for long files: most lines" })),
});

/** Shows a kind of file that is not text. Undefined for a file of any other kind. `head` is the file's start. */
export type Viewer = (file: string, head: Buffer, size: number) => Promise<Content[] | undefined>;

type ReadTool = Tool<typeof parameters, ReadDetails>;

export function readTool(context: ToolContext, ledger: FileLedger, viewImage?: Viewer): ReadTool {
  const { operations } = context;
  return {
    name: "read",
    description: "Read a text file, an image or a folder's entries. Long files come in pages.",
    parameters,
    effects: ({ path, offset = 1 }) => ({ reads: [path], subject: offset > 1 ? `${path}:${offset}` : path }),
    execute: (_id, { path, offset = 1, limit = 0 }, signal) =>
      ledger.inTurn(path, async (file) => {
        if (offset < 0 || limit < 0) throw new Error("offset and limit count from 1. Leave them out to read the file.");
        const info = await operations.stat(file);
        if (!info) throw new Error(`${file} does not exist.`, { cause: { missing: file } });
        if (info.kind === "special") throw new Error(`${path} is a pipe, socket or device, which read does not open.`);
        const lines = info.kind === "file" && limit > 0 ? limit : Math.max(limit, MAX_LINES);
        const wanted = { skip: Math.max(offset, 1) - 1, lines, bytes: context.outputBytes() };
        const head = info.kind === "file" ? await headOf(operations, file) : Buffer.alloc(0);
        const image = await viewImage?.(file, head, info.size);
        const isBinary = head.includes(0) && !utf16Encoding(head);
        const details = { kind: image ? "image" : "binary", lines: 0, truncated: false } as const;
        const note = `[A binary file of ${formatBytes(info.size)}. Inspect it with a command.]`;
        if (image) ledger.markShown(file, info, 0, Infinity);
        if (image || isBinary) return { content: image ?? [{ type: "text", text: note }], details };
        const chunks = info.kind === "file" ? operations.readChunks(file) : listing(operations, file);
        const page = await readPage(chunks, wanted, signal);
        ledger.markShown(file, info, wanted.skip, page.more ? wanted.skip + page.lines : Infinity);
        return pageResult(page, wanted.skip, file, info);
      }),
  };
}

async function headOf(operations: FileOperations, file: string): Promise<Buffer> {
  for await (const chunk of operations.readChunks(file)) return Buffer.from(chunk.subarray(0, SNIFFED_BYTES));
  return Buffer.alloc(0);
}

async function* listing(operations: FileOperations, folder: string): AsyncGenerator<Buffer> {
  yield Buffer.from((await operations.list(folder)).sort().join("\n"));
}

function pageResult(page: Page, skip: number, file: string, { kind: type, size }: FileInfo): ToolResult<ReadDetails> {
  const kind = type === "file" ? "text" : "directory";
  const details: ReadDetails = { kind, lines: page.lines, truncated: page.more };
  if (page.lines === 0 && !page.more) {
    const end = `The last line is ${page.skipped}. Leave out offset to see the start.`;
    if (skip > 0) throw new Error(`Error: offset ${skip + 1} is past the end of ${file}. ${end}`);
    return textResult(`[The ${kind === "text" ? "file" : "folder"} is empty.]`, false, details);
  }
  const text = toLf(page.text);
  if (!page.more) return textResult(text, false, details);
  const last = skip + page.lines;
  const note =
    page.cutAtByte === undefined
      ? `Lines ${skip + 1}-${last}${kind === "text" && size > 0 ? ` of a file of ${formatBytes(size)}` : ""}. Continue with offset=${last + 1}.`
      : `Line ${last + 1} is too long and was cut. See more of it with bash: tail -c +${page.cutAtByte + 1} ` +
        `${shellQuote(file)} | head -c ${Buffer.byteLength(text)} | fold -bw 2000; or skip it with offset=${last + 2}.`;
  return textResult(`${text}\n[${note}]`, false, details);
}
