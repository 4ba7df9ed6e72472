// Which wording of a refusal asks for which change. The first row that matches and changes something is tried, so a
// server that repeats itself gets the next one. A new wording is a new row. Wordings are matched in lower case.

import type { AssistantMessage, Message, ModelRequest, ReplyBlock } from "../../core.ts";
import { mergeFields } from "../../core.ts";
import { type Adjustments, imageKey } from "./adjustments.ts";

interface Refusal {
  reply: AssistantMessage;
  /** The request as it went out, with the adjustments in `tried`. */
  sent: ModelRequest;
  tried?: Adjustments;
}

interface Remedy {
  /** Completes "Trying again". */
  how: string;
  change: Adjustments;
}

const MIN_REPLY_TOKENS = 256;
/** For a server that does not name its limit. */
const SAFE_REPLY_TOKENS = 4096;
const MIN_WINDOW = 2048;
const ALWAYS = Number.MAX_SAFE_INTEGER;
const NOT_TAKEN = "(unsupported|not (be )?(support|permit|allow)|unknown|unrecognized|unexpected|extra inputs)";

const rejects = (field: string): RegExp => new RegExp(`${NOT_TAKEN}.{0,80}(${field})|(${field}).{0,80}${NOT_TAKEN}`);

// biome-ignore format: a table is easier to read with one row on each line
const FIXED: [wording: RegExp, how: string, change: Adjustments][] = [
  [/must alternate|alternating|role .user. after|successive user/, "with alternating roles", { compat: { alternatingRoles: true } }],
  [/(single|one) tool.call/, "with one call in each reply", { compat: { singleToolCalls: true } }],
  [/call id.{0,80}length (of )?9/, "with short call ids", { compat: { shortToolCallIds: true } }],
  [/function has no builtins/, "with simpler tool schemas", { listsInAnyOf: true }],
  [/reasoning_content.{0,60}(passed back|missing)|missing a thinking field/, "with reasoning on every reply", { compat: { requiresReasoningContentOnAssistantMessages: true } }],
  [/image(s| input|_url) (is|are) (not|only) supported|support (image input|images|vision)|not a multimodal/, "without images", { input: ["text"] }],
  [/use .?max_completion_tokens/, "with max_completion_tokens", { compat: { maxTokensField: "max_completion_tokens" } }],
  [rejects("thinking.type.enabled|budget_tokens"), "with adaptive thinking", { compat: { forceAdaptiveThinking: true } }],
  [rejects("adaptive|output_config"), "with a thinking budget", { compat: { forceAdaptiveThinking: false } }],
  [rejects("block_binding|thinking-binding"), "without block_binding", { compat: { bindsThinking: false } }],
  [rejects("eager_input_streaming"), "without eager_input_streaming", { compat: { supportsEagerToolInputStreaming: false } }],
  [rejects("stream_options"), "without stream_options", { compat: { supportsUsageInStreaming: false } }],
  [rejects("prompt_cache_key"), "without prompt_cache_key", { compat: { supportsPromptCacheKey: false } }],
  [rejects("reasoning.effort|thinking(?!.? block)"), "without a thinking level", { reasoning: false }],
];

