// `read`: a page of a text file, a folder's entries, or an image.

import { Type } from "@sinclair/typebox";
import type { Tool, ToolResult } from "../agent/types.ts";
import { looksLikeImage, MOST_IMAGE_FILE_BYTES, prepareImage } from "../io/image.ts";
import { formatBytes } from "../text/bytes.ts";
import { type ToolContext, withDetails } from "./context.ts";
import { utf16Encoding } from "./files/encoding.ts";
import type { FileLedger } from "./files/ledger.ts";
import { toLf } from "./files/line-endings.ts";
import { type Page, readPage } from "./files/page.ts";
import type { FileOperations } from "./operations.ts";
import { shellQuote } from "./shell/quote.ts";

export interface ReadDetails {
  kind: "text" | "directory" | "image" | "binary";
  /** Lines or entries shown. */
  lines: number;
  truncated: boolean;
}

type Target = { kind: ReadDetails["kind"]; file: string; size: number };

const MOST_LINES = 2000;
const SNIFFED_BYTES = 8192;

const parameters = Type.Object({
  path: Type.String(),
  offset: Type.Optional(Type.Integer({ description: "First line, from 1", minimum: 0 })),
  limit: Type.Optional(Type.Integer({ description: "Most lines", minimum: 1 })),
});

export function readTool(context: ToolContext, ledger: FileLedger): Tool<typeof parameters, ReadDetails> {
  const { operations } = context;
  return {
    name: "read",
    description: "Read a text file, an image or a folder's entries. Long files come in pages.",
    parameters,
    execute: (id, { path, offset = 1, limit = MOST_LINES }, signal) =>
      ledger.inTurn(id, path, async (file) => {
        const info = await operations.stat(file);
        if (!info) throw new Error(`${file} does not exist.`);
        if (info.kind === "special") throw new Error(`${path} is a pipe, socket or device, which read does not open.`);
        const wanted = { skip: Math.max(offset, 1) - 1, lines: limit, bytes: context.outputBytes() };
        const kind = info.kind === "directory" ? info.kind : await sniff(operations, file);
        const target = { kind, file, size: info.size };
        const chunks = kind === "directory" ? listing(operations, file) : operations.readChunks(file);
        const result =
          kind === "text" || kind === "directory"
            ? pageResult(await readPage(chunks, wanted, signal), wanted.skip, target)
            : await opaqueResult(operations, target);
        ledger.markSeen(file, info);
        return result;
      }),
  };
}

async function sniff(operations: FileOperations, file: string): Promise<"text" | "image" | "binary"> {
  for await (const head of operations.readChunks(file)) {
    if (looksLikeImage(head)) return "image";
    return !utf16Encoding(head) && head.subarray(0, SNIFFED_BYTES).includes(0) ? "binary" : "text";
  }
  return "text";
}

async function* listing(operations: FileOperations, folder: string): AsyncGenerator<Buffer> {
  yield Buffer.from((await operations.list(folder)).sort().join("\n"));
}

function pageResult(page: Page, skip: number, { kind, file, size }: Target): ToolResult<ReadDetails> {
  const details = { kind, lines: page.lines, truncated: page.more };
  if (page.lines === 0 && !page.more) {
    if (skip > 0) throw new Error(`offset ${skip + 1} is past the end, which comes after ${page.skipped} line breaks.`);
    return withDetails(`[The ${kind === "text" ? "file" : "folder"} is empty.]`, details);
  }
  const text = toLf(page.text);
  if (!page.more) return withDetails(text, details);
  const last = skip + page.lines;
  const note =
    page.cutAtByte === undefined
      ? `Lines ${skip + 1}-${last}${kind === "text" && size > 0 ? ` of a ${formatBytes(size)} file` : ""}. Continue with offset=${last + 1}.`
      : `Line ${last + 1} is too long and was cut. See more of it with bash: tail -c +${page.cutAtByte + 1} ` +
        `${shellQuote(file)} | head -c ${Buffer.byteLength(text)}; or skip it with offset=${last + 2}.`;
  return withDetails(`${text}\n[${note}]`, details);
}

async function opaqueResult(
  operations: FileOperations,
  { kind, file, size }: Target,
): Promise<ToolResult<ReadDetails>> {
  const details = { kind, lines: 0, truncated: false };
  if (kind === "binary")
    return withDetails(`[A binary file of ${formatBytes(size)}. Inspect it with a command.]`, details);
  if (size > MOST_IMAGE_FILE_BYTES) {
    throw new Error(`The image is over the limit of ${formatBytes(MOST_IMAGE_FILE_BYTES)}. Shrink it first.`);
  }
  const image = await prepareImage(await operations.readFile(file));
  return { content: [{ type: "text", text: `[Image, ${image.description}]` }, image.content], details };
}
