// Sends requests to the model, and asks again after a failure that may pass, with a wait that the user can cut short.

import type { MaybePromise } from "../agent/types.ts";
import { within } from "../io/within.ts";
import { NEXT_STEP } from "../model/failures.ts";
import type { WireHooks } from "../model/transport.ts";
import type { AssistantMessage, Failure, ModelRequest, Provider } from "../model/types.ts";
import type { Runtime } from "./runtime.ts";

const FIRST_DELAY_MS = 500;
/** Rate limits are counted by the minute, so their retries together must outlast one. */
const BACKOFF = { network: { factor: 2, maxMs: 8000 }, rateLimit: { factor: 4, maxMs: 60_000 } };
const MAX_ASKED_DELAY_MS = 60_000;

export class Requests {
  /** The retries since a reply last came. */
  #retries = 0;
  #waiting: AbortController | undefined;

  constructor(private readonly pith: Runtime) {}

  /** One attempt at one reply, by any model. */
  readonly provider: Provider = (request, sink) =>
    this.pith.registered.providers.entries.reduce((inner, { item: wrap }) => wrap(inner), this.#send)(request, sink);

  readonly #send: Provider = async (given, sink) => {
    const { pith } = this;
    const request = { sessionId: pith.session.header.id, ...given };
    if (pith.options.provider) return pith.options.provider(request, sink);
    const changePayload = async (payload: unknown) => (await pith.fire("before_provider_request", { payload })).payload;
    const hooks: WireHooks = {
      headers: (headers) => pith.fire("before_provider_headers", { headers }),
      // The transport copies the whole request for this hook, so it is there only when it is wanted.
      payload: pith.hears("before_provider_request") ? changePayload : undefined,
      response: (status, headers) => pith.fire("after_provider_response", { status, headers }),
    };
    return pith.models.provider(request, sink, { hooks, timeouts: pith.settings.retry });
  };

  /** One reply outside the conversation, such as a summary, with the same retries as a turn. */
  async complete(request: ModelRequest): Promise<AssistantMessage> {
    for (let attempt = 1; ; attempt++) {
      const reply = await this.provider(request, () => {});
      await this.noteReply(reply);
      if (reply.stopReason !== "error" || !(await this.backOff(reply, attempt, request.signal))) return reply;
    }
  }

  /** Waits if the failure is worth another try, or until the model is switched, and says whether to make it. */
  async backOff(failed: AssistantMessage, attempt: number, signal?: AbortSignal): Promise<boolean> {
    const { enabled, maxRetries } = this.pith.settings.retry;
    const errorMessage = failed.errorMessage ?? "The request failed.";
    const delayMs = enabled && attempt <= maxRetries ? retryDelay(failed.failure, attempt) : undefined;
    if (delayMs !== undefined) {
      this.#retries = attempt;
      this.#waiting = new AbortController();
      const givenUp = AbortSignal.any([this.#waiting.signal, ...(signal ? [signal] : [])]);
      // pith is about to try again itself, so the user need not.
      const told = { errorMessage: errorMessage.replace(` ${NEXT_STEP.network}`, "") };
      const { promise: switched, resolve } = Promise.withResolvers<void>();
      const stopListening = this.pith.subscribe(({ type }) => (type === "model_changed" ? resolve() : undefined));
      await this.pith.emit({ type: "auto_retry_start", attempt, maxAttempts: maxRetries, delayMs, ...told });
      await within(delayMs, switched, givenUp).finally(stopListening);
      if (!givenUp.aborted) return true;
    }
    await this.#endRetries(false, errorMessage);
    return false;
  }

  abortRetry(): void {
    this.#waiting?.abort();
  }

  noteReply({ stopReason }: AssistantMessage): MaybePromise<void> {
    if (stopReason !== "error") return this.#endRetries(stopReason !== "aborted");
  }

  #endRetries(success: boolean, finalError?: string): MaybePromise<void> {
    const attempt = this.#retries;
    this.#retries = 0;
    if (attempt > 0) return this.pith.emit({ type: "auto_retry_end", success, attempt, finalError });
  }
}

/** Milliseconds to wait after failure number `attempt` (from 1), or undefined when the same request would fail again. */
export function retryDelay(failure: Failure | undefined, attempt: number): number | undefined {
  if (failure?.kind !== "network" && failure?.kind !== "rateLimit") return undefined;
  if (failure.delayMs !== undefined) return Math.min(failure.delayMs, MAX_ASKED_DELAY_MS);
  const { factor, maxMs } = BACKOFF[failure.kind];
  const backoff = Math.min(FIRST_DELAY_MS * factor ** (attempt - 1), maxMs);
  return Math.round(backoff * (1 - Math.random() / 4));
}
