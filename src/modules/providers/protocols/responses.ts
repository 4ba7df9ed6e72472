// OpenAI Responses, with nothing stored at the vendor: each request carries the reasoning back, encrypted.
// Signatures hold what a replay needs: the whole item for reasoning, `{id, phase}` for text, the item's id for a call.

import type * as llm from "../../../core/model/types.ts";
import type { Decoder, HttpRequest, JsonObject, Part, Reply, WireRequest } from "../../../core.ts";
import * as core from "../../../core.ts";

export function encode(request: WireRequest): HttpRequest {
  const { model, thinking } = request;
  const tools = core.unlessEmpty(request.tools.map((tool) => ({ type: "function", ...tool, strict: false })));
  const name = model.compat?.toolNamespace;
  const summary = thinking?.on && model.compat?.supportsReasoningSummary !== false ? "auto" : undefined;
  return {
    url: `${model.baseUrl}/responses`,
    headers: core.bearer(request.key),
    payload: {
      model: model.id,
      stream: true,
      store: false,
      max_output_tokens: model.compat?.supportsReplyLimit === false ? undefined : Math.max(request.maxTokens, 16),
      prompt_cache_key: request.sessionId?.slice(0, 64),
      reasoning: thinking?.effort && { effort: thinking.effort, summary },
      include: thinking?.on ? ["reasoning.encrypted_content"] : undefined,
      tools: tools && name ? [{ type: "namespace", name, description: "The coding agent's tools", tools }] : tools,
      instructions: request.systemPrompt || undefined,
      input: request.messages.flatMap((message) => encodeMessage(message, model)),
    },
  };
}

const encodeMessage = core.oncePerMessage((message: llm.Message, model: llm.Model): JsonObject[] => {
  if (message.role === "assistant") return encodeReply(message, model.compat?.toolNamespace);
  const { content } = message;
  const parts = typeof content === "string" ? content : content.map(encodeContent);
  if (message.role === "user") return [{ role: "user", content: parts }];
  const output = core.imagesOf(content).length > 0 ? parts : core.textOf(content);
  return [{ type: "function_call_output", call_id: message.toolCallId, output }];
});

function encodeContent(block: llm.Content): JsonObject {
  if (block.type === "text") return { type: "input_text", text: block.text };
  return { type: "input_image", image_url: core.dataUrl(block), detail: "auto" };
}

/** OpenAI pairs reasoning with the items after it by their ids, and rejects either half without the other. */
function encodeReply({ content }: llm.AssistantMessage, namespace?: string): JsonObject[] {
  const items: JsonObject[] = [];
  let paired = false;
  for (const block of content) {
    if (block.type === "thinking") {
      const item: Item = core.parseObject(block.thinkingSignature ?? "") ?? {};
      // An item with only an id would have to be looked up, and nothing was stored.
      paired = Boolean(item.encrypted_content || item.content?.length);
      if (paired) items.push({ ...item });
    } else if (block.type === "toolCall") {
      const call = { call_id: block.id, name: block.name, namespace, arguments: JSON.stringify(block.arguments) };
      const id = paired ? block.thoughtSignature : undefined;
      items.push({ type: "function_call", id, ...call, status: "completed" });
    } else {
      const { id, phase } = core.parseObject(block.textSignature ?? "") ?? {};
      const parts = [{ type: "output_text", text: block.text, annotations: [] }];
      const body = paired && id ? { id, status: "completed", content: parts } : { content: block.text };
      items.push({ type: "message", role: "assistant", ...body, phase });
    }
  }
  return items.slice(0, items.findLastIndex((item) => item.type !== "reasoning") + 1);
}

interface Item {
  type?: string;
  id?: string;
  call_id?: string;
  name?: string;
  arguments?: string;
  phase?: string;
  encrypted_content?: string;
  content?: { text?: string; refusal?: string }[];
  summary?: { text?: string }[];
}

interface WireEvent {
  type?: string;
  output_index?: number;
  summary_index?: number;
  item?: Item;
  delta?: string;
  response?: FinalResponse;
}

interface FinalResponse {
  error?: unknown;
  output?: Item[];
  incomplete_details?: { reason?: string };
  usage?: {
    input_tokens?: number;
    output_tokens?: number;
    input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
    cost?: number;
  };
}

