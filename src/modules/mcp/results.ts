// From what a server returns to a tool's result: one text, and some images.

import type { ImageContent, JsonObject, ToolResult } from "../../core.ts";
import { isObject, orUndefined, parseExactly, plainText } from "../../core.ts";

const MAX_IMAGES = 8;
/** Longer JSON is not laid out for people, because the session would hold it twice. */
const MAX_SHOWN = 10_000;
const TEXT_TYPE = /^text\/|[/+](json|xml|yaml)\b/;

export function toToolResult(result: JsonObject): ToolResult {
  const blocks = Array.isArray(result.content) ? result.content.filter(isObject) : [];
  const texts: string[] = [];
  const images: ImageContent[] = [];
  for (const block of blocks) {
    const part = convert(isObject(block.resource) ? block.resource : block, images.length < MAX_IMAGES);
    if (typeof part === "string") texts.push(part);
    else images.push(part);
  }
  const { structuredContent: data } = result;
  if (data !== undefined && data !== null && !isRepeated(data, texts)) texts.push(JSON.stringify(data));
  const text = plainText(texts.join("\n")) || (images.length > 0 ? "(image)" : "(no output)");
  const shown = texts.map(forPeople).join("\n");
  const details = shown === texts.join("\n") ? undefined : { shown: shown.slice(0, MAX_SHOWN).toWellFormed() };
  return { content: [{ type: "text", text }, ...images], details, isError: result.isError === true };
}

/** Servers are meant to repeat structured content as text. Python's SDK wraps it in `result`, and gives a text an item. */
function isRepeated(data: unknown, texts: string[]): boolean {
  const compact = texts.map((text) => orUndefined(() => JSON.stringify(parseExactly(text))));
  const said = new Set([...compact, ...texts.map((text) => JSON.stringify(text))]);
  const isSaid = (value: unknown): boolean => said.has(JSON.stringify(value));
  const wrapped = isObject(data) && Object.keys(data).join() === "result" ? data.result : data;
  return isSaid(data) || isSaid(wrapped) || (Array.isArray(wrapped) && wrapped.length > 0 && wrapped.every(isSaid));
}

function forPeople(text: string): string {
  const value = orUndefined(() => parseExactly(text, String));
  if (typeof value !== "object") return text;
  return text.length > MAX_SHOWN ? `(${text.length} characters of data)` : Bun.YAML.stringify(value, null, 2).trimEnd();
}

/** Takes a content block or an embedded resource. */
function convert(part: JsonObject, roomForImage: boolean): string | ImageContent {
  const { type, text, uri, name, description, mimeType, data = part.blob } = part;
  if (typeof text === "string") return uri ? `${uri}:\n${text}` : text;
  if (type === "resource_link") return `Link to ${name}: ${uri}${description ? ` (${description})` : ""}`;
  const base64 = typeof data === "string" ? data : "";
  if (String(mimeType).startsWith("image/") && roomForImage)
    return { type: "image", data: base64, mimeType: String(mimeType) };
  const bytes = Buffer.from(base64, "base64");
  return TEXT_TYPE.test(String(mimeType))
    ? `${uri}:\n${bytes}`
    : `[Left out: ${bytes.length} bytes of ${mimeType ?? type}]`;
}
