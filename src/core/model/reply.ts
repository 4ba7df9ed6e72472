// Builds one assistant message from a stream, and the events that tell of it. Every protocol decodes into this.
// A delta is only ever appended: tool arguments are parsed once, when their call ends.

import { isObject, messageOf } from "../io/values.ts";
import { pendingReply } from "./messages.ts";
import type { AssistantMessage, Failure, Model, ReplyBlock, StreamEvent, StreamSink, ToolCall } from "./types.ts";

type TextContent = Extract<ReplyBlock, { type: "text" }>;
type ThinkingContent = Extract<ReplyBlock, { type: "thinking" }>;

/** A block that is still streaming. */
export interface Part<Kind extends ReplyBlock = ReplyBlock> {
  block: Kind;
  contentIndex: number;
  /** A call's arguments so far. */
  json: string;
}

export interface TokenCounts {
  input?: number;
  output?: number;
  cacheRead?: number;
  cacheWrite?: number;
  /** What the vendor says it charged, which beats the list price. */
  dollars?: number;
}

export class Reply {
  readonly message: AssistantMessage;
  /** Whether any text, thinking or arguments have come. */
  hasOutput = false;
  #events: StreamEvent[] = [];
  readonly #open = new Set<Part>();
  #openText?: Part<TextContent>;
  #openThinking?: Part<ThinkingContent>;

  constructor(readonly model: Model) {
    this.message = pendingReply(model);
  }

  startText(): Part<TextContent> {
    return this.#start({ type: "text", text: "" });
  }

  startThinking(): Part<ThinkingContent> {
    return this.#start({ type: "thinking", thinking: "" });
  }

  /** A call with no id, or with the id of an earlier one, gets a new id. */
  startCall(id: string | undefined, name: string): Part<ToolCall> {
    this.endProse();
    const taken = this.message.content.some((block) => block.type === "toolCall" && block.id === id);
    const distinctId = id && typeof id === "string" && !taken ? id : shortId(String(Math.random()));
    return this.#start({ type: "toolCall", id: distinctId, name, arguments: {} });
  }

