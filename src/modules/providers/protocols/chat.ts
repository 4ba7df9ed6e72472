// The core's Chat Completions, with what vendors have added to it: their own fields for thinking and for caches,
// OpenRouter's signed reasoning and its bill, and reasoning that a server leaves in the text.

import * as plain from "../../../core/model/chat.ts";
import type { Decoder, HttpRequest, JsonObject, Quirks, Reply, Thinking, WireRequest } from "../../../core.ts";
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
  const http = plain.encode(request);
  const { payload } = http;
  const quirks = request.model.compat ?? {};
  const thinkingFields = THINKING_FIELDS[quirks.thinkingFormat ?? "openai"] ?? THINKING_FIELDS.openai;
  const effort = quirks.supportsReasoningEffort === false ? undefined : thinking?.effort;
  if (thinking) Object.assign(payload, thinkingFields({ ...thinking, effort }));
  if (quirks.supportsPromptCacheKey) payload.prompt_cache_key = request.sessionId?.slice(0, 64);
  if (quirks.cacheControlFormat === "anthropic") {
    const messages = payload.messages as JsonObject[];
    payload.messages = messages.map((one, index) => (index === 0 || index === messages.length - 1 ? marked(one) : one));
  }
  return http;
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
