// Which wording of a refusal asks for which change. The first row that matches and changes something is tried, so a
// server that repeats itself gets the next one. A new wording is a new row. Keep it narrow: a request may pass on its
// second try by chance, and the change is then kept.

import type { AssistantMessage, Message, ModelRequest, ReplyBlock } from "../../core.ts";
import { mergeFields, thinkingFor } from "../../core.ts";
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

/** `captured` is the wording's first group. Undefined when the change could not help this request. */
type Choose = (refusal: Refusal, captured: string) => Remedy | undefined;

const MIN_REPLY_TOKENS = 256;
/** For a server that does not name its limit. */
const SAFE_REPLY_TOKENS = 4096;
const MIN_WINDOW = 2048;
const ALWAYS = Number.MAX_SAFE_INTEGER;
const NOT_TAKEN =
  "(unsupported|not (be )?(support|permit|allow|match)|unknown|unrecognized|unexpected|extra inputs|must be (one of|`))";
const REPLY_LIMIT =
  "(?:max_?(?:completion_|output_?)?tokens|maximum tokens you requested)(?!.*input (?:tokens|length))";
const TEMPLATE = /jinja|(chat|prompt|this).template\b|must alternate/;

const rejects = (field: string): RegExp => new RegExp(`${NOT_TAKEN}.{0,80}(${field})|(${field}).{0,80}${NOT_TAKEN}`);
const always = (how: string, change: Adjustments): Choose => {
  return () => ({ how, change });
};
const quirk = (how: string, compat: Adjustments["compat"]): Choose => always(how, { compat });

