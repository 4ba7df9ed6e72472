// Which wording of a refusal asks for which change. The first row that matches and changes something is tried, so a
// server that repeats itself gets the next one. A new wording is a new row.

import type { Failure, ModelRequest, Quirks, ReplyBlock } from "../../core.ts";
import { mergeFields } from "../../core.ts";
import { type Adjustments, imageKey } from "./adjustments.ts";

interface Refusal {
  failure: Failure;
  errorMessage: string;
  sent: ModelRequest;
  tried?: Adjustments;
}

/** `number` is what the wording captured. `how` completes "Trying again". Undefined when there is nothing to change. */
type Remedy = (refusal: Refusal, number: number) => { how: string; change: Adjustments } | undefined;

const MIN_REPLY_TOKENS = 256;
/** For a server that does not name its limit. */
const SAFE_REPLY_TOKENS = 4096;
const MIN_WINDOW = 2048;
const ALWAYS = Number.MAX_SAFE_INTEGER;

const quirk =
  (how: string, compat: Quirks): Remedy =>
  () => ({ how, change: { compat } });
const fixed =
  (how: string, change: Adjustments): Remedy =>
  () => ({ how, change });

const smallerWindow: Remedy = ({ sent }, contextWindow) => {
  if (contextWindow < MIN_WINDOW || contextWindow >= sent.model.contextWindow) return undefined;
  return { how: `within ${contextWindow} tokens`, change: { contextWindow } };
};

const shorterReply =
  (share = 1): Remedy =>
  ({ sent }, named) => {
    const maxTokens = Math.floor(named * share) || SAFE_REPLY_TOKENS;
    if (maxTokens < MIN_REPLY_TOKENS || maxTokens >= sent.model.maxTokens) return undefined;
    return { how: `with replies of at most ${maxTokens} tokens`, change: { maxTokens } };
  };

/** Later reasoning is sent again, unless the server refuses that too. */
const dropReasoning: Remedy = ({ sent, tried }) => {
  const newest = sent.messages.findLast((message) => message.role === "assistant" && message.content.some(isReasoning));
  const reasoningUntil = tried?.reasoningUntil === undefined ? newest?.timestamp : ALWAYS;
  return newest && { how: "without its earlier reasoning", change: { reasoningUntil } };
};

/** Dropping half at a time leaves room to grow, so the prompt's cache is seldom lost. */
const dropOldestImages: Remedy = (refusal) => {
  const keys = imagesIn(refusal.sent.messages);
  return dropImages(refusal, keys.slice(0, Math.ceil(keys.length / 2)), keys.length > 1 ? "oldest " : "");
};

/** The images before the last reply have been accepted once. */
const dropNewImages: Remedy = (refusal) => {
  const { messages } = refusal.sent;
  const lastReply = messages.findLastIndex((one) => one.role === "assistant" && one.stopReason !== "error");
  return dropImages(refusal, imagesIn(messages.slice(lastReply + 1)), "new ");
};

/** A request that is about a field names it beside one of these words. */
const rejected = (field: string): RegExp => {
  const verdict = "(unsupported|not (be )?(support|permit|allow)|unknown|unrecognized|unexpected|extra inputs)";
  return new RegExp(`${verdict}.{0,80}(${field})|(${field}).{0,80}${verdict}`);
};

