// Asks again after a failure that may pass, with a wait that the user can see and cut short.

import { Type } from "@sinclair/typebox";
import type { AgentMessage } from "../../agent/types.ts";
import { retryDelay } from "../../model/retry.ts";
import type { AssistantMessage, Content, ModelRequest } from "../../model/types.ts";
import type { Core } from "../core.ts";
import { command, type Feature } from "../feature.ts";

export function retry(core: Core) {
  let attempts = 0;
  let waiting: AbortController | undefined;
  /** The messages whose images a provider rejected, each with its stand-in. */
  const imageless = new WeakMap<AgentMessage, AgentMessage>();
  let rejectedImages = false;

  async function recover(failed: AssistantMessage, attempt: number, signal: AbortSignal): Promise<boolean> {
    if (failed.failure?.kind === "image") return dropImages();
    waiting = new AbortController();
    const again = await backOff(core, failed, attempt, AbortSignal.any([signal, waiting.signal]));
    attempts = again ? attempt : 0;
    return again;
  }

  function dropImages(): boolean {
    let dropped = false;
    for (const message of core.agent.state.messages) {
      if (message.role === "assistant" || !("content" in message) || typeof message.content === "string") continue;
      if (imageless.has(message) || !message.content.some((block) => block.type === "image")) continue;
      imageless.set(message, { ...message, content: message.content.map(withoutImage) });
      dropped = true;
    }
    if (dropped) core.ui.notify("The provider rejected an image. Going on without the images so far.", "warning");
    rejectedImages ||= dropped;
    return dropped;
  }

  return {
    recover,
    transformContext: (messages) =>
      rejectedImages ? messages.map((message) => imageless.get(message) ?? message) : messages,
    onEvent(event) {
      if (event.type !== "message_end" || event.message.role !== "assistant" || attempts === 0) return;
      const { stopReason } = event.message;
      if (stopReason === "error") return;
      const attempt = attempts;
      attempts = 0;
      return core.emit({ type: "auto_retry_end", success: stopReason !== "aborted", attempt });
    },
    commands: {
      set_auto_retry: command({ enabled: Type.Boolean() }, ({ enabled }): void => {
        core.settings.retry.enabled = enabled;
      }),
      abort_retry: command({}, (): void => waiting?.abort()),
    },
  } satisfies Feature;
}

/** One reply outside the conversation, such as a summary, with the same retries as a turn. */
export async function complete(core: Core, request: ModelRequest): Promise<AssistantMessage> {
  for (let attempt = 1; ; attempt++) {
    const reply = await core.provider(request, () => {});
    if (reply.stopReason === "error" && (await backOff(core, reply, attempt, request.signal))) continue;
    const success = reply.stopReason !== "error" && reply.stopReason !== "aborted";
    if (attempt > 1 && success) await core.emit({ type: "auto_retry_end", success, attempt: attempt - 1 });
    return reply;
  }
}

/** Waits if the failure is worth another try, and says whether to make it. */
async function backOff(core: Core, failed: AssistantMessage, attempt: number, signal?: AbortSignal): Promise<boolean> {
  const { enabled, maxRetries } = core.settings.retry;
  const errorMessage = failed.errorMessage ?? "The request failed.";
  const delayMs = enabled && attempt <= maxRetries && failed.failure ? retryDelay(failed.failure, attempt) : undefined;
  if (delayMs !== undefined) {
    await core.emit({ type: "auto_retry_start", attempt, maxAttempts: maxRetries, delayMs, errorMessage });
    const { setTimeout } = await import("node:timers/promises");
    if (await setTimeout(delayMs, true, { signal }).catch(() => false)) return true;
  }
  const made = delayMs === undefined ? attempt - 1 : attempt;
  if (made > 0) await core.emit({ type: "auto_retry_end", success: false, attempt: made, finalError: errorMessage });
  return false;
}

function withoutImage(block: Content): Content {
  return block.type === "image" ? { type: "text", text: "[An image was left out: the provider rejected it.]" } : block;
}
