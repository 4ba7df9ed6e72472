// Checks what an extension hands in for the session. One malformed block in the history would fail every later request.

import type { AgentMessage, CustomMessage, ToolResult } from "../agent/types.ts";
import { messageOf } from "../io/errors.ts";
import { prepareImage } from "../io/image.ts";
import { isObject } from "../io/json.ts";
import type { Content } from "../model/types.ts";
import { clipMiddle } from "../text/excerpt.ts";
import type { NewMessage } from "./types.ts";

const CONTENT_SHAPE =
  '`content` must be a list of { type: "text", text } and { type: "image", data, mimeType } blocks.';

function isContent(value: unknown): value is Content[] {
  return Array.isArray(value) && value.every(isBlock);
}

export function checkedContent(content: unknown): string | Content[] {
  if (typeof content === "string" || isContent(content)) return content;
  throw new Error(CONTENT_SHAPE);
}

export function checkedResult(result: ToolResult): ToolResult {
  if (!isContent(result?.content)) throw new Error(`The extension gave a broken result: ${CONTENT_SHAPE}`);
  return { ...result, details: asStored(result.details) };
}

export function checkedMessages(messages: AgentMessage[]): AgentMessage[] {
  const isWhole = (message: AgentMessage): boolean => {
    if (message.role === "user" || message.role === "custom") checkedContent(message.content);
    return message.role === "assistant" || message.role === "toolResult" ? Array.isArray(message.content) : true;
  };
  if (Array.isArray(messages) && messages.every(isWhole)) return messages;
  throw new Error("`messages` must be a list of messages. A reply's `content` is a list of blocks.");
}

/** What a model can take: texts that share `maxBytes`, and images that decode. */
export async function withinLimits(result: ToolResult, maxBytes: number): Promise<ToolResult> {
  const bytesOf = (block: Content): number => (block.type === "text" ? Buffer.byteLength(block.text) : 0);
  const share = maxBytes / result.content.reduce((sum, block) => sum + bytesOf(block), 1);
  const content = result.content.map(async (block): Promise<Content> => {
    if (block.type === "text") return { ...block, text: clipMiddle(block.text, Math.ceil(bytesOf(block) * share)) };
    return prepareImage(Buffer.from(block.data, "base64")).then(
      (image) => image.content,
      (error) => ({ type: "text", text: `[An image was left out: ${messageOf(error)}]` }),
    );
  });
  return { ...result, content: await Promise.all(content) };
}

export function customMessage({ customType, content, display, details }: NewMessage): CustomMessage {
  const fields = { customType: String(customType), content: checkedContent(content), details: asStored(details) };
  return { role: "custom", ...fields, display: Boolean(display), timestamp: Date.now() };
}

/** A copy as the session file will hold it, safe from later changes to the original. Throws for a cycle. */
export function asStored(value: unknown): unknown {
  return value === undefined ? undefined : JSON.parse(JSON.stringify(value));
}

function isBlock(block: unknown): boolean {
  if (!isObject(block)) return false;
  if (block.type === "text") return typeof block.text === "string";
  return block.type === "image" && typeof block.data === "string" && typeof block.mimeType === "string";
}
