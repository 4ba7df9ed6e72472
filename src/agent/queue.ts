// Messages that wait for the loop. The agent has two of these: steering and follow-ups.

import type { AgentMessage } from "./types.ts";

export type QueueMode = "one-at-a-time" | "all";

export class MessageQueue {
  mode: QueueMode = "one-at-a-time";
  #messages: AgentMessage[] = [];

  get messages(): readonly AgentMessage[] {
    return this.#messages;
  }

  push(message: AgentMessage): void {
    this.#messages.push(message);
  }

  /** Takes what the next turn gets. */
  drain(): AgentMessage[] {
    return this.#messages.splice(0, this.mode === "all" ? Infinity : 1);
  }

  clear(): AgentMessage[] {
    return this.#messages.splice(0);
  }
}
