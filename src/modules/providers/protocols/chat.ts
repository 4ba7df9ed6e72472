// The core's Chat Completions, with what vendors have added to it: their own fields for thinking and for caches,
// OpenRouter's signed reasoning and its bill, and reasoning that a server leaves in the text.

import * as plain from "../../../core/model/chat.ts";
import type {
  AssistantMessage,
  Decoder,
  HttpRequest,
  JsonObject,
  Reply,
  Thinking,
  WireRequest,
} from "../../../core.ts";
import { oncePerMessage, parseJson, textOf, thinkingOf } from "../../../core.ts";
import type { Quirks } from "../../../shared/quirks.ts";
import { AFTER_RESULTS, needsReplyAfterResult } from "../strict-history.ts";
import { ThinkTags } from "./think-tags.ts";

const THINKING_FIELDS: Record<NonNullable<Quirks["thinkingFormat"]>, (thinking: Thinking) => JsonObject> = {
  openai: ({ effort }) => ({ reasoning_effort: effort }),
  openrouter: ({ on, effort }) => ({ reasoning: { effort: on ? effort : "none" } }),
  together: ({ on }) => ({ reasoning: { enabled: on } }),
  deepseek: ({ on, effort }) => ({ thinking: { type: on ? "enabled" : "disabled" }, reasoning_effort: effort }),
  zai: ({ on, effort }) => ({
    thinking: on ? { type: "enabled", clear_thinking: false } : { type: "disabled" },
    reasoning_effort: effort,
  }),
  qwen: ({ on, effort }) => ({ enable_thinking: on, reasoning_effort: on ? effort : undefined }),
  "qwen-chat-template": ({ on }) => ({ chat_template_kwargs: { enable_thinking: on } }),
};

export function encode({ thinking, ...request }: WireRequest): HttpRequest {
  const http = plain.encode(request, encodeMessage);
  const { payload } = http;
  const quirks = request.model.compat ?? {};
  const thinkingFields = THINKING_FIELDS[quirks.thinkingFormat ?? "openai"] ?? THINKING_FIELDS.openai;
  const effort = quirks.supportsReasoningEffort === false ? undefined : thinking?.effort;
  if (thinking) Object.assign(payload, thinkingFields({ ...thinking, effort }));
  if (quirks.supportsPromptCacheKey) payload.prompt_cache_key = request.sessionId?.slice(0, 64);
  let messages = payload.messages as JsonObject[];
  // The images of results go in a user's message of their own.
  if (needsReplyAfterResult(request.model)) {
    messages = messages.flatMap((one, index, all): JsonObject[] =>
      one.role === "user" && all[index - 1]?.role === "tool"
        ? [{ role: "assistant", content: AFTER_RESULTS }, one]
        : [one],
    );
  }
  if (quirks.cacheControlFormat === "anthropic") {
    messages = messages.map((one, index, all) => (index === 0 || index === all.length - 1 ? marked(one) : one));
  }
  return { ...http, payload: { ...payload, messages } };
}

const encodeMessage = oncePerMessage((message, model): JsonObject => {
  const encoded = plain.encodeMessage(message, model);
  if (message.role !== "assistant") return encoded;
  const whole = { ...encoded, ...replayReasoning(message) };
  if (model.compat?.requiresReasoningContentOnAssistantMessages) whole.reasoning_content ??= "";
  return whole;
});

/** Reasoning goes back the way it came, which its signature records. */
function replayReasoning(reply: AssistantMessage): JsonObject {
  const [text, thinking] = [textOf(reply.content), thinkingOf(reply)];
  const way = reply.content.find((block) => block.type === "thinking")?.thinkingSignature ?? "";
  if (way.startsWith("[")) return { reasoning_details: parseJson(way) ?? [] };
  if (way === "tags") return { content: `<think>\n${thinking.trim()}\n</think>\n\n${text}` };
  if (way !== "parts") return {};
  const thought = { type: "thinking", thinking: [{ type: "text", text: thinking }] };
  return { content: text ? [thought, { type: "text", text }] : [thought] };
}

/** A copy that asks for the prompt to be cached up to its end. */
function marked(message: JsonObject): JsonObject {
  const { content } = message;
  const parts: JsonObject[] = Array.isArray(content) ? content : [{ type: "text", text: content }];
  return { ...message, content: parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral" } }) };
}

interface OpenRouterChunk {
  choices?: Partial<Record<"delta" | "message", { reasoning?: string; reasoning_details?: Detail[] }>>[];
  usage?: { cost?: number; is_byok?: boolean; cost_details?: Record<string, number | null> };
}

interface Detail {
  type?: string;
  index?: number;
  text?: string;
  summary?: string;
}

export function decoder(reply: Reply): Decoder {
  const inner = plain.decoder(reply, new ThinkTags(reply));
  const details: Detail[] = [];
  return {
    ...inner,
    read(chunk: OpenRouterChunk & JsonObject): boolean {
      const delta = chunk.choices?.[0]?.delta ?? chunk.choices?.[0]?.message;
      if (delta?.reasoning_details) {
        delta.reasoning ||= delta.reasoning_details.map((detail) => detail.text ?? detail.summary ?? "").join("");
        for (const detail of delta.reasoning_details) mergeDetail(details, detail);
      }
      const isLast = inner.read(chunk);
      if (chunk.usage?.cost || chunk.usage?.is_byok)
        reply.count({ ...reply.message.usage, dollars: billOf(chunk.usage, reply) });
      return isLast;
    },
    finish(): void {
      if (details.length > 0) {
        const block = reply.message.content.find((one) => one.type === "thinking") ?? reply.thinking().block;
        block.thinkingSignature = JSON.stringify(details);
      }
      inner.finish();
    },
  };
}

/** With the user's own key, `cost` is only OpenRouter's fee. The vendor bills the rest, at its list price if none is given. */
function billOf({ cost = 0, is_byok, cost_details }: NonNullable<OpenRouterChunk["usage"]>, reply: Reply): number {
  return is_byok ? cost + (cost_details?.upstream_inference_cost ?? reply.message.usage.cost.total) : cost;
}

/** Text and summaries stream in pieces, with the signature last. Encrypted details come whole. */
function mergeDetail(details: Detail[], detail: Detail): void {
  const last = details.at(-1);
  const field = detail.type === "reasoning.summary" ? "summary" : "text";
  if (!last || detail.type === "reasoning.encrypted" || last.type !== detail.type || last.index !== detail.index) {
    details.push(detail);
    return;
  }
  const joined = (last[field] ?? "") + (detail[field] ?? "");
  Object.assign(last, Object.fromEntries(Object.entries(detail).filter(([, value]) => value)), { [field]: joined });
}
