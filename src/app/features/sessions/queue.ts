// Keeps on disk what the user has sent and the conversation does not hold yet, so that a crash cannot take it.

import type { AgentMessage } from "../../../agent/types.ts";
import { textOf } from "../../../model/messages.ts";
import { saveQueue } from "../../../session/recover.ts";
import type { Core } from "../../core.ts";
import type { AppEvent } from "../../events.ts";

/** A prompt usually gets its entry at once. It is saved as waiting only when a server or an extension holds it up. */
const HELD_UP_AFTER_MS = 200;

export class UnsentMessages {
  #starting: string[] = [];
  #queued: string[] = [];
  #saved: string[] = [];
  #timer: Timer | undefined;
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
  }

  beforeRun(messages: AgentMessage[]): void {
    this.#starting = messages.flatMap((message) => (message.role === "user" ? textOf(message.content) : []));
    this.#timer = setTimeout(() => this.#save(), HELD_UP_AFTER_MS);
  }

  onEvent(event: AppEvent): void {
    if (event.type === "queue_update") {
      this.#queued = [...event.steering, ...event.followUp];
    } else if (event.type === "agent_settled" || (event.type === "message_end" && event.message.role === "user")) {
      clearTimeout(this.#timer);
      this.#starting = [];
    } else if (event.type === "compaction_end" && event.result) {
      // Resuming reads nothing from before a checkpoint.
      this.#saved = [];
    } else return;
    this.#save();
  }

  #save(): void {
    const texts = [...this.#starting, ...this.#queued];
    if (!Bun.deepEquals(texts, this.#saved)) saveQueue(this.#core.session, texts);
    this.#saved = texts;
  }
}
