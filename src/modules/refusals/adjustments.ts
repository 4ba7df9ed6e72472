// What can be changed about a request. The session's messages stay as they are: only what is sent differs.

import type { Content, Message, Model, ModelRequest, ReplyBlock, ToolSpec } from "../../core.ts";
import { mergeFields, withoutReasoning } from "../../core.ts";
import type { Quirks } from "../../shared/quirks.ts";

type ModelField = "contextWindow" | "maxTokens" | "input" | "reasoning" | "thinkingLevelMap";

export interface Adjustments extends Partial<Pick<Model, ModelField>> {
  compat?: Quirks;
  /** Replies up to this time go without their reasoning. */
  reasoningUntil?: number;
  /** By `imageKey`. */
  droppedImages?: string[];
  /** For a template that cannot show calls or results at all. */
  callsAsText?: boolean;
  /** For a template that mistakes a schema's `items` for the method of that name. It does not look into `anyOf`. */
  listsInAnyOf?: boolean;
}

const DROPPED: Content = { type: "text", text: "[An image was left out: the provider rejected it.]" };

/** The same input gives the same objects, because the repair and the encoding of a history are cached by identity. */
const caches = new WeakMap<Adjustments, { models: WeakMap<Model, Model>; messages: WeakMap<Message, Message> }>();

export function adjusted(request: ModelRequest, adjustments: Adjustments): ModelRequest {
  const { models, messages } = caches.getOrInsertComputed(adjustments, () => ({
    models: new WeakMap(),
    messages: new WeakMap(),
  }));
  const { contextWindow, maxTokens, input, reasoning, thinkingLevelMap, compat } = adjustments;
  const model = models.getOrInsertComputed(request.model, (own) =>
    mergeFields(own, { contextWindow, maxTokens, input, reasoning, thinkingLevelMap, compat }),
  );
  const adjust = (message: Message): Message => adjustedMessage(message, adjustments);
  return {
    ...request,
    tools: adjustments.listsInAnyOf ? request.tools.map(withListsInAnyOf) : request.tools,
    model,
    messages: request.messages.map((message) => messages.getOrInsertComputed(message, adjust)),
  };
}

/** Names one place of an image in a way that outlasts a resume. The same picture, read again, is another. */
export function imageKey(message: Message, block: Content | ReplyBlock, index: number): string | undefined {
  const owner = message.role === "toolResult" ? message.toolCallId : message.timestamp;
  return block.type === "image" ? `${owner} ${index} ${block.data.length}` : undefined;
}

function adjustedMessage(message: Message, { reasoningUntil = -1, droppedImages, callsAsText }: Adjustments): Message {
  if (message.role === "assistant") {
    const reply =
      message.timestamp <= reasoningUntil ? (withoutReasoning({ message }).message as typeof message) : message;
    return callsAsText ? { ...reply, content: reply.content.map(callAsText) } : reply;
  }
  if (typeof message.content === "string") return message;
  const content = message.content.map((block, index) =>
    droppedImages?.includes(imageKey(message, block, index) ?? "") ? DROPPED : block,
  );
  if (!callsAsText || message.role === "user") return { ...message, content };
  return { role: "user", content: [{ type: "text", text: `${message.toolName} gave:` }, ...content], timestamp: 0 };
}

function callAsText(block: ReplyBlock): ReplyBlock {
  if (block.type !== "toolCall") return block;
  return { type: "text", text: `I called ${block.name} with ${JSON.stringify(block.arguments)}.` };
}

function withListsInAnyOf(tool: ToolSpec): ToolSpec {
  const { properties = {} } = tool.parameters as {
    properties?: Record<string, { type?: string; description?: string }>;
  };
  const wrapped = Object.entries(properties).map(([name, schema]) => [
    name,
    schema.type === "array" ? { description: schema.description, anyOf: [schema] } : schema,
  ]);
  return { ...tool, parameters: { ...tool.parameters, properties: Object.fromEntries(wrapped) } };
}
