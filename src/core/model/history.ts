// Makes any history acceptable to the model that is about to read it, so that nothing stored can make requests fail.
// The log is never changed. The repair of a longer history begins with that of a shorter one, which caches rely on.

import { isObject } from "../io/values.ts";
import { toolCallsOf } from "./messages.ts";
import { shortId } from "./reply.ts";
import type * as llm from "./types.ts";

const INTERRUPTED_TEXT = "\n\n[The user interrupted this reply.]";
const UNANSWERED = "This call was interrupted and its effect is unknown. Check before you run it again.";
const NO_IMAGES = "[An image was left out: this model reads only text.]";
const NO_OUTPUT = "(no output)";
const CONTINUE: llm.UserMessage = { role: "user", content: "Continue.", timestamp: 0 };

/**
 * Afterwards each call has a distinct id and is followed at once by its one result, no message or block is empty,
 * all text is well formed, all reasoning is the model's own, and it is the model's turn.
 */
export function repairHistory(messages: readonly llm.Message[], model: llm.Model): llm.Message[] {
  const settled = settledFor(messages, model);
  const fresh = exchangesFrom(messages, settled.end, model);
  // Results and prompts may still join the last exchange, so it is repaired anew each time.
  const open = fresh.pop() ?? { start: 0, results: [], prompts: [] };
  for (const exchange of fresh) settled.repaired.push(...repairExchange(exchange, model, settled.usedIds));
  Object.assign(settled, { source: messages.slice(0, open.start + 1), end: open.start });

  const repaired = settled.repaired.concat(repairExchange(open, model, new Set(settled.usedIds)));
  if (repaired[0]?.role !== "user") repaired.unshift(CONTINUE);
  return repaired;
}

/** A copy in which half a surrogate pair, which servers reject, has become U+FFFD. */
export function wellFormed<T>(value: T): T {
  if (typeof value === "string") return value.toWellFormed() as T;
  if (Array.isArray(value)) return value.map(wellFormed) as T;
  if (!isObject(value)) return value;
  return Object.fromEntries(Object.entries(value).map(([key, field]) => [key.toWellFormed(), wellFormed(field)])) as T;
}

/** A reply, and all that came between it and the next. */
interface Exchange {
  /** Its place in the history. */
  start: number;
  reply?: llm.AssistantMessage;
  results: llm.ToolResultMessage[];
  prompts: llm.UserMessage[];
}

/** The repair of a history up to `end`. It holds for any history that begins with `source`. */
interface Settled {
  source: llm.Message[];
  end: number;
  repaired: llm.Message[];
  usedIds: Set<string>;
}

const lastSettled = new WeakMap<llm.Model, Settled>();

/** A history mostly grows at its end, so a turn repairs only what is new. */
function settledFor(messages: readonly llm.Message[], model: llm.Model): Settled {
  const last = lastSettled.get(model);
  if (last?.source.every((message, index) => message === messages[index])) return last;
  const nothing = { source: [], end: 0, repaired: [], usedIds: new Set<string>() };
  lastSettled.set(model, nothing);
  return nothing;
}

function exchangesFrom(messages: readonly llm.Message[], first: number, model: llm.Model): Exchange[] {
  let exchange: Exchange = { start: first, results: [], prompts: [] };
  const exchanges = [exchange];
  for (const [offset, stored] of messages.slice(first).entries()) {
    const message = clean(stored, model);
    if (message?.role === "user") exchange.prompts.push(message);
    else if (message?.role === "toolResult") exchange.results.push(message);
    else if (message) {
      exchange = { start: first + offset, reply: message, results: [], prompts: [] };
      exchanges.push(exchange);
    }
  }
  return exchanges;
}

function repairExchange(exchange: Exchange, model: llm.Model, usedIds: Set<string>): llm.Message[] {
  const turns = withResults(exchange, model, usedIds).concat(exchange.prompts);
  return turns.at(-1)?.role === "assistant" ? [...turns, CONTINUE] : turns;
}

