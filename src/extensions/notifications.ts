// Passes the agent's events on to extensions, with the few fields that they get on top.

import type { AgentEvent } from "../agent/types.ts";
import type { AssistantMessage, StreamEvent } from "../model/types.ts";
import type { EventName, EventOf } from "./events.ts";
import type { Runner } from "./runner.ts";

export class AgentNotifications {
  #runner: Runner;
  #turnIndex = -1;
  #reply: AssistantMessage | undefined;

  constructor(runner: Runner) {
    this.#runner = runner;
  }

  /** Makes no promise for an event that nobody hears, because this runs for every delta. */
  pass(event: AgentEvent): Promise<void> | undefined {
    if (event.type === "queue_update") return;
    if (event.type === "agent_start") this.#turnIndex = -1;
    if (event.type === "turn_start") this.#turnIndex++;
    if (event.type === "message_start" && event.message.role === "assistant") {
      this.#reply = { ...event.message, content: [] };
    }
    if (!this.#runner.hears(event.type)) return;
    // Handlers get a copy, because the messages in an event are the agent's own.
    return this.#runner.notify({ ...structuredClone(event), ...this.#moreFor(event) } as EventOf<EventName>);
  }

  #moreFor(event: AgentEvent): object {
    if (event.type === "turn_start") return { turnIndex: this.#turnIndex, timestamp: Date.now() };
    if (event.type === "turn_end") return { turnIndex: this.#turnIndex };
    if (event.type !== "message_update" || !this.#reply) return {};
    grow(this.#reply, event.assistantMessageEvent);
    return { message: this.#reply };
  }
}

/** The agent's events carry only deltas, so the reply so far is put together here. */
function grow({ content }: AssistantMessage, event: StreamEvent): void {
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
