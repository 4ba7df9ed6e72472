// Prompts that are sent from inside an event handler, which does not wait for them.

import { messageOf, type Pith, type Prompt } from "../core.ts";

/** Returns the function that sends one, so that it is neither missed by the run that is ending nor run too early. */
export function promptSender(pith: Pith): (prompt: Prompt) => void {
  /** Settles when the last prompt is in its queue. */
  let queued: Promise<void> | undefined;
  let held: (() => Promise<void>)[] | undefined;

  // The loop looks at its queues right after these two.
  pith.on("turn_end", () => queued, "late");
  pith.on("agent_end", () => queued, "late");
  // A prompt that is sent from `agent_settled` waits for the other handlers, so a `/reload` cannot take them away.
  const hold = (): void => {
    held = [];
  };
  const release = async (): Promise<void> => {
    const sends = held ?? [];
    held = undefined;
    await Promise.all(sends.map((send) => send()));
  };
  pith.on("agent_settled", hold, "early");
  pith.on("agent_settled", release, "late");

  return (prompt) => {
    const send = (): Promise<void> => showingFailure(pith, "prompt", pith.prompts.send(prompt));
    if (held) held.push(send);
    else if (prompt.literal) queued = send();
    else void send();
  };
}

/** The caller has moved on, so a failure can only be shown. */
export async function showingFailure(pith: Pith, action: string, work: Promise<unknown>): Promise<void> {
  await work.catch((error) => pith.ui.notify(`An extension's ${action} failed: ${messageOf(error)}`, "error"));
}