const OTHER_DELTAS = /^response\.(function_call_arguments|reasoning_summary_text|reasoning_text)\.delta$/;
const LAST_EVENTS = /^response\.(completed|incomplete|failed)$/;

export function decoder(reply: Reply): Decoder {
  const parts = new Map<number, Part | undefined>();
  let refusal = "";
  let final: FinalResponse | undefined;

  function partFor(index: number, item: Item): Part | undefined {
    if (!parts.has(index)) parts.set(index, startItem(reply, item));
    return parts.get(index);
  }

  function conclude(status: string, response: FinalResponse): void {
    reply.message.rawStopReason = status;
    final = response;
    const { input_tokens: prompt = 0, output_tokens: output, input_tokens_details: cache, cost } = response.usage ?? {};
    const [cacheRead, cacheWrite] = [cache?.cached_tokens ?? 0, cache?.cache_write_tokens ?? 0];
    reply.count({ input: prompt - cacheRead - cacheWrite, output, cacheRead, cacheWrite, dollars: cost });
    for (const item of response.output ?? []) if (item.encrypted_content) backfill(reply, item);
  }

  return {
    read(event: WireEvent): boolean {
      const { type = "", output_index: index = 0, item = {}, delta } = event;
      const startsParagraph = type === "response.reasoning_summary_part.added" && event.summary_index;
      // Some gateways give every item the same index, or none, so a new item takes over its index.
      if (type === "response.output_item.added") parts.set(index, startItem(reply, item));
      else if (type === "response.output_item.done") endItem(reply, partFor(index, item), item);
      else if (type === "response.output_text.delta") reply.add(partFor(index, { type: "message" }), delta);
      else if (OTHER_DELTAS.test(type)) reply.add(parts.get(index), delta);
      else if (type === "response.refusal.delta") refusal += delta;
      else if (startsParagraph) reply.add(parts.get(index), "\n\n");
      else if (LAST_EVENTS.test(type)) conclude(type.slice("response.".length), event.response ?? {});
      else if (type === "error") {
        reply.message.rawStopReason = "failed";
        throw new core.VendorError(event);
      }
      return final !== undefined;
    },
    finish(): void {
      const status = reply.message.rawStopReason;
      if (!final) throw core.cutOff(reply.model);
      if (status === "failed") throw new core.VendorError({ error: final.error });
      if (refusal) throw core.badStop(reply.model, "refusal", refusal);
      const cutBy = status === "incomplete" && final.incomplete_details?.reason;
      if (cutBy && cutBy !== "max_output_tokens") throw core.badStop(reply.model, cutBy);
      reply.finish(status === "incomplete" ? "length" : "stop");
    },
  };
}

function startItem(reply: Reply, item: Item): Part | undefined {
  if (item.type === "message") return reply.startText();
  if (item.type === "reasoning") return reply.startThinking();
  return item.type === "function_call" ? reply.startCall(item.call_id, item.name ?? "") : undefined;
}

/** The finished item holds all of its content, which matters because some servers send no deltas. */
function endItem(reply: Reply, part: Part | undefined, item: Item): void {
  if (!part) return;
  const { block } = part;
  const texts = (item.summary?.length ? item.summary : (item.content ?? [])).map((piece) => piece.text ?? "");
  if (block.type === "toolCall") {
    if (!part.json) reply.add(part, item.arguments);
    part.json = item.arguments || part.json;
    if (item.id) block.thoughtSignature = item.id;
  } else if (block.type === "text") {
    if (!block.text) reply.add(part, texts.join(""));
    block.textSignature = JSON.stringify({ v: 1, id: item.id, phase: item.phase ?? undefined });
  } else {
    if (!block.thinking) reply.add(part, texts.join("\n\n"));
    block.thinkingSignature = JSON.stringify(item);
  }
  reply.end(part);
}

/** Azure sends the encrypted reasoning only in the final response. */
function backfill(reply: Reply, item: Item): void {
  for (const block of reply.message.content) {
    if (block.type !== "thinking" || !block.thinkingSignature) continue;
    const stored: Item = JSON.parse(block.thinkingSignature);
    if (stored.id === item.id && !stored.encrypted_content) block.thinkingSignature = JSON.stringify(item);
  }
}
