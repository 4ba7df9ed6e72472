// Anthropic Messages.

import type * as llm from "../../../core/model/types.ts";
import type { Decoder, HttpRequest, JsonObject, Part, Reply, WireRequest } from "../../../core.ts";
import { imagesOf, oncePerMessage, unlessEmpty } from "../../../core.ts";
import { BUDGETS, finishReply, mergeTurns } from "./common.ts";

/** Anthropic still serves this version, and it is the only one that most compatible servers know. */
const VERSION = "2023-06-01";
const CACHE = { cache_control: { type: "ephemeral" } };
const MIN_BUDGET = 1024;
/** Claude 4.6 and later, in any gateway's spelling. */
const TAKES_EFFORT = /claude-[a-z]+-(4[-.][6-9]\b|[5-9]|latest)/;

export function encode(request: WireRequest): HttpRequest {
  const { model, systemPrompt } = request;
  const { beta, ...thinking } = encodeThinking(request);
  return {
    url: `${model.baseUrl.replace(/\/v1$/, "")}/v1/messages`,
    headers: { "x-api-key": request.key, "anthropic-version": VERSION, "anthropic-beta": beta },
    payload: {
      model: model.id,
      stream: true,
      max_tokens: request.maxTokens,
      ...thinking,
      tools: unlessEmpty(request.tools.map((tool) => encodeTool(tool, model))),
      system: systemPrompt ? [{ type: "text", text: systemPrompt, ...CACHE }] : undefined,
      messages: encodeMessages(request),
    },
  };
}

function encodeThinking({ model, thinking, maxTokens, messages }: WireRequest): JsonObject & { beta?: string } {
  if (!thinking) return {};
  if (!thinking.on) return { thinking: { type: "disabled" } };
  if (model.compat?.forceAdaptiveThinking ?? TAKES_EFFORT.test(model.id)) {
    const adaptive = { type: "adaptive", display: "summarized" };
    const output_config = { effort: thinking.effort === "minimal" ? "low" : thinking.effort };
    if (!model.compat?.bindsThinking) return { thinking: adaptive, output_config };
    // Otherwise one edit to history, by an extension say, would get every later request rejected.
    const block_binding = { prefix_mismatch_behavior: "drop_block" };
    return { thinking: { ...adaptive, block_binding }, output_config, beta: "thinking-binding-controls-2026-08-01" };
  }
  const budget_tokens = Math.min(BUDGETS[thinking.level], maxTokens - MIN_BUDGET);
  if (budget_tokens < MIN_BUDGET || !turnBeganWithThinking(messages)) return { thinking: { type: "disabled" } };
  return { thinking: { type: "enabled", budget_tokens }, beta: "interleaved-thinking-2025-05-14" };
}

/** Budgeted thinking cannot be turned on in the middle of a run of tool calls. */
function turnBeganWithThinking(messages: llm.Message[]): boolean {
  const first = messages[messages.findLastIndex((message) => message.role === "user") + 1];
  return first?.role !== "assistant" || first.content[0]?.type === "thinking";
}

function encodeTool({ name, description, parameters }: llm.ToolSpec, { compat }: llm.Model): JsonObject {
  // Unions are rejected at the root of a schema. pith checks the arguments against the whole schema itself.
  const { anyOf: _any, oneOf: _one, allOf: _all, ...schema } = parameters as JsonObject;
  const eager_input_streaming = compat?.supportsEagerToolInputStreaming || undefined;
  return { name, description, input_schema: { ...schema, type: "object" }, eager_input_streaming };
}

/** Marks the last two user turns for caching: a mark looks back only 20 blocks, and one batch of results can hold more. */
function encodeMessages({ messages, model }: WireRequest): JsonObject[] {
  const turns = mergeTurns(messages.map((message) => encodeMessage(message, model)));
  return turns.map(([role, content], index) => {
    const isMarked = role === "user" && index >= turns.length - 3;
    return { role, content: isMarked ? content.with(-1, { ...content.at(-1), ...CACHE }) : content };
  });
}

