// Making and reading messages.

import type * as llm from "./types.ts";

export function emptyUsage(): llm.Usage {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
}

export function userMessage(content: string | llm.Content[]): llm.UserMessage {
  return { role: "user", content, timestamp: Date.now() };
}

/** The user's own words, without what was attached or what they were expanded to. */
export function typedText({ typed, content }: llm.UserMessage): string {
  if (typeof content === "string") return typed ?? content;
  return typed ?? content.find((block) => block.type === "text")?.text ?? "";
}

export function nameOf({ provider, id }: Pick<llm.Model, "provider" | "id">): string {
  return `${provider}/${id}`;
}

/** A reply with nothing in it yet. */
export function pendingReply(model: llm.Model): llm.AssistantMessage {
  const origin = { api: model.api, provider: model.provider, model: model.id };
  const empty = { content: [], usage: emptyUsage() };
  return { role: "assistant", ...origin, ...empty, stopReason: "pending", timestamp: Date.now() };
}

export function textOf(content: string | readonly (llm.Content | llm.ReplyBlock)[]): string {
  if (typeof content === "string") return content;
  return content.flatMap((block) => (block.type === "text" && block.text ? [block.text] : [])).join("\n");
}

export function thinkingOf({ content }: llm.AssistantMessage): string {
  return content.map((block) => (block.type === "thinking" ? block.thinking : "")).join("");
}

export function toolCallsOf(message: llm.AssistantMessage): llm.ToolCall[] {
  return message.content.filter((block) => block.type === "toolCall");
}

export function imagesOf(content: llm.Message["content"]): llm.ImageContent[] {
  return typeof content === "string" ? [] : content.filter((block) => block.type === "image");
}

/** What a model is told of a tool, without its code. */
export function specOf({ name, description, parameters }: llm.ToolSpec): llm.ToolSpec {
  return { name, description, parameters };
}