  /** For protocols without block boundaries: the text that is being written, or a new one. */
  text(): Part<TextContent> {
    this.end(this.#openThinking);
    if (!this.#openText || !this.#open.has(this.#openText)) this.#openText = this.startText();
    return this.#openText;
  }

  thinking(): Part<ThinkingContent> {
    if (!this.#openThinking || !this.#open.has(this.#openThinking)) this.#openThinking = this.startThinking();
    return this.#openThinking;
  }

  add(part: Part | undefined, delta: string | undefined): void {
    if (!part || !delta || typeof delta !== "string" || !this.#open.has(part)) return;
    this.hasOutput = true;
    const { block, contentIndex } = part;
    if (block.type === "toolCall") {
      part.json += delta;
      const last = this.#events.at(-1);
      // Nobody watches arguments piece by piece, so those that arrive together leave together.
      if (last?.type === "toolcall_delta" && last.contentIndex === contentIndex) last.delta += delta;
      else this.#events.push({ type: "toolcall_delta", contentIndex, delta });
    } else if (block.type === "text") {
      block.text += delta;
      this.#events.push({ type: "text_delta", contentIndex, delta });
    } else {
      block.thinking += delta;
      this.#events.push({ type: "thinking_delta", contentIndex, delta });
    }
  }

  end(part: Part | undefined): void {
    if (!part || !this.#open.delete(part)) return;
    const { block, contentIndex } = part;
    if (block.type === "toolCall") {
      Object.assign(block, parseArguments(part.json));
      this.#events.push({ type: "toolcall_end", contentIndex, toolCall: block });
    } else if (block.type === "text") {
      this.#events.push({ type: "text_end", contentIndex, content: block.text });
    } else {
      this.#events.push({ type: "thinking_end", contentIndex, content: block.thinking });
    }
  }

  endProse(): void {
    this.end(this.#openThinking);
    this.end(this.#openText);
  }

  /** Replaces the counts so far, and prices them. */
  count(counts: TokenCounts): void {
    const tokens = (kind: keyof TokenCounts): number => Math.max(Number(counts[kind]) || 0, 0);
    const [input, output] = [tokens("input"), tokens("output")];
    const [cacheRead, cacheWrite] = [tokens("cacheRead"), tokens("cacheWrite")];
    const prompt = input + cacheRead + cacheWrite;
    const price = this.model.cost.tiers?.findLast((tier) => prompt > tier.inputTokensAbove) ?? this.model.cost;
    const cost = {
      input: (input * price.input) / 1e6,
      output: (output * price.output) / 1e6,
      cacheRead: (cacheRead * price.cacheRead) / 1e6,
      cacheWrite: (cacheWrite * price.cacheWrite) / 1e6,
    };
    const total = tokens("dollars") || cost.input + cost.output + cost.cacheRead + cost.cacheWrite;
    const totalTokens = prompt + output;
    this.message.usage = { input, output, cacheRead, cacheWrite, totalTokens, cost: { ...cost, total } };
  }

  get hasEvents(): boolean {
    return this.#events.length > 0;
  }

  /** Hands over the events that have gathered, at the sink's pace. */
  async deliver(sink: StreamSink): Promise<void> {
    const events = this.#events;
    this.#events = [];
    for (const event of events) {
      const busy = sink(event, this.message);
      if (busy) await busy;
    }
  }

  /** The model ended the reply. Whether it wants tools is read from the content: servers often get that wrong. */
  finish(how: "stop" | "length"): void {
    for (const part of this.#open) this.end(part);
    const hasCalls = this.message.content.some((block) => block.type === "toolCall");
    this.message.stopReason = how === "stop" && hasCalls ? "toolUse" : how;
  }

  fail(failure: Failure, errorMessage: string): void {
    Object.assign(this.message, { stopReason: "error", failure, errorMessage });
  }

  abort(): void {
    this.message.stopReason = "aborted";
  }

  #start<Kind extends ReplyBlock>(block: Kind): Part<Kind> {
    const contentIndex = this.message.content.push(block) - 1;
    const part = { block, contentIndex, json: "" };
    this.#open.add(part);
    this.#events.push(
      block.type === "toolCall"
        ? { type: "toolcall_start", contentIndex, id: block.id, toolName: block.name }
        : { type: block.type === "text" ? "text_start" : "thinking_start", contentIndex },
    );
    return part;
  }
}

/** Nine letters and digits: the one form of call id that every vendor accepts. */
export function shortId(seed: string): string {
  return Bun.hash(seed).toString(36).padStart(9, "0").slice(-9);
}

/** Like JSON.parse, but `keep` gets the digits of an integer that a double would round. By default they stringify whole. */
export function parseExactly(json: string, keep: (digits: string) => unknown = JSON.rawJSON): unknown {
  if (!/\d{16}/.test(json)) return JSON.parse(json);
  return JSON.parse(json, (_key, value, { source = "" }: { source?: string } = {}) =>
    /^-?\d+$/.test(source) && !Number.isSafeInteger(value) ? keep(source) : value,
  );
}

export function parseArguments(json: string): Pick<ToolCall, "arguments" | "argumentsError" | "longIntegers"> {
  const longIntegers: string[] = [];
  const asText = (digits: string): string => {
    longIntegers.push(digits);
    return digits;
  };
  try {
    let value: unknown = json.trim() ? parseExactly(json, asText) : null;
    // Some servers encode the arguments twice.
    if (typeof value === "string") value = parseExactly(value, asText);
    if (isObject(value) && longIntegers.length > 0) return { arguments: value, longIntegers };
    if (value === null || isObject(value)) return { arguments: value ?? {} };
    return { arguments: {}, argumentsError: "expected an object" };
  } catch (error) {
    return { arguments: {}, argumentsError: messageOf(error).slice(0, 200).toWellFormed() };
  }
}