/** Changes that depend on the request, or on the number that the wording captures. Undefined when none could help. */
const COMPUTED: [wording: RegExp, (refusal: Refusal, number: number) => Remedy | undefined][] = [
  // A plan's tokens per minute count the prompt and the reply limit together, as a window does.
  [/request too large.*limit (\d+), requested/, smallerWindow],
  [/(?:maximum (?:context|prompt) length is |available context size \(|too long: \d+ tokens > )(\d+)/, smallerWindow],
  // Credit shrinks with each request, so asking for all of it would work only once.
  [/can only afford ([1-9]\d*)/, (refusal, tokens) => shorterReply(refusal, Math.ceil(tokens / 2))],
  [/max_\w*tokens.*?(?:at most|\[1,|\d >|less than or equal to|limit of) ?`?(\d+)/, shorterReply],
  [/max_?(?:completion_|output_?)?tokens.*(?:too (?:large|high|big)|range|less than)/, shorterReply],
  [/\(413\)|many|at most|(request|payload|entity|body|total)\b.{0,30}(large|size|exceed)/, dropOldestImages],
  [/./, dropNewImages],
  [/./, dropOldestImages],
  [/signature|encrypted.content|different conversation|thinking.? block|(type|required) .reasoning/, dropReasoning],
  [rejects("reasoning_(content|details)|\\.reasoning\\b"), dropReasoning],
  [/jinja|template|must alternate/, strictestHistory],
  [/jinja|template|must alternate/, callsAsText],
];

/** Undefined when nothing is left that could help. `earlier` were already tried for this request. */
export function remedyFor(refusal: Refusal, earlier: Adjustments[]): Remedy | undefined {
  const { reply, tried = {} } = refusal;
  const isAboutForm = ["refused", "overflow", "image"].includes(reply.failure?.kind ?? "");
  if (!isAboutForm || reply.content.length > 0) return undefined;
  const words = reply.errorMessage?.toLowerCase() ?? "";
  const fixed = FIXED.flatMap(([wording, how, change]) => (wording.test(words) ? { how, change } : []));
  const computed = COMPUTED.flatMap(([wording, remedy]) => {
    const match = wording.exec(words);
    return (match && remedy(refusal, Number(match[1]))) ?? [];
  });
  const isNew = ({ change }: Remedy): boolean =>
    !Bun.deepEquals(mergeFields(tried, change), tried) && !earlier.some((one) => Bun.deepEquals(one, change));
  return [...fixed, ...computed].find(isNew);
}

function smallerWindow({ sent }: Refusal, contextWindow: number): Remedy | undefined {
  if (contextWindow < MIN_WINDOW || contextWindow >= sent.model.contextWindow) return undefined;
  return { how: `within ${contextWindow} tokens`, change: { contextWindow } };
}

function shorterReply({ sent }: Refusal, named: number): Remedy | undefined {
  const maxTokens = named || SAFE_REPLY_TOKENS;
  if (maxTokens < MIN_REPLY_TOKENS || maxTokens >= sent.model.maxTokens) return undefined;
  return { how: `with replies of at most ${maxTokens} tokens`, change: { maxTokens } };
}

/** Later reasoning is sent again, unless the server refuses that too. */
function dropReasoning({ sent, tried }: Refusal): Remedy | undefined {
  const newest = sent.messages.findLast((message) => message.role === "assistant" && message.content.some(isReasoning));
  const reasoningUntil = tried?.reasoningUntil === undefined ? newest?.timestamp : ALWAYS;
  return newest && { how: "without its earlier reasoning", change: { reasoningUntil } };
}

function isReasoning(block: ReplyBlock): boolean {
  return block.type === "thinking" || Boolean(block.type === "text" ? block.textSignature : block.thoughtSignature);
}

function strictestHistory({ sent }: Refusal): Remedy | undefined {
  const compat = { alternatingRoles: true, singleToolCalls: true, shortToolCallIds: true };
  return sent.messages.length > 1 ? { how: "with the strictest history", change: { compat } } : undefined;
}

function callsAsText({ sent }: Refusal): Remedy | undefined {
  const hasCalls = sent.messages.some((message) => message.role === "toolResult");
  return hasCalls ? { how: "with its calls as plain text", change: { callsAsText: true } } : undefined;
}

/** Dropping half at a time leaves room to grow, so the prompt's cache is seldom lost. */
function dropOldestImages(refusal: Refusal): Remedy | undefined {
  const keys = refusal.sent.messages.flatMap(imageKeysIn);
  return dropImages(refusal, keys.slice(0, Math.ceil(keys.length / 2)), "oldest");
}

/** The images before the last reply have been accepted once. */
function dropNewImages(refusal: Refusal): Remedy | undefined {
  const { messages } = refusal.sent;
  const lastReply = messages.findLastIndex((one) => one.role === "assistant" && one.stopReason !== "error");
  return dropImages(refusal, messages.slice(lastReply + 1).flatMap(imageKeysIn), "new");
}

function dropImages({ reply, tried }: Refusal, keys: string[], which: string): Remedy | undefined {
  if (reply.failure?.kind !== "image" || keys.length === 0) return undefined;
  const how = `without the ${keys.length > 1 ? `${keys.length} ${which} images` : `${which} image`}`;
  return { how, change: { droppedImages: [...(tried?.droppedImages ?? []), ...keys] } };
}

function imageKeysIn(message: Message): string[] {
  if (typeof message.content === "string") return [];
  return message.content.flatMap((block, index) => imageKey(message, block, index) ?? []);
}
