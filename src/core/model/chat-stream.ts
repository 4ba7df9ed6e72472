// Chat Completions: the stream. Dozens of servers each bend it a little, so nothing in a chunk is taken for granted.

import { badStop, cutOff } from "./failures.ts";
import type { Decoder } from "./protocol.ts";
import { type Part, parseArguments, type Reply, type TokenCounts } from "./reply.ts";
import type { ToolCall } from "./types.ts";

export const REASONING_FIELDS = ["reasoning_content", "reasoning", "reasoning_text"] as const;

interface Chunk {
  choices?: ({ delta?: Delta; message?: Delta; finish_reason?: string; usage?: WireUsage } | null)[];
  usage?: WireUsage;
}

interface Delta extends Partial<Record<(typeof REASONING_FIELDS)[number], string>> {
  content?: string | { text?: string; thinking?: { text?: string }[] }[];
  refusal?: string;
  tool_calls?: (CallDelta | null)[];
}

interface CallDelta {
  index?: number;
  id?: string;
  function?: { name?: string; arguments?: unknown };
  extra_content?: { google?: { thought_signature?: string } };
}

interface WireUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
}

const BAD_STOP = /error|filter|sensitive|exceeded|resource|abort/;

/** Takes the text of a reply. `flush` says that what it holds back will not be continued. */
export interface TextReader {
  add(delta: string): void;
  flush?(): void;
}

export function decoder(reply: Reply, reader?: TextReader): Decoder {
  const prose = reader ?? { add: (text) => text && reply.add(reply.text(), text) };
  const calls = new CallAssembler(reply);
  let refusal = "";
  let done = false;

  function think(text: string | undefined, way: string): void {
    if (!text) return;
    const part = reply.thinking();
    part.block.thinkingSignature = way;
    reply.add(part, text);
  }

  function readDelta(delta: Delta): void {
    const { content, tool_calls } = delta;
    const field = REASONING_FIELDS.find((name) => delta[name]);
    if (field) think(delta[field], field);
    if (typeof content === "string") prose.add(content);
    for (const part of Array.isArray(content) ? content : []) {
      for (const thought of part.thinking ?? []) think(thought.text, "parts");
      prose.add(part.text ?? "");
    }
    if (delta.refusal) refusal += delta.refusal;
    if (!tool_calls?.length) return;
    prose.flush?.();
    for (const call of tool_calls) if (call) calls.add(call);
  }

  return {
    read({ choices, usage }: Chunk): boolean {
      const choice = choices?.[0];
      const delta = choice?.delta ?? choice?.message;
      if (delta) readDelta(delta);
      if (choice?.finish_reason) reply.message.rawStopReason = choice.finish_reason;
      const counted = usage ?? choice?.usage;
      if (counted) reply.count(countsOf(counted));
      // Usage, or an error, can still follow the finish reason.
      return false;
    },
    sawDone(): void {
      done = true;
    },
    finish(): void {
      prose.flush?.();
      const reason = reply.message.rawStopReason;
      if (refusal) throw badStop(reply.model, "refusal", refusal);
      if (!reason && !(done && calls.areWhole())) throw cutOff(reply.model);
      if (reason && BAD_STOP.test(reason)) throw badStop(reply.model, reason);
      reply.finish(reason?.endsWith("length") || reason === "max_tokens" ? "length" : "stop");
    },
  };
}

function countsOf(usage: WireUsage): TokenCounts {
  const prompt = usage.prompt_tokens ?? 0;
  const details = usage.prompt_tokens_details;
  const cacheRead = details?.cached_tokens || usage.prompt_cache_hit_tokens || usage.cached_tokens || 0;
  const cacheWrite = details?.cache_write_tokens ?? 0;
  // xAI counts reasoning only in the total.
  const output = Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - prompt);
  return { input: prompt - cacheRead - cacheWrite, output, cacheRead, cacheWrite };
}

interface OpenCall {
  part: Part<ToolCall>;
  index?: number;
  id?: string;
}

/** Sorts deltas into calls when ids or indexes are missing, shared, or change midway. */
class CallAssembler {
  readonly #calls: OpenCall[] = [];

  constructor(private readonly reply: Reply) {}

  add(delta: CallDelta): void {
    const name = delta.function?.name ?? "";
    const sent = delta.function?.arguments ?? "";
    const json = typeof sent === "string" ? sent : JSON.stringify(sent);
    let call = this.#candidate(delta, name);
    if (!call || startsAnother(call, delta.id, name, json)) {
      if (!name && !json && !delta.id) return;
      call = { part: this.reply.startCall(delta.id, name), index: delta.index, id: delta.id };
      this.#calls.push(call);
    }
    const { block } = call.part;
    block.name ||= name;
    if (delta.extra_content) block.thoughtSignature = delta.extra_content.google?.thought_signature;
    this.reply.add(call.part, json);
  }

  areWhole(): boolean {
    return this.#calls.every(({ part }) => isWhole(part.json));
  }

  #candidate({ index, id }: CallDelta, name: string): OpenCall | undefined {
    const byId = id ? this.#calls.findLast((call) => call.id === id && call.index === index) : undefined;
    const found = byId ?? this.#calls.findLast((call) => call.index === index);
    // Without a name it can begin a call only if both its index and its id are new.
    return found ?? (name || (id && index !== undefined) ? undefined : this.#calls.at(-1));
  }
}

/** Some servers repeat the name in every delta, so a name alone does not prove a new call. */
function startsAnother({ part, id: openId }: OpenCall, id: string | undefined, name: string, json: string): boolean {
  if (!name || !part.block.name) return false;
  if (name !== part.block.name) return true;
  if (!part.json) return !json && Boolean(id) && id !== openId;
  const looksLikeStart = json ? json.trimStart().startsWith("{") : !id || id !== openId;
  return looksLikeStart && isWhole(part.json);
}

function isWhole(json: string): boolean {
  return json.trimEnd().endsWith("}") && !parseArguments(json).argumentsError;
}
