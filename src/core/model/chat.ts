// Chat Completions, which most vendors and every local server speak: the request. The stream is in chat-stream.ts.

import { type JsonObject, parseJson } from "../io/values.ts";
import { REASONING_FIELDS } from "./chat-stream.ts";
import { needsReplyAfterResult } from "./history.ts";
import { imagesOf, textOf, thinkingOf, toolCallsOf } from "./messages.ts";
import { bearer, dataUrl, type HttpRequest, oncePerMessage, unlessEmpty, type WireRequest } from "./protocol.ts";
import type { AssistantMessage, Content, ImageContent, Message, Model, ToolSpec } from "./types.ts";

export { decoder } from "./chat-stream.ts";

export function encode(request: WireRequest): HttpRequest {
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
      reasoning_effort: quirks.supportsReasoningEffort === false ? undefined : thinking?.effort,
      tools: functionTools(request.tools),
      messages: encodeMessages(request),
    },
  };
}

export function functionTools(tools: ToolSpec[]): JsonObject[] | undefined {
  return unlessEmpty(tools.map((tool) => ({ type: "function", function: tool })));
}

function encodeMessages({ model, systemPrompt, messages }: WireRequest): JsonObject[] {
  const encoded: JsonObject[] = systemPrompt ? [{ role: "system", content: systemPrompt }] : [];
  // A result holds only text, so the images of a batch follow its last result.
  const images: ImageContent[] = [];
  for (const [index, message] of messages.entries()) {
    encoded.push(encodeMessage(message, model));
    if (message.role !== "toolResult") continue;
    images.push(...imagesOf(message.content));
    if (images.length === 0 || messages[index + 1]?.role === "toolResult") continue;
    const shown = encodeUser([{ type: "text", text: "The images from those results:" }, ...images.splice(0)]);
    if (needsReplyAfterResult(model)) encoded.push({ role: "assistant", content: "Show me." });
    encoded.push(shown);
  }
  return encoded;
}

const encodeMessage = oncePerMessage((message: Message, model: Model): JsonObject => {
  if (message.role === "user") return encodeUser(message.content);
  if (message.role === "assistant") return encodeReply(message, model);
  return { role: "tool", tool_call_id: message.toolCallId, content: textOf(message.content) || "(see the image)" };
});

function encodeUser(content: string | Content[]): JsonObject {
  if (typeof content === "string" || imagesOf(content).length === 0) return { role: "user", content: textOf(content) };
  return {
    role: "user",
    content: content.map((block) => (block.type === "text" ? textPart(block.text) : imagePart(block))),
  };
}

const imageParts = new WeakMap<ImageContent, JsonObject>();

function imagePart(image: ImageContent): JsonObject {
  return imageParts.getOrInsertComputed(image, () => ({ type: "image_url", image_url: { url: dataUrl(image) } }));
}

function encodeReply(reply: AssistantMessage, model: Model): JsonObject {
  const calls = toolCallsOf(reply).map((call) => ({
    id: call.id,
    type: "function",
    function: { name: call.name, arguments: JSON.stringify(call.arguments) },
    extra_content: call.thoughtSignature && { google: { thought_signature: call.thoughtSignature } },
  }));
  const text = textOf(reply.content);
  return {
    role: "assistant",
    content: text,
    reasoning_content: model.compat?.requiresReasoningContentOnAssistantMessages ? "" : undefined,
    ...replayReasoning(reply, text),
    tool_calls: unlessEmpty(calls),
  };
}

/** Reasoning goes back the way it came, which its signature records. */
function replayReasoning(reply: AssistantMessage, text: string): JsonObject {
  const thinking = thinkingOf(reply);
  const way = reply.content.find((block) => block.type === "thinking")?.thinkingSignature ?? "";
  if (way.startsWith("[")) return { reasoning_details: parseJson(way) ?? [] };
  if (way === "tags") return { content: `<think>\n${thinking.trim()}\n</think>\n\n${text}` };
  if (way === "parts") {
    return { content: [{ type: "thinking", thinking: [textPart(thinking)] }, ...(text ? [textPart(text)] : [])] };
  }
  return REASONING_FIELDS.some((field) => field === way) ? { [way]: thinking } : {};
}

function textPart(text: string): JsonObject {
  return { type: "text", text };
}
