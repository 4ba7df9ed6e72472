// One request over HTTP, the same for every protocol: hooks, redirects, timers, and the stream's way into a Reply.

import { isSelfHosted, send } from "../io/fetch.ts";
import { MAX_MESSAGE_LENGTH } from "../io/lines.ts";
import { readEvents, type ServerEvent } from "../io/sse.ts";
import { isObject, orUndefined, parseJson } from "../io/values.ts";
import { MAX_TIMER_MS } from "../io/within.ts";
import { connectionFailure, cutOff, isVendorError, RequestFailure, VendorError } from "./failures.ts";
import type { Decoder, HttpRequest, Protocol } from "./protocol.ts";
import { parseExactly, type Reply } from "./reply.ts";
import type { Model, StreamSink } from "./types.ts";

/** Sees and changes what goes over the wire. Called in this order, for each attempt. */
export interface WireHooks {
  /** Changes the headers in place; null removes one. */
  headers?(headers: Record<string, string | null>): unknown;
  /** Gets a copy of the body to change in place, or returns another. */
  payload?(payload: unknown): unknown;
  /** Sees every response, errors too, before its body is read. */
  response?(status: number, headers: Record<string, string>): unknown;
}

export interface Timeouts {
  /** From sending until the first output. */
  firstTokenTimeoutMs?: number;
  /** Between two pieces of output. Pings are not output. */
  stallTimeoutMs?: number;
}

export interface TransportOptions {
  hooks?: WireHooks;
  timeouts?: Timeouts;
}

interface Exchange extends TransportOptions {
  http: HttpRequest;
  protocol: Protocol;
  reply: Reply;
  sink: StreamSink;
  signal?: AbortSignal;
}

const MAX_ERROR_BYTES = 1024 * 1024;
const MINUTE = 60_000;
const CLOUD_TIMEOUTS = { firstTokenTimeoutMs: 10 * MINUTE, stallTimeoutMs: 5 * MINUTE };
/** A small machine reads a long prompt slowly, and Ollama says nothing while a model writes a call. */
const SELF_HOSTED_TIMEOUTS = { firstTokenTimeoutMs: 60 * MINUTE, stallTimeoutMs: 20 * MINUTE };

/** Returns when the reply is finished. Throws what `explain` understands. */
export async function streamReply(exchange: Exchange): Promise<void> {
  const { http, reply, protocol, sink, signal, hooks = {}, timeouts = {} } = exchange;
  const init = await applyHooks(http, hooks);
  const watchdog = new Watchdog(reply.model, timeouts, signal);
  try {
    const response = await watchdog.guard(send(http.url, { ...init, signal: watchdog.signal }));
    await hooks.response?.(response.status, Object.fromEntries(response.headers));
    const batches = await watchdog.guard(openStream(response, protocol, reply.model));
    const decoder = protocol.decoder(reply);
    for (let ended = false; !ended; ) {
      const batch = await watchdog.guard(batches.next());
      ended = batch.done || decodeBatch(batch.value, decoder, reply.model);
      if (!reply.hasEvents) continue;
      await reply.deliver(sink);
      watchdog.sawProgress(reply.hasOutput);
    }
    signal?.throwIfAborted();
    decoder.finish();
    await reply.deliver(sink);
    watchdog.release();
  } catch (error) {
    watchdog.hangUp();
    throw error;
  }
}

async function applyHooks(http: HttpRequest, hooks: WireHooks): Promise<RequestInit> {
  const named: Record<string, string | null> = { "content-type": "application/json", "user-agent": "pith" };
  for (const [name, value] of Object.entries(http.headers)) if (value !== undefined) named[name.toLowerCase()] = value;
  await hooks.headers?.(named);
  const headers = new Headers();
  for (const [name, value] of Object.entries(named)) {
    try {
      if (value !== null) headers.set(name, value);
    } catch {
      // The value may be a key, so it stays out of the message.
      throw new RequestFailure("refused", `The header "${name}" holds a character that HTTP forbids. Check its value.`);
    }
  }

  if (hooks.payload) {
    const copy: unknown = JSON.parse(JSON.stringify(http.payload));
    return { method: "POST", headers, body: JSON.stringify((await hooks.payload(copy)) ?? copy) };
  }
  return { method: "POST", headers, body: http.serialize?.(http.payload, headers) ?? JSON.stringify(http.payload) };
}