const encodeMessage = oncePerMessage((message: llm.Message, model: llm.Model): [string, JsonObject[]] => {
  if (message.role === "assistant") return ["assistant", message.content.flatMap((one) => encodeBlock(one, model))];
  const { content } = message;
  const blocks = typeof content === "string" ? [{ type: "text", text: content }] : content.map(encodeContent);
  if (message.role === "user") return ["user", blocks];
  // An error result may not hold images.
  const is_error = message.isError && imagesOf(content).length === 0;
  return ["user", [{ type: "tool_result", tool_use_id: message.toolCallId, content: blocks, is_error }]];
});

function encodeContent(block: llm.Content): JsonObject {
  if (block.type === "text") return { type: "text", text: block.text };
  return { type: "image", source: { type: "base64", media_type: block.mimeType, data: block.data } };
}

function encodeBlock(block: llm.ReplyBlock, { compat, id }: llm.Model): JsonObject[] {
  if (block.type === "text") return [encodeContent(block)];
  if (block.type === "toolCall") return [{ type: "tool_use", id: block.id, name: block.name, input: block.arguments }];
  if (!block.thinkingSignature && (!compat?.allowEmptySignature || id.includes("claude"))) return [];
  if (block.redacted) return [{ type: "redacted_thinking", data: block.thinkingSignature }];
  return [{ type: "thinking", thinking: block.thinking, signature: block.thinkingSignature ?? "" }];
}

interface WireEvent {
  type?: string;
  index?: number;
  message?: { usage?: WireUsage };
  usage?: WireUsage;
  content_block?: Delta & { type: string; id?: string; name?: string; input?: JsonObject; data?: string };
  delta?: Delta & { stop_reason?: string; stop_details?: { explanation?: string } };
}

interface Delta {
  text?: string;
  thinking?: string;
  signature?: string;
  partial_json?: string;
}

type WireUsage = Record<string, number | null>;

const STOP_REASONS = { stop: ["end_turn", "tool_use", "stop_sequence"], length: ["max_tokens"] };

export function decoder(reply: Reply): Decoder {
  const parts = new Map<number | undefined, Part>();
  const usage: Record<string, number> = {};
  let explanation: string | undefined;

  /** Later counts are running totals, and null where nothing changed. */
  function count(counts: WireUsage): void {
    for (const [name, value] of Object.entries(counts)) if (value !== null) usage[name] = value;
    const cache = { cacheRead: usage.cache_read_input_tokens, cacheWrite: usage.cache_creation_input_tokens };
    reply.count({ input: usage.input_tokens, output: usage.output_tokens, ...cache });
  }

  return {
    read({ type, index, content_block, delta, message, usage: counts = message?.usage }: WireEvent): boolean {
      const started = content_block && startBlock(reply, content_block);
      if (started) parts.set(index, started);
      const part = parts.get(index);
      const added: Delta = content_block ?? delta ?? {};
      reply.add(part, added.text ?? added.thinking ?? added.partial_json);
      if (added.signature && part?.block.type === "thinking") {
        part.block.thinkingSignature = (part.block.thinkingSignature ?? "") + added.signature;
      }
      if (type === "content_block_stop") reply.end(part);
      if (counts) count(counts);
      if (delta?.stop_reason) reply.message.rawStopReason = delta.stop_reason;
      explanation ??= delta?.stop_details?.explanation;
      return type === "message_stop";
    },
    finish: () => finishReply(reply, STOP_REASONS, explanation),
  };
}

function startBlock(reply: Reply, block: NonNullable<WireEvent["content_block"]>): Part | undefined {
  if (block.type === "text") return reply.startText();
  if (block.type === "thinking") return reply.startThinking();
  if (block.type === "redacted_thinking") {
    const part = reply.startThinking();
    Object.assign(part.block, { redacted: true, thinkingSignature: block.data });
    return part;
  }
  if (block.type !== "tool_use") return undefined;
  const part = reply.startCall(block.id, block.name ?? "");
  // Some compatible servers send the whole input here, and no deltas.
  if (Object.keys(block.input ?? {}).length > 0) reply.add(part, JSON.stringify(block.input));
  return part;
}
