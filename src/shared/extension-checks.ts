// Checks what an extension hands in. One malformed block in the history would fail every later request.

import { type AgentMessage, type Content, type CustomMessage, isBlock, type Tool, type ToolResult } from "../core.ts";
import type { NewMessage } from "./extension-api.ts";

/** A name outside this would make the provider reject every request. */
const TOOL_NAME = /^[\w-]{1,64}$/;
const CONTENT_SHAPE =
  '`content` must be a list of { type: "text", text } and { type: "image", data, mimeType } blocks.';

function isContent(value: unknown): value is Content[] {
  return Array.isArray(value) && value.every((block) => isBlock(block) && ["text", "image"].includes(block.type));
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

export function customMessage({ customType, content, display, details }: NewMessage): CustomMessage {
  const fields = { customType: String(customType), content: checkedContent(content), details: asStored(details) };
  return { role: "custom", ...fields, display: Boolean(display), timestamp: Date.now() };
}

/** A copy as the session file will hold it, safe from later changes to the original. Throws for a cycle. */
export function asStored(value: unknown): unknown {
  return value === undefined ? undefined : JSON.parse(JSON.stringify(value));
}

export function checkTool({ name, description, parameters, execute }: Tool): void {
  expect(typeof name === "string" && TOOL_NAME.test(name), `The tool name "${name}" must match ${TOOL_NAME}.`);
  expect(typeof description === "string", `The tool "${name}" needs a description.`);
  expect(parameters?.type === "object", `The tool "${name}" needs parameters from Type.Object({ ... }).`);
  expect(typeof execute === "function", `The tool "${name}" needs an execute function.`);
}

export function expect(condition: boolean, problem: string): void {
  if (!condition) throw new Error(problem);
}

export function lacking(part: string): Error {
  return new Error(`${part} is not part of pith's extension API. \`pith guide\` prints what is.`);
}

/** Throws if `options` sets any of `keys`. To drop one without a word would look like success. */
export function refuseOptions(name: string, options: unknown, keys: string[] = []): void {
  const used = keys.find((key) => Object(options)[key] !== undefined);
  if (used) throw lacking(`"${used}" in ${name}`);
}