// biome-ignore format: a table is easier to read with one row on each line
const REMEDIES: [wording: RegExp, Choose][] = [
  // The shape of the history and of the tools.
  [/must alternate|alternating|role .user. after|successive user/, quirk("with alternating roles", { alternatingRoles: true })],
  [/(single|(only|than|most) one) tool.call/, quirk("with one call in each reply", { singleToolCalls: true })],
  [/call id.{0,80}length (of )?9/, quirk("with short call ids", { shortToolCallIds: true })],
  [/function has no builtins/, always("with simpler tool schemas", { listsInAnyOf: true })],
  [/reasoning_content.{0,60}(passed back|missing)|(missing|must include) (.?reasoning_content|a thinking field)/, quirk("with reasoning on every reply", { requiresReasoningContentOnAssistantMessages: true })],

  // Fields that the server does not take.
  [/use .?max_completion_tokens/, quirk("with max_completion_tokens", { maxTokensField: "max_completion_tokens" })],
  [/unsupported parameter: .?max_output_tokens/, quirk("without max_output_tokens", { supportsReplyLimit: false })],
  [/verified to generate reasoning summaries/, quirk("without summaries of its reasoning", { supportsReasoningSummary: false })],
  [rejects("block_binding|thinking-binding"), quirk("without block_binding", { bindsThinking: false })],
  [rejects("eager_input_streaming"), quirk("without eager_input_streaming", { supportsEagerToolInputStreaming: false })],
  [rejects("stream_options"), quirk("without stream_options", { supportsUsageInStreaming: false })],
  [rejects("prompt_cache_key"), quirk("without prompt_cache_key", { supportsPromptCacheKey: false })],

  // Thinking: first its level, then its form, and at last all of it.
  [/(?:unsupported value:|unsupported reasoning.effort|not support) '(\w+)'/, otherLevel],
  [/thinking.type.disabled. is not supported|reasoning is mandatory/, (refusal) => otherLevel(refusal, "off")],
  [rejects("thinking.type.enabled|budget_tokens"), quirk("with adaptive thinking", { forceAdaptiveThinking: true })],
  [rejects("adaptive|output_config|thinking.type`"), quirk("with a thinking budget", { forceAdaptiveThinking: false })],
  [rejects("reasoning.(effort|enabled)|(\\b|enable_)thinking(?!.? block)|chat_template_kwargs"), always("without a thinking level", { reasoning: false })],

  // Limits. A plan's tokens per minute count the prompt and the reply limit together, as a window does.
  [/request too large.*output tokens per min.*limit (\d+), requested/, shorterReply],
  [/request too large(?!.*output tokens per min).*limit (\d+), requested/, smallerWindow],
  [/(?:maximum (?:context|prompt) length (?:is|of) |available context size \(|too long: \d+ tokens > |context limit: \d+ \+ \d+ > |number of tokens allowed \()(\d+)/, smallerWindow],
  // Credit shrinks with each request, so asking for all of it would work only once.
  [/can only afford ([1-9]\d*)/, (refusal, tokens) => shorterReply(refusal, Math.ceil(Number(tokens) / 2))],
  [/maxoutputtokens.* to (\d+) \(exclusive\)/, (refusal, tokens) => shorterReply(refusal, Number(tokens) - 1)],
  [new RegExp(`${REPLY_LIMIT}.*?(?:at most|\\[1,|\\d >|less than or equal to|limit of) ?\`?(\\d+)`), shorterReply],
  [new RegExp(`${REPLY_LIMIT}.*(?:too (?:large|high|big)|range|less than)`), shorterReply],

  // Images.
  [/(?<!\w )images are not supported\.|image( input|_url) is (not|only) supported|(not|that) support (image inputs?|images|vision)(\.|,| \()|not a multimodal|unknown variant .image_url/, always("without images", { input: ["text"] })],
  [/\(413\)|many|at most|(request|payload|entity|body|total)\b.{0,30}(large|size|exceed)/, dropOldestImages],
  [/./, dropNewImages],
  [/./, dropOldestImages],

  // Reasoning in the history, and templates whose words say nothing more exact.
  [/signature|encrypted.content|different conversation|thinking.? block|(type|required) .reasoning/, dropReasoning],
  [rejects("reasoning_(content|details)|\\.reasoning\\b"), dropReasoning],
  [TEMPLATE, strictestHistory],
  [TEMPLATE, callsAsText],
];

/** Undefined when nothing is left that could help. `earlier` were already tried for this request. */
export function remedyFor(refusal: Refusal, earlier: Adjustments[]): Remedy | undefined {
  const { reply, tried = {} } = refusal;
  const isAboutForm = ["refused", "overflow", "image"].includes(reply.failure?.kind ?? "");
  // A model that began to answer, or declined to, has taken the request.
  const wasTaken = reply.content.length > 0 || (reply.rawStopReason ?? "failed") !== "failed";
  if (!isAboutForm || wasTaken) return undefined;
  const words = serversWords(reply);
  const remedies = REMEDIES.flatMap(([wording, choose]) => {
    const match = wording.exec(words);
    return (match && choose(refusal, match[1] ?? "")) ?? [];
  });
  const isNew = ({ change }: Remedy): boolean =>
    !Bun.deepEquals(mergeFields(tried, change), tried) && !earlier.some((one) => Bun.deepEquals(one, change));
  return remedies.find(isNew);
}

/** In lower case, from the status on, with plain numbers. The model's id goes: `kimi-k2-thinking` is no field. */
function serversWords({ errorMessage = "", model }: AssistantMessage): string {
  const words = errorMessage.replace(/^.*?(?=\(\d{3}\)|: )/, "").toLowerCase();
  const id = new RegExp(`(?<![\\w-])${RegExp.escape(model.toLowerCase())}(?![\\w-])`, "g");
  return words.replace(id, "").replace(/(?<=\d),(?=\d{3}\b)/g, "");
}

/** Takes away only the level that was refused, so that the user can still choose among the others. */
function otherLevel({ sent }: Refusal, refused: string): Remedy | undefined {
  const thinking = thinkingFor(sent.model, sent.thinkingLevel);
  if (!thinking || ![thinking.effort, thinking.level].includes(refused)) return undefined;
  const change = { thinkingLevelMap: { [thinking.level]: null } };
  return { how: `with the thinking level nearest to ${thinking.level}`, change };
}

function smallerWindow({ sent }: Refusal, named: string): Remedy | undefined {
  const contextWindow = Number(named);
  if (contextWindow < MIN_WINDOW || contextWindow >= sent.model.contextWindow) return undefined;
  return { how: `within ${contextWindow} tokens`, change: { contextWindow } };
}

function shorterReply({ sent }: Refusal, named: string | number): Remedy | undefined {
  const maxTokens = Number(named) || SAFE_REPLY_TOKENS;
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
