// From what a server returns to what a model can take: text within the budget, and images that decode.

import type { ToolResult } from "../agent/types.ts";
import { messageOf } from "../io/errors.ts";
import { prepareImage } from "../io/image.ts";
import { isObject, type JsonObject } from "../io/json.ts";
import type { ImageContent } from "../model/types.ts";

const MAX_IMAGES = 8;

export async function toToolResult(result: JsonObject, fit: (text: string) => string): Promise<ToolResult> {
  const blocks = Array.isArray(result.content) ? result.content.filter(isObject) : [];
  const texts: string[] = [];
  const images: ImageContent[] = [];
  for (const block of blocks) {
    const part = await convert(isObject(block.resource) ? block.resource : block, images.length < MAX_IMAGES);
    if (typeof part === "string") texts.push(part);
    else images.push(part);
  }
  // Servers are meant to repeat structured content as text.
  if (result.structuredContent !== undefined && !blocks.some(({ type }) => type === "text")) {
    texts.push(JSON.stringify(result.structuredContent));
  }
  const text = fit(texts.join("\n") || (images.length > 0 ? "(image)" : "(no output)"));
  return { content: [{ type: "text", text }, ...images], isError: result.isError === true };
}

/** Takes a content block or an embedded resource. */
async function convert(part: JsonObject, roomForImage: boolean): Promise<string | ImageContent> {
  const { type, text, uri, name, mimeType, data = part.blob } = part;
  if (typeof text === "string") return uri ? `${uri}:\n${text}` : text;
  if (type === "resource_link") return `Link to ${name}: ${uri}`;
  const bytes = Buffer.from(typeof data === "string" ? data : "", "base64");
  if (String(mimeType).startsWith("text/")) return `${uri}:\n${bytes}`;
  if (!String(mimeType).startsWith("image/") || !roomForImage)
    return `[Left out: ${bytes.length} bytes of ${mimeType ?? type}]`;
  return prepareImage(bytes).then(
    ({ content }) => content,
    (error) => `[Left out: ${messageOf(error)}]`,
  );
}
