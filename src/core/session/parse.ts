// From stored lines to headers and entries. A line of the wrong shape counts as damaged, so it never reaches a request.

import type { Line } from "../io/file-lines.ts";
import { isObject, type JsonObject, parseObject } from "../io/values.ts";
import { emptyUsage, typedText } from "../model/messages.ts";
import type { UserMessage } from "../model/types.ts";
import { type Entry, type Header, PI_VERSION, PITH_VERSION } from "./entries.ts";

const EXPANDED_SKILL = /^<skill name="([^"]+)".*?\n<\/skill>\s*/s;

export function isHeader(value: JsonObject | undefined): value is JsonObject & Header {
  return value?.type === "session" && typeof value.id === "string";
}

export function refuseNewerFormat({ version = 1, pithVersion = 1 }: Header, path: string): void {
  if (version <= PI_VERSION && pithVersion <= PITH_VERSION) return;
  const [found, known] = version <= PI_VERSION ? [`pith ${pithVersion}`, PITH_VERSION] : [version, PI_VERSION];
  throw new Error(
    `${path} has session format version ${found}, and this pith reads up to ${known}. ` +
      "Update pith to open it; the file was left as it is.",
  );
}

export function toEntry(value: JsonObject | undefined): Entry | undefined {
  if (typeof value?.type !== "string" || typeof value.id !== "string") return undefined;
  if (value.parentId !== null && typeof value.parentId !== "string") return undefined;
  return hasUsableBody(value) ? (value as unknown as Entry) : undefined;
}

/** To version 2. Version 1 is a plain list: its entries have no ids, and a compaction names its tail by position. */
export function upgradeVersion1(lines: Iterable<Line>): Line[] {
  const idAt = (position: number): string => position.toString(16).padStart(8, "0");
  let position = 0;
  return Array.from(lines, (line) => {
    const value = parseObject(line.text);
    if (!value) return line;
    if (isHeader(value)) return { ...line, text: JSON.stringify({ ...value, version: 2 }) };
    const { firstKeptEntryIndex: kept, ...entry } = value;
    if (typeof kept === "number") entry.firstKeptEntryId = idAt(kept);
    const parentId = position > 0 ? idAt(position) : null;
    return { ...line, text: JSON.stringify({ ...entry, id: idAt(++position), parentId }) };
  });
}

function hasUsableBody(entry: JsonObject): boolean {
  switch (entry.type) {
    case "message":
      return acceptMessage(entry.message);
    case "custom_message":
      return isContent(entry.content);
    case "context_edit":
      return entry.replacement === null || (isObject(entry.replacement) && isContent(entry.replacement.content));
    case "branch_summary":
      return typeof entry.summary === "string";
    case "compaction":
      return typeof entry.summary === "string" && isListOf(entry.retainedTail ?? [], acceptMessage);
    case "session_info":
      return typeof (entry.name ?? "") === "string";
    case "label":
      return typeof (entry.label ?? "") === "string";
    default:
      return true;
  }
}

/** Also brings what older versions wrote up to date. */
function acceptMessage(message: unknown): boolean {
  if (!isObject(message)) return false;
  if (message.role === "hookMessage") message.role = "custom";
  switch (message.role) {
    case "assistant":
      if (!isObject(message.usage) || !isObject(message.usage.cost)) message.usage = emptyUsage();
      return isListOf(message.content, isBlock);
    case "toolResult":
      return typeof message.toolCallId === "string" && isListOf(message.content, isBlock);
    case "system":
      return isContent(message.content) && isListOf(message.toolsAdded ?? [], isObject);
    case "user":
      return isContent(message.content) && addTypedText(message as unknown as UserMessage);
    case "custom":
      return isContent(message.content);
    case "bashExecution":
      return typeof message.command === "string" && typeof message.output === "string";
    default:
      return typeof message.role === "string";
  }
}

/** pith 0.1.0 did not store `typed`. A skill that it expanded begins with a tag that names the skill. */
function addTypedText(message: UserMessage): true {
  const text = typedText(message);
  if (EXPANDED_SKILL.test(text)) message.typed ??= text.replace(EXPANDED_SKILL, "/skill:$1 ").trim();
  return true;
}

function isContent(content: unknown): boolean {
  return typeof content === "string" || isListOf(content, isBlock);
}

export function isBlock(block: unknown): boolean {
  if (!isObject(block)) return false;
  if (block.type === "text") return typeof block.text === "string";
  if (block.type === "thinking") return typeof block.thinking === "string";
  if (block.type === "image") return typeof block.data === "string" && typeof block.mimeType === "string";
  if (block.type !== "toolCall") return true;
  return typeof block.id === "string" && typeof block.name === "string" && isObject(block.arguments);
}

function isListOf(list: unknown, accepts: (item: unknown) => boolean): boolean {
  return Array.isArray(list) && list.every(accepts);
}
