// The agent loop. The inner loop runs tools and steering; the outer loop runs follow-ups.
// It knows no disk and no screen: all that happens leaves as an event.

import { pendingReply } from "../model/messages.ts";
import type { AssistantMessage } from "../model/types.ts";
import { convertToLlm } from "./messages.ts";
import { runToolCalls } from "./tool-calls.ts";
import type { AgentMessage, Halt, Run, Turn } from "./types.ts";

export const ABORTED: Halt = { kind: "aborted", reason: "Interrupted." };

/** Returns why the run ended early, or nothing when the model finished and both queues are empty. */
export async function runLoop(run: Run, prompts: AgentMessage[]): Promise<Halt | undefined> {
  let incoming = [...prompts, ...(await run.drain("steering"))];
  if (incoming.length === 0) incoming = await run.drain("followUps");
  do {
    let working = true;
    while (working || incoming.length > 0) {
      const turn = await takeTurn(run, incoming);
      if ("reason" in turn) return turn;

      working = turn.toolResults.some((result) => !result.terminate);
      const review = (await run.hooks.reviewTurn?.(turn, incoming, working || run.hasQueued())) ?? {};
      working ||= review.nudge !== undefined;
      Object.assign(run.state, await run.hooks.prepareNextTurn?.(turn));
      const halt = review.halt ?? (await run.hooks.shouldStopAfterTurn?.(turn, working || run.hasQueued()));
      if (halt) return halt;
      if (run.signal.aborted) return ABORTED;

      if (review.nudge) await run.append(review.nudge);
      incoming = await run.drain("steering");
    }
    incoming = await run.drain("followUps");
  } while (incoming.length > 0);
}

/** One reply of the model, and the tool calls that it asks for. */
async function takeTurn(run: Run, incoming: AgentMessage[]): Promise<Turn | Halt> {
  await run.emit({ type: "turn_start" });
  for (const message of incoming) await run.append(message);

  const message = await getReply(run);
  if ("reason" in message) return message;
  const failed = message.stopReason === "error" || message.stopReason === "aborted";
  const toolResults = failed ? [] : await runToolCalls(run, message);
  for (const result of toolResults) await run.append(result);
  await run.emit({ type: "turn_end", message, toolResults });

  if (run.signal.aborted || message.stopReason === "aborted") return ABORTED;
  if (failed) return { kind: "error", reason: message.errorMessage ?? "The model failed." };
  return { message, toolResults };
}

/** Asks until a reply comes, or until `recover` gives up. */
async function getReply(run: Run): Promise<AssistantMessage | Halt> {
  for (let attempt = 1; ; attempt++) {
    const wasLeftForLater = attempt === 1 && run.hasQueued();
    const halt = await run.hooks.beforeRequest?.(run.signal);
    if (run.signal.aborted) return ABORTED;
    if (halt) return halt;
    // Steering that came during a compaction, or during the wait for a retry, must not miss this request.
    if (!wasLeftForLater) for (const message of await run.drain("steering")) await run.append(message);
    const reply = await streamReply(run);
    if (reply.stopReason !== "error" || !(await run.hooks.recover?.(reply, attempt, run.signal))) return reply;
  }
}

async function streamReply({ state, hooks, signal, emit, add }: Run): Promise<AssistantMessage> {
  const context = (await hooks.transformContext?.(state.messages)) ?? state.messages;
  const messages = await (hooks.convertToLlm ?? convertToLlm)(context);

  await emit({ type: "message_start", message: pendingReply(state.model) });
  const reply = await hooks.provider({ ...state, messages, signal }, (assistantMessageEvent, { usage }) =>
    emit({ type: "message_update", usage, assistantMessageEvent }),
  );
  await add(reply);
  return reply;
}
