// Chat Completions, which most vendors and every local server speak: the request. The stream is in chat-stream.ts.

import type { JsonObject } from "../io/values.ts";
import { REASONING_FIELDS } from "./chat-stream.ts";
import { imagesOf, textOf, thinkingOf, toolCallsOf } from "./messages.ts";
import { bearer, dataUrl, type HttpRequest, oncePerMessage, unlessEmpty, type WireRequest } from "./protocol.ts";
import type { AssistantMessage, Content, ImageContent, Message, ToolSpec } from "./types.ts";

export { decoder } from "./chat-stream.ts";

export function encode(request: WireRequest, encodeOne = encodeMessage): HttpRequest {
  const { model, thinking } = request;
  const quirks = model.compat ?? {};
  return {
    url: `${model.baseUrl}/chat/completions`,
    headers: bearer(request.key),
    payload: {
      model: model.id,
      stream: true,
      stream_options: quirks.supportsUsageInStreaming === false ? undefined : { include_usage: true },
      [quirks.maxTokensField ?? "max_tokens"]: request.maxTokens,
      reasoning_effort: thinking?.effort,
      tools: functionTools(request.tools),
      messages: encodeMessages(request, encodeOne),
    },
  };
}

export function functionTools(tools: ToolSpec[]): JsonObject[] | undefined {
  return unlessEmpty(tools.map((tool) => ({ type: "function", function: tool })));
}

function encodeMessages({ model, systemPrompt, messages }: WireRequest, encodeOne: typeof encodeMessage): JsonObject[] {
  const encoded: JsonObject[] = systemPrompt ? [{ role: "system", content: systemPrompt }] : [];
  // A result holds only text, so the images of a batch follow its last result.
  const images: ImageContent[] = [];
  for (const [index, message] of messages.entries()) {
    encoded.push(encodeOne(message, model));
    if (message.role !== "toolResult") continue;
    images.push(...imagesOf(message.content));
    if (images.length === 0 || messages[index + 1]?.role === "toolResult") continue;
    encoded.push(encodeUser([{ type: "text", text: "The images from those results:" }, ...images.splice(0)]));
  }
  return encoded;
}

export const encodeMessage = oncePerMessage((message: Message): JsonObject => {
  if (message.role === "user") return encodeUser(message.content);
  if (message.role === "assistant") return encodeReply(message);
  return { role: "tool", tool_call_id: message.toolCallId, content: textOf(message.content) || "(see the image)" };
});

function encodeUser(content: string | Content[]): JsonObject {
  if (typeof content === "string" || imagesOf(content).length === 0) return { role: "user", content: textOf(content) };
  const parts = content.map((block) => (block.type === "text" ? { type: "text", text: block.text } : imagePart(block)));
  return { role: "user", content: parts };
}

const imageParts = new WeakMap<ImageContent, JsonObject>();

function imagePart(image: ImageContent): JsonObject {
  return imageParts.getOrInsertComputed(image, () => ({ type: "image_url", image_url: { url: dataUrl(image) } }));
}

function encodeReply(reply: AssistantMessage): JsonObject {
  const calls = toolCallsOf(reply).map((call) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
    extra_content: call.thoughtSignature && { google: { thought_signature: call.thoughtSignature } },
  }));
  // Reasoning goes back in the field that it came in, which its signature records.
  const way = reply.content.find((block) => block.type === "thinking")?.thinkingSignature;
  const field = REASONING_FIELDS.find((name) => name === way);
  const reasoning = field && { [field]: thinkingOf(reply) };
  return { role: "assistant", content: textOf(reply.content), ...reasoning, tool_calls: unlessEmpty(calls) };
}
