// Hangs up on a reply that has got stuck in a loop, which would otherwise run, and be paid for, up to the output limit.

import type { AssistantMessage, Provider } from "../../core.ts";
import { CUT_IN_A_LOOP, withoutLoop } from "../../shared/progress-guard.ts";

/** A reply that is over sooner is never cut: to let it finish costs little, and the repetition may have been asked for. */
const CHECK_EVERY_MS = 10_000;
/** A reply that has run into the output limit is lost either way, so less evidence will do. */
const MAX_EQUAL_CALLS = { whileStreaming: 10, atTheLimit: 2 };

/** The reply ends as if it had reached the output limit, so the progress guard then tells the model. */
export function cuttingLoops(inner: Provider): Provider {
  return async (request, sink) => {
    const cut = new AbortController();
    const signal = request.signal ? AbortSignal.any([request.signal, cut.signal]) : cut.signal;
    /** By their place in the reply. A call's arguments are parsed only at its end, so this gathers its text. */
    const calls = new Map<number, string>();
    let checkedAt = Date.now();
    const reply = await inner({ ...request, signal }, (event, partial) => {
      if (event.type === "toolcall_start") calls.set(event.contentIndex, event.toolName);
      if (event.type === "toolcall_delta")
        calls.set(event.contentIndex, (calls.get(event.contentIndex) ?? "") + event.delta);
      if (Date.now() - checkedAt >= CHECK_EVERY_MS) {
        checkedAt = Date.now();
        if (repeatsWords(partial) || repeatsCall(calls, MAX_EQUAL_CALLS.whileStreaming)) cut.abort();
      }
      return sink(event, partial);
    });
    const wasCut = reply.stopReason === "aborted" && cut.signal.aborted && !request.signal?.aborted;
    const loopedToTheLimit = reply.stopReason === "length" && repeatsCall(calls, MAX_EQUAL_CALLS.atTheLimit);
    if (!wasCut && !loopedToTheLimit) return reply;
    // None of the calls will run, and sent back they would start the loop again.
    const content = reply.content.filter(({ type }) => type !== "toolCall");
    return { ...reply, content, stopReason: "length", rawStopReason: CUT_IN_A_LOOP };
  };
}

function repeatsWords({ content }: AssistantMessage): boolean {
  const block = content.at(-1);
  const words = block?.type === "text" ? block.text : block?.type === "thinking" ? block.thinking : "";
  return withoutLoop(words) !== words;
}

function repeatsCall(calls: Map<number, string>, most: number): boolean {
  const groups = Map.groupBy(calls.values(), (call) => call);
  return groups.values().some((equal) => equal.length > most);
}
