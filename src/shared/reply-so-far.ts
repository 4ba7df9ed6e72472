// The agent's events carry only deltas, so a listener that wants the whole reply must put it together.

import type { AssistantMessage, Pith, StreamEvent } from "../core.ts";

/** Returns the function that gives the reply as far as it has come. */
export function followReply(pith: Pith): () => AssistantMessage | undefined {
  let reply: AssistantMessage | undefined;
  pith.on(
    "message_start",
    ({ message }) => {
      if (message.role === "assistant") reply = { ...message, content: [] };
    },
    "early",
  );
  pith.on("message_update", ({ assistantMessageEvent }) => grow(reply?.content ?? [], assistantMessageEvent), "early");
  return () => reply;
}

function grow(content: AssistantMessage["content"], event: StreamEvent): void {
  const at = event.contentIndex;
  const block = content[at];
  if (event.type === "text_start") content[at] = { type: "text", text: "" };
  if (event.type === "thinking_start") content[at] = { type: "thinking", thinking: "" };
  if (event.type === "toolcall_start")
    content[at] = { type: "toolCall", id: event.id, name: event.toolName, arguments: {} };
  if (event.type === "toolcall_end") content[at] = event.toolCall;
  if (event.type === "text_delta" && block?.type === "text") block.text += event.delta;
  if (event.type === "thinking_delta" && block?.type === "thinking") block.thinking += event.delta;
}
