// Saves the messages that the user has sent but that are not in the conversation yet, and picks up after a crash.

import { type Hooks, type Pith, QUEUE, typedText } from "../../core.ts";
import { settleInterruptedWork, takeUnsent } from "./interrupted.ts";

/** A prompt usually gets its entry at once. It is saved as waiting only when a server or an extension holds it up. */
const HELD_UP_AFTER_MS = 200;

export default function recovery(pith: Pith): void {
  let starting: string[] = [];
  let queued: string[] = [];
  let saved: string[] = [];
  let timer: Timer | undefined;

  function save(): void {
    const texts = [...starting, ...queued];
    if (!Bun.deepEquals(texts, saved)) pith.session.append({ type: "custom", customType: QUEUE, data: texts });
    saved = texts;
  }

  function noteStarted(): void {
    clearTimeout(timer);
    starting = [];
    save();
  }

  function noteStarting({ messages }: Hooks["before_agent_start"]): void {
    starting = messages.filter((message) => message.role === "user").map(typedText);
    timer = setTimeout(save, HELD_UP_AFTER_MS);
  }

  pith.on("before_agent_start", noteStarting, "early");
  pith.on("message_end", ({ message }) => (message.role === "user" ? noteStarted() : undefined), "early");
  pith.on("agent_settled", noteStarted, "early");
  pith.on("queue_update", ({ steering, followUp }) => {
    queued = [...steering, ...followUp];
    save();
  });
  pith.on("session_compact", () => {
    // Resuming reads nothing from before a checkpoint.
    saved = [];
    save();
  });

  pith.on("session_opened", ({ session, isCopy }) => {
    const interrupted = settleInterruptedWork(session, pith.tools.all(), isCopy);
    // Calls that are open in another pith's session were not interrupted there, but they never finish here.
    if (isCopy) return;
    const { cwd } = session.header;
    if (cwd && cwd !== pith.place.cwd)
      pith.ui.notify(`This session began in ${cwd}, and goes on in ${pith.place.cwd}.`);
    if (interrupted) pith.ui.warn(interrupted);
    const unsent = takeUnsent(session).join("\n\n");
    if (unsent) pith.ui.warn(`This was queued and never sent:\n${unsent}`);
    if (unsent && pith.ui.available) pith.ui.show({ method: "set_editor_text", text: unsent });
  });
}