/** The reply and one result for each of its calls, in call order. Results that answer no call are dropped. */
function withResults({ reply, results }: Exchange, model: llm.Model, usedIds: Set<string>): llm.Message[] {
  if (!reply) return [];
  const renamed = new Map<unknown, llm.ToolCall>();
  const answers = toolCallsOf(reply).map((call) => {
    const at = results.findIndex((result) => result.toolCallId === call.id);
    const [result = unanswered(call)] = at < 0 ? [] : results.splice(at, 1);
    const fits = idPattern(reply, model).test(call.id) && !usedIds.has(call.id);
    const id = fits ? call.id : shortId(`${usedIds.size} ${call.id}`);
    usedIds.add(id);
    if (fits) return result;
    renamed.set(call, { ...call, id });
    return { ...result, toolCallId: id };
  });
  if (renamed.size === 0) return [reply, ...answers];
  return [{ ...reply, content: reply.content.map((block) => renamed.get(block) ?? block) }, ...answers];
}

const SHORT_ID = /^[a-zA-Z0-9]{9}$/;
const PORTABLE_ID = /^[\w-]{1,40}$/;
/** Kimi, for one, expects its own `functions.read:0` back. */
const OWN_ID = /^[\w.:-]{1,64}$/;

function idPattern(reply: llm.AssistantMessage, model: llm.Model): RegExp {
  if (model.compat?.shortToolCallIds) return SHORT_ID;
  return isOwn(reply, model) ? OWN_ID : PORTABLE_ID;
}

function isOwn(reply: llm.AssistantMessage, model: llm.Model): boolean {
  return reply.model === model.id && reply.provider === model.provider && reply.api === model.api;
}

function unanswered({ id, name }: llm.ToolCall): llm.ToolResultMessage {
  const content: llm.Content[] = [{ type: "text", text: UNANSWERED }];
  return { role: "toolResult", toolCallId: id, toolName: name, content, isError: true, timestamp: 0 };
}

/** What can be repaired by looking at one message alone. Undefined when nothing is left of it. */
function clean(message: llm.Message, model: llm.Model): llm.Message | undefined {
  if (message.role === "assistant") {
    const content = wellFormed(cleanReply(message, model));
    const saysSomething = content.some((block) => block.type === "toolCall" || (block.type === "text" && block.text));
    return saysSomething ? { ...message, content } : undefined;
  }
  const content = wellFormed(cleanContent(message.content, model));
  if (message.role === "user") return content.length > 0 ? { ...message, content } : undefined;
  const names = { toolCallId: message.toolCallId.toWellFormed(), toolName: portableName(message.toolName) };
  return { ...message, ...names, content: content.length > 0 ? content : [{ type: "text", text: NO_OUTPUT }] };
}

function cleanContent(content: string | llm.Content[], model: llm.Model): llm.Content[] {
  const blocks: llm.Content[] = typeof content === "string" ? [{ type: "text", text: content }] : content;
  return blocks.flatMap((block): llm.Content[] => {
    if (block.type === "text") return block.text.trim() ? [block] : [];
    if (block.type !== "image") return [];
    return [model.input.includes("image") ? block : { type: "text", text: NO_IMAGES }];
  });
}

function cleanReply(reply: llm.AssistantMessage, model: llm.Model): llm.ReplyBlock[] {
  if (reply.stopReason === "error") return [];
  if (reply.stopReason === "aborted" || reply.stopReason === "pending") {
    const seen = reply.content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n");
    return seen.trim() ? [{ type: "text", text: seen + INTERRUPTED_TEXT }] : [];
  }
  const own = isOwn(reply, model);
  return reply.content.flatMap((block): llm.ReplyBlock[] => {
    if (block.type === "thinking") return own ? [block] : [];
    if (block.type === "toolCall") {
      return [{ ...block, name: portableName(block.name), thoughtSignature: own ? block.thoughtSignature : undefined }];
    }
    if (own && block.textSignature) return [block];
    return block.text?.trim() ? [{ type: "text", text: block.text }] : [];
  });
}

/** A model may make up a tool's name, and vendors reject odd ones even in history. */
function portableName(name: string): string {
  return (name || "unnamed")
    .toString()
    .replace(/[^\w-]/g, "_")
    .slice(0, 64);
}
