// Making and reading messages.

import type {
  AssistantMessage,
  Content,
  ImageContent,
  Message,
  Model,
  ToolCall,
  ToolSpec,
  Usage,
  UserMessage,
} from "./types.ts";

export function emptyUsage(): Usage {
  const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
  return { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
}

export function userMessage(content: string | Content[]): UserMessage {
  return { role: "user", content, timestamp: Date.now() };
}

/** The user's own words, without what was attached or what they were expanded to. */
export function typedText({ typed, content }: UserMessage): string {
  return (
    typed ?? (typeof content === "string" ? content : (content.find((block) => block.type === "text")?.text ?? ""))
  );
}

export function nameOf({ provider, id }: Pick<Model, "provider" | "id">): string {
  return `${provider}/${id}`;
}

/** A reply with nothing in it yet. */
export function pendingReply(model: Model): AssistantMessage {
  const origin = { api: model.api, provider: model.provider, model: model.id };
  return {
    role: "assistant",
    content: [],
    ...origin,
    usage: emptyUsage(),
    stopReason: "pending",
    timestamp: Date.now(),
  };
}

export function textOf(content: string | readonly (Content | AssistantMessage["content"][number])[]): string {
  if (typeof content === "string") return content;
  return content.flatMap((block) => (block.type === "text" && block.text ? [block.text] : [])).join("\n");
}

export function toolCallsOf(message: AssistantMessage): ToolCall[] {
  return message.content.filter((block) => block.type === "toolCall");
}

export function imagesOf(content: Message["content"]): ImageContent[] {
  return typeof content === "string" ? [] : content.filter((block) => block.type === "image");
}

/** What a model is told of a tool, without its code. */
export function specOf({ name, description, parameters }: ToolSpec): ToolSpec {
  return { name, description, parameters };
}
