// The copy of an event that an extension's handler gets, with the few fields that Pi's API has on top.

import type { AgentMessage, AssistantMessage, EventName, EventOf, Pith, StreamEvent } from "../../core.ts";
import { describeCommands } from "../../shared/client.ts";
import type { BuildSystemPromptOptions } from "../../shared/extension-api.ts";
import { asStored } from "./checks.ts";
import { namingWhatLacks } from "./lacking.ts";

/** The messages in these events are the agent's own. */
const FROM_THE_AGENT = /^(agent|turn|message|tool_execution)_/;

export class EventCopies {
  #turnIndex = -1;
  #reply: AssistantMessage | undefined;
  #promptOptions: BuildSystemPromptOptions | undefined;

  constructor(private readonly pith: Pith) {
    pith.on("agent_start", () => this.#startRun(), "early");
    pith.on("turn_start", () => void this.#turnIndex++, "early");
    pith.on("message_start", ({ message }) => this.#startReply(message), "early");
    pith.on("message_update", ({ assistantMessageEvent }) => this.#grow(assistantMessageEvent), "early");
    pith.on("before_agent_start", () => this.#describePrompt(), "early");
    pith.on("before_agent_start", ({ systemPrompt }) => this.#withSections(systemPrompt), "late");
  }

  copyOf(event: EventOf<EventName>): object {
    const copy = FROM_THE_AGENT.test(event.type) ? structuredClone(event) : { ...event };
    if (event.type === "turn_start") return { ...copy, turnIndex: this.#turnIndex, timestamp: Date.now() };
    if (event.type === "turn_end") return { ...copy, turnIndex: this.#turnIndex };
    if (event.type === "message_update") return { ...copy, message: this.#reply };
    if (event.type === "before_agent_start") return { ...copy, systemPromptOptions: this.#promptOptions };
    // What a handler changes here reaches one request, and never the session.
    return event.type === "context" && "messages" in event ? { ...copy, messages: asStored(event.messages) } : copy;
  }

  #describePrompt(): void {
    const skills = describeCommands(this.pith).filter(({ source }) => source === "skill");
    this.#promptOptions = namingWhatLacks("systemPromptOptions", {
      cwd: this.pith.place.cwd,
      selectedTools: this.pith.tools.active().map(({ name }) => name),
      skills: skills.map(({ name, description, sourceInfo }) => {
        return { name: name.replace("skill:", ""), description, filePath: sourceInfo?.path ?? "" };
      }),
      sections: {},
    });
  }

  #withSections(systemPrompt: string): { systemPrompt: string } {
    const sections = Object.values(this.#promptOptions?.sections ?? {});
    return { systemPrompt: [systemPrompt, ...sections].filter(Boolean).join("\n\n") };
  }

  #startRun(): void {
    this.#turnIndex = -1;
  }

  #startReply(message: AgentMessage): void {
    if (message.role === "assistant") this.#reply = { ...message, content: [] };
  }

  /** The agent's events carry only deltas, so the reply so far is put together here. */
  #grow(event: StreamEvent): void {
    const [content, at] = [this.#reply?.content ?? [], event.contentIndex];
    const block = content[at];
    if (event.type === "text_start") content[at] = { type: "text", text: "" };
    if (event.type === "thinking_start") content[at] = { type: "thinking", thinking: "" };
    if (event.type === "toolcall_start")
      content[at] = { type: "toolCall", id: event.id, name: event.toolName, arguments: {} };
    if (event.type === "toolcall_end") content[at] = event.toolCall;
    if (event.type === "text_delta" && block?.type === "text") block.text += event.delta;
    if (event.type === "thinking_delta" && block?.type === "thinking") block.thinking += event.delta;
  }
}
