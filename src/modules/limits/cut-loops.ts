// Hangs up on a reply that has got stuck in a loop, which would otherwise run, and be paid for, up to the output limit.

import type { Provider } from "../../core.ts";
import { withoutLoop } from "../../shared/progress-guard.ts";

/** A reply that is over sooner is never cut: to let it finish costs little, and the repetition may have been asked for. */
const CHECK_EVERY_MS = 10_000;

/** The reply ends as if it had reached the output limit, so the progress guard then tells the model. */
export function cuttingLoops(inner: Provider): Provider {
  return async (request, sink) => {
    const cut = new AbortController();
    const signal = request.signal ? AbortSignal.any([request.signal, cut.signal]) : cut.signal;
    let checkedAt = Date.now();
    const reply = await inner({ ...request, signal }, (event, partial) => {
      if (Date.now() - checkedAt >= CHECK_EVERY_MS) {
        checkedAt = Date.now();
        const block = partial.content.at(-1);
        const words = block?.type === "text" ? block.text : block?.type === "thinking" ? block.thinking : "";
        if (withoutLoop(words) !== words) cut.abort();
      }
      return sink(event, partial);
    });
    const wasCut = reply.stopReason === "aborted" && cut.signal.aborted && !request.signal?.aborted;
    return wasCut ? { ...reply, stopReason: "length" } : reply;
  };
}
