// From what a server returns to a tool's result: one text, and some images.

import { type ImageContent, isObject, type JsonObject, plainText, type ToolResult } from "../../core.ts";

const MAX_IMAGES = 8;

export function toToolResult(result: JsonObject): ToolResult {
  const blocks = Array.isArray(result.content) ? result.content.filter(isObject) : [];
  const texts: string[] = [];
  const images: ImageContent[] = [];
  for (const block of blocks) {
    const part = convert(isObject(block.resource) ? block.resource : block, images.length < MAX_IMAGES);
    if (typeof part === "string") texts.push(part);
    else images.push(part);
  }
  // Servers are meant to repeat structured content as text.
  if (result.structuredContent !== undefined && !blocks.some(({ type }) => type === "text")) {
    texts.push(JSON.stringify(result.structuredContent));
  }
  const text = plainText(texts.join("\n")) || (images.length > 0 ? "(image)" : "(no output)");
  return { content: [{ type: "text", text }, ...images], isError: result.isError === true };
}

/** Takes a content block or an embedded resource. */
function convert(part: JsonObject, roomForImage: boolean): string | ImageContent {
  const { type, text, uri, name, mimeType, data = part.blob } = part;
  if (typeof text === "string") return uri ? `${uri}:\n${text}` : text;
  if (type === "resource_link") return `Link to ${name}: ${uri}`;
  const base64 = typeof data === "string" ? data : "";
  if (String(mimeType).startsWith("image/") && roomForImage)
    return { type: "image", data: base64, mimeType: String(mimeType) };
  const bytes = Buffer.from(base64, "base64");
  return String(mimeType).startsWith("text/")
    ? `${uri}:\n${bytes}`
    : `[Left out: ${bytes.length} bytes of ${mimeType ?? type}]`;
}
