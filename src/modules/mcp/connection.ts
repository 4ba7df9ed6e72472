// JSON-RPC with one server, over any transport: requests that time out, report progress and can be cancelled.

import { isObject, type JsonObject } from "../../core/io/values.ts";

/** From this revision on there is no handshake: each request says who asks, and in which revision. */
export const STATELESS_VERSION = "2026-07-28";

export interface Message {
  id?: number | string;
  method?: string;
  params?: JsonObject;
  result?: JsonObject;
  error?: { code: number; message: string; data?: unknown };
}

export interface Sending {
  version: string | undefined;
  signal?: AbortSignal;
  headers?: Record<string, string>;
}

export interface Transport {
  /** Whether aborting a `send` tells a stateless server to stop. */
  readonly cancelsByAbort: boolean;
  send(message: Message, sending: Sending): Promise<void>;
  close(): Promise<void>;
}

/** What a transport reports to. */
export interface Receiver {
  receive(message: unknown): void;
  lost(reason: Error): void;
}

export interface RequestOptions {
  timeoutMs: number;
  signal?: AbortSignal;
  headers?: Record<string, string>;
  onProgress?(progress: JsonObject): void;
}

/** The server answered, with an error. */
export class RpcError extends Error {
  constructor(readonly error: NonNullable<Message["error"]>) {
    super(`${error.message} (error ${error.code})`);
  }
}

export class TimeoutError extends Error {}

/** The server has forgotten the session and did not look at the request, so it is safe to send again. */
export class SessionExpired extends Error {}

interface Pending {
  resolve(result: JsonObject): void;
  reject(reason: unknown): void;
  progress(params: JsonObject): void;
}

export class Connection implements Receiver {
  /** Undefined during a handshake. */
  version: string | undefined = STATELESS_VERSION;
  /** Why it can no longer be used. */
  failure: Error | undefined;
  readonly #transport: Transport;
  readonly #pending = new Map<unknown, Pending>();
  #nextId = 1;

  constructor(
    open: (receiver: Receiver) => Transport,
    readonly clientInfo: { name: string; version: string },
  ) {
    this.#transport = open(this);
  }

  /** Progress starts the timeout again. */
  async request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    const { timeoutMs, signal, headers, onProgress } = options;
    signal?.throwIfAborted();
    if (this.failure) throw this.failure;
    const id = this.#nextId++;
    const { promise, resolve, reject } = Promise.withResolvers<JsonObject>();
    const exchange = new AbortController();
    const giveUp = (reason: Error): void => {
      reject(reason);
      this.#cancel(method, id, reason.message);
    };
    const late = `no answer in ${timeoutMs / 1000} s. Its "timeout" in mcp.json allows more`;
    const timer = setTimeout(() => giveUp(new TimeoutError(late)), timeoutMs);
    const interrupt = (): void => giveUp(new Error("interrupted by the user; the effect is unknown"));
    const progress = (update: JsonObject): void => {
      timer.refresh();
      onProgress?.(update);
    };
    signal?.addEventListener("abort", interrupt);
    this.#pending.set(id, { resolve, reject, progress });
    const _meta = { ...this.#identity(), ...(onProgress && { progressToken: id }) };
    this.#send({ id, method, params: { ...params, _meta } }, { signal: exchange.signal, headers }).catch(reject);
    return promise.finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", interrupt);
      this.#pending.delete(id);
      exchange.abort();
    });
  }

  notify(method: string, params?: JsonObject): Promise<void> {
    return this.#send({ method, params }).catch(() => {});
  }

  receive(message: unknown): void {
    if (Array.isArray(message)) for (const one of message) this.receive(one);
    if (!isObject(message)) return;
    const { id, method, params, result, error } = message as Message;
    if (method === "notifications/progress") this.#pending.get(params?.progressToken)?.progress(params ?? {});
    else if (method) this.#answer(id, method);
    else if (error) this.#pending.get(id)?.reject(new RpcError(error));
    else this.#pending.get(id)?.resolve(result ?? {});
  }

  lost(reason: Error): void {
    this.failure ??= reason;
    for (const { reject } of this.#pending.values()) reject(this.failure);
  }

  close(): Promise<void> {
    this.lost(new Error("the connection was closed"));
    return this.#transport.close();
  }

  #identity(): JsonObject {
    if (this.version !== STATELESS_VERSION) return {};
    return {
      "io.modelcontextprotocol/protocolVersion": this.version,
      "io.modelcontextprotocol/clientInfo": this.clientInfo,
      "io.modelcontextprotocol/clientCapabilities": {},
    };
  }

  #cancel(method: string, requestId: number, reason: string): void {
    if (method === "initialize" || method === "server/discover") return;
    if (this.version === STATELESS_VERSION && this.#transport.cancelsByAbort) return;
    void this.notify("notifications/cancelled", { requestId, reason });
  }

  /** pith declares no capabilities, so a ping is all that a server may ask. */
  #answer(id: Message["id"], method: string): void {
    if (id === undefined) return;
    const outcome = method === "ping" ? { result: {} } : { error: { code: -32601, message: "Method not found" } };
    this.#send({ id, ...outcome }).catch(() => {});
  }

  #send(message: Message, sending?: Omit<Sending, "version">): Promise<void> {
    const signal = sending?.signal ?? AbortSignal.timeout(10_000);
    const envelope = { jsonrpc: "2.0", ...message };
    return this.#transport.send(envelope, { ...sending, signal, version: this.version });
  }
}
