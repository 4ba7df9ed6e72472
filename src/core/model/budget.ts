// Token estimates, and the budgets that scale with a model's window.

import { specOf } from "./messages.ts";
import type { Content, Message, Model, ModelRequest, ReplyBlock } from "./types.ts";

const IMAGE_TOKENS = 1600;
const MESSAGE_FRAME_TOKENS = 4;
const MIN_REPLY_TOKENS = 256;
/** Gateways hold credit for the whole limit, and some models' limit is a million. */
const MAX_REPLY_TOKENS = 131_072;

export interface Budget {
  /** Room kept free for the reply: compaction starts above `contextWindow - reserve`. */
  reserve: number;
  /** Recent messages that compaction keeps whole. */
  keptTail: number;
  /** The user's own words that compaction carries over. */
  userWords: number;
  /** The most that one tool result may hold. */
  toolOutputBytes: number;
}

export function budgetFor({ contextWindow }: Pick<Model, "contextWindow">): Budget {
  const share = (part: number, most: number): number => Math.min(Math.floor(contextWindow * part), most);
  return {
    reserve: share(0.2, 32_000),
    keptTail: share(0.2, 20_000),
    userWords: share(0.1, 20_000),
    toolOutputBytes: share(0.5, 50 * 1024),
  };
}

/** Counts bytes, so that CJK text is not taken for a third of its cost. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}

const estimates = new WeakMap<Message, number>();

export function estimateMessageTokens(message: Message): number {
  return estimates.getOrInsertComputed(message, ({ content }) => {
    if (typeof content === "string") return MESSAGE_FRAME_TOKENS + estimateTokens(content);
    return content.reduce((sum, block) => sum + estimateBlockTokens(block), MESSAGE_FRAME_TOKENS);
  });
}

export function estimatePromptTokens(prompt: Pick<ModelRequest, "systemPrompt" | "tools" | "messages">): number {
  const tools = prompt.tools.map(specOf);
  const prefix = estimateTokens(prompt.systemPrompt) + estimateTokens(JSON.stringify(tools));
  return prompt.messages.reduce((sum, message) => sum + estimateMessageTokens(message), prefix);
}

/** Many servers reject a limit that overshoots the window. The prompt is only an estimate, so ask for half the room. */
export function replyLimit({ model, maxTokens = MAX_REPLY_TOKENS }: ModelRequest, promptTokens: number): number {
  const room = Math.max(Math.floor((model.contextWindow - promptTokens) / 2), MIN_REPLY_TOKENS);
  return Math.min(model.maxTokens, maxTokens, room);
}

function estimateBlockTokens(block: Content | ReplyBlock): number {
  if (block.type === "image") return IMAGE_TOKENS;
  if (block.type === "toolCall") return estimateTokens(block.name) + estimateTokens(JSON.stringify(block.arguments));
  return estimateTokens(block.type === "text" ? block.text : block.thinking);
}