const REMEDIES: [wording: RegExp, remedy: Remedy, kind?: Failure["kind"]][] = [
  // A plan's tokens per minute count the prompt and the reply limit together, as a window does.
  [/request too large.*limit (\d+), requested/, smallerWindow],
  [
    /(?:maximum context length is|maximum prompt length is|available context size \(|tokens >) ?(\d+)/,
    smallerWindow,
    "overflow",
  ],
  [/use .?max_completion_tokens/, quirk("with max_completion_tokens", { maxTokensField: "max_completion_tokens" })],
  // Credit shrinks with each request, so all of it would do only once.
  [/can only afford ([1-9]\d*)/, shorterReply(0.5)],
  [/max_\w*tokens.*?(?:at most|\[1, ?|\d > |less than or equal to|limit of|<=) ?`?(\d+)/, shorterReply()],
  [/max_?(completion_|output_?|new_)?tokens.*(too (large|high|big)|range|exceed|less than)/, shorterReply()],

  [
    /image(s| input|_url) (is|are) (not|only) supported|support (image input|images|vision)|not a multimodal/,
    fixed("without images", { input: ["text"] }),
    "image",
  ],
  [/\(413\)|many|at most|(request|payload|entity|body|total)\b.{0,30}(large|size|exceed)/, dropOldestImages, "image"],
  [/./, dropNewImages, "image"],
  [/./, dropOldestImages, "image"],

  [
    /reasoning_content.{0,60}(passed back|missing)|missing.{0,20}(reasoning_content|thinking field)/,
    quirk("with reasoning on every reply", { requiresReasoningContentOnAssistantMessages: true }),
  ],
  [
    /signature|encrypted.content|different conversation|thinking.? blocks?|of type .reasoning|required .reasoning|\brs_/,
    dropReasoning,
  ],
  [rejected("reasoning_(content|details)|\\.reasoning\\b"), dropReasoning],

  [
    /must alternate|alternating|role .user. after|successive user/,
    quirk("with alternating roles", { alternatingRoles: true }),
  ],
  [/single tool.call|one tool.call/, quirk("with one call in each reply", { singleToolCalls: true })],
  [/call id.{0,80}length (of )?9/, quirk("with short call ids", { shortToolCallIds: true })],
  [
    /jinja|template|must alternate/,
    (refusal) => (hasCalls(refusal) ? { how: "with the strictest history", change: { compat: STRICTEST } } : undefined),
  ],
  [
    /jinja|template|must alternate/,
    (refusal) =>
      hasCalls(refusal) ? { how: "with its calls as plain text", change: { callsAsText: true } } : undefined,
  ],

  [rejected("thinking.type.enabled|budget_tokens"), quirk("with adaptive thinking", { forceAdaptiveThinking: true })],
  [rejected("adaptive|output_config"), quirk("with a thinking budget", { forceAdaptiveThinking: false })],
  [rejected("block_binding|thinking-binding"), quirk("without block_binding", { bindsThinking: false })],
  [rejected("eager_input_streaming"), quirk("without eager streaming", { supportsEagerToolInputStreaming: false })],
  [rejected("stream_options"), quirk("without stream_options", { supportsUsageInStreaming: false })],
  [rejected("prompt_cache_key"), quirk("without prompt_cache_key", { supportsPromptCacheKey: false })],
  [rejected("reasoning.effort|thinking"), fixed("without a thinking level", { reasoning: false })],
];
const STRICTEST = { alternatingRoles: true, singleToolCalls: true, shortToolCallIds: true };

/** All the adjustments for the next try, or undefined when nothing is left that could help. */
export function remedyFor(refusal: Refusal): { how: string; adjustments: Adjustments } | undefined {
  const { failure, tried = {} } = refusal;
  if (!["refused", "overflow", "image"].includes(failure.kind)) return undefined;
  const words = refusal.errorMessage.toLowerCase();
  for (const [wording, remedy, kind = failure.kind] of REMEDIES) {
    const match = kind === failure.kind && wording.exec(words);
    const { how = "", change = {} } = (match && remedy(refusal, Number(match[1]))) || {};
    const adjustments = mergeFields(tried, change);
    if (!Bun.deepEquals(adjustments, tried)) return { how, adjustments };
  }
}

function isReasoning(block: ReplyBlock): boolean {
  return block.type === "thinking" || Boolean(block.type === "text" ? block.textSignature : block.thoughtSignature);
}

function hasCalls({ sent }: Refusal): boolean {
  return sent.messages.some((message) => message.role === "toolResult");
}

function imagesIn(messages: ModelRequest["messages"]): string[] {
  return messages.flatMap((message) =>
    typeof message.content === "string"
      ? []
      : message.content.flatMap((block, index) => imageKey(message, block, index) ?? []),
  );
}

function dropImages({ tried }: Refusal, keys: string[], which: string): ReturnType<Remedy> {
  if (keys.length === 0) return undefined;
  const how = `without the ${which}${keys.length > 1 ? `${keys.length} images` : "image"}`;
  return { how, change: { droppedImages: [...(tried?.droppedImages ?? []), ...keys] } };
}