/** The events of a good response, in batches. Any other response throws. */
async function openStream(response: Response, protocol: Protocol, model: Model): Promise<AsyncIterator<Framed[]>> {
  const type = response.headers.get("content-type") ?? "";
  if (response.ok && type.includes("html")) {
    throw new RequestFailure("refused", `${model.baseUrl} answered with a web page. Check the baseUrl in models.json.`);
  }
  if (response.ok && response.body && !type.includes("application/json")) {
    return (protocol.frame ?? readEvents)(response.body);
  }
  const text = await startOf(response, response.ok ? MAX_MESSAGE_LENGTH + 1 : MAX_ERROR_BYTES);
  if (!response.ok) throw new VendorError(parseJson(text) ?? text, response);
  // An error under status 200, a server that does not stream, or a stream with the wrong label.
  const whole = new Blob([/^\s*\{/.test(text) ? `data: ${text.replace(/[\r\n]/g, "")}` : text]);
  return readEvents(whole.stream());
}

/** The body, or at least `bytes` of it if it is longer. */
async function startOf({ body }: Response, bytes: number): Promise<string> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    chunks.push(chunk);
    size += chunk.length;
    if (size >= bytes) break;
  }
  return new Blob(chunks).text();
}

type Framed = Pick<ServerEvent, "data" | "event">;

/** True when the protocol's last event has come. */
function decodeBatch(batch: Framed[], decoder: Decoder, model: Model): boolean {
  for (const { data, event: name } of batch) {
    if (data.startsWith("[DONE]")) {
      decoder.sawDone?.();
      return true;
    }
    // Some protocols send a call's arguments as an object inside the event.
    const event = orUndefined(() => parseExactly(data)) ?? data;
    const isLast = isObject(event) && decoder.read(event);
    if (name === "error" || isVendorError(event)) throw new VendorError(event);
    if (isLast) return true;
    if (event === data && data.trimStart().startsWith("{")) throw cutOff(model);
  }
  return false;
}

/** Ends the connection when the user aborts, or when the server has been without output for too long. */
class Watchdog {
  readonly #connection = new AbortController();
  readonly signal = this.#connection.signal;
  readonly hangUp = (): void => this.#connection.abort();
  readonly #limits: Required<Timeouts>;
  #waitingFor: keyof Timeouts = "firstTokenTimeoutMs";
  #since = performance.now();

  constructor(
    private readonly model: Model,
    timeouts: Timeouts,
    private readonly user?: AbortSignal,
  ) {
    const defaults = isSelfHosted(model.baseUrl) ? SELF_HOSTED_TIMEOUTS : CLOUD_TIMEOUTS;
    this.#limits = {
      firstTokenTimeoutMs: timeouts.firstTokenTimeoutMs || defaults.firstTokenTimeoutMs,
      stallTimeoutMs: timeouts.stallTimeoutMs || defaults.stallTimeoutMs,
    };
    if (user?.aborted) this.hangUp();
  }

  /** Waits on the network. The timer runs only here, so a slow reader never counts against the server. */
  async guard<T>(waiting: Promise<T>): Promise<T> {
    const limit = this.#limits[this.#waitingFor];
    const left = Math.min(this.#since + limit - performance.now(), MAX_TIMER_MS);
    const timer = setTimeout(this.hangUp, Math.max(left, 0));
    this.user?.addEventListener("abort", this.hangUp);
    if (this.user?.aborted || left <= 0) this.hangUp();
    try {
      const result = await waiting;
      this.signal.throwIfAborted();
      return result;
    } catch (error) {
      if (error instanceof RequestFailure || error instanceof VendorError) throw error;
      throw this.signal.aborted ? this.#timedOut(limit) : connectionFailure(error, this.model);
    } finally {
      clearTimeout(timer);
      this.user?.removeEventListener("abort", this.hangUp);
    }
  }

  sawProgress(hasOutput: boolean): void {
    this.#since = performance.now();
    if (hasOutput) this.#waitingFor = "stallTimeoutMs";
  }

  /** Hanging up at once would cost the next turn a new connection, so the server gets a moment to end its body. */
  release(): void {
    setTimeout(this.hangUp, 500).unref();
  }

  #timedOut(limit: number): RequestFailure {
    const what = this.#waitingFor === "stallTimeoutMs" ? "went quiet for" : "gave no answer in";
    const next = `Try again, or raise retry.${this.#waitingFor} in settings.json.`;
    return new RequestFailure("network", `${this.model.provider} ${what} ${limit / 1000} s. ${next}`);
  }
}
