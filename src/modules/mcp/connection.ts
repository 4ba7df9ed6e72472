// JSON-RPC with one server, over any transport. Requests time out, report progress and can be cancelled.

import { version } from "../../../package.json";
import { isObject, type JsonObject, orUndefined, parseExactly } from "../../core.ts";

/** From this revision on there is no handshake: each request says who asks, and in which revision. */
const STATELESS_VERSION = "2026-07-28";
const HANDSHAKE_VERSIONS = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const PROBE_MS = 3000;
const CLIENT_INFO = { name: "pith", version };
const METHOD_NOT_FOUND = -32601;
const NOTIFICATION_TIMEOUT_MS = 10_000;
const IDENTITY = {
  "io.modelcontextprotocol/protocolVersion": STATELESS_VERSION,
  "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
  "io.modelcontextprotocol/clientCapabilities": {},
};

export interface Message {
  jsonrpc?: string;
  id?: number | string;
  method?: string;
  params?: JsonObject;
  result?: JsonObject;
  error?: { code: number; message: string; data?: unknown };
}

/** A transport passes what it reads to the connection's `receive`, and the server's end to `fail`. */
export interface Transport {
  /** Whether aborting a `send` tells a stateless server to stop. */
  readonly cancelsByAbort: boolean;
  send(message: Message, signal: AbortSignal, headers?: Record<string, string>): Promise<void>;
  close(): Promise<void>;
}

export interface RequestOptions {
  timeoutMs?: number;
  signal?: AbortSignal;
  headers?: Record<string, string>;
  onProgress?(progress: JsonObject): void;
}

/** The server answered, with an error. */
export class RpcError extends Error {
  readonly isUnknownMethod: boolean;

  constructor({ message, code, data }: NonNullable<Message["error"]>) {
    super(`${message} (error ${code})${data ? `: ${JSON.stringify(data)}` : ""}`);
    this.isUnknownMethod = code === METHOD_NOT_FOUND;
  }
}

export class TimeoutError extends Error {}

/** The server has forgotten the session and did not look at the request, so the request is safe to send again. */
export class SessionExpired extends Error {}

type Pending = PromiseWithResolvers<JsonObject> & { progress(params: JsonObject): void };

export class Connection {
  /** Undefined during a handshake. */
  version: string | undefined = STATELESS_VERSION;
  /** Why the connection can no longer be used. */
  failure: Error | undefined;
  /** The server's own advice on using its tools. */
  instructions: unknown;
  readonly #transport: Transport;
  readonly #pending = new Map<unknown, Pending>();
  #nextId = 1;

  constructor(
    open: (connection: Connection) => Transport,
    readonly timeoutMs: number,
  ) {
    this.#transport = open(this);
  }

  get isStateless(): boolean {
    return this.version === STATELESS_VERSION;
  }

  /** Whether the server speaks the stateless revision. */
  async discover(): Promise<boolean> {
    this.version = STATELESS_VERSION;
    const timeoutMs = Math.min(PROBE_MS, this.timeoutMs);
    const { supportedVersions, instructions } = await this.request("server/discover", {}, { timeoutMs });
    this.instructions = instructions;
    return Array.isArray(supportedVersions) && supportedVersions.includes(STATELESS_VERSION);
  }

  async handshake(): Promise<void> {
    this.version = undefined;
    const params = { protocolVersion: HANDSHAKE_VERSIONS[0], capabilities: {}, clientInfo: CLIENT_INFO };
    const { protocolVersion, instructions } = await this.request("initialize", params);
    this.version = HANDSHAKE_VERSIONS.find((known) => known === protocolVersion);
    if (!this.version) throw new Error(`it speaks MCP ${protocolVersion}, which pith does not`);
    this.instructions = instructions;
    await this.#sendQuietly({ method: "notifications/initialized" });
  }

  /** Progress starts the timeout again. */
  async request(method: string, params: JsonObject, options: RequestOptions = {}): Promise<JsonObject> {
    const { timeoutMs = this.timeoutMs, signal, headers, onProgress } = options;
    signal?.throwIfAborted();
    if (this.failure) throw this.failure;
    const id = this.#nextId++;
    const answer = Promise.withResolvers<JsonObject>();
    const exchange = new AbortController();
    const giveUp = (reason: Error): void => {
      answer.reject(reason);
      this.#cancel(method, id, reason.message);
    };
    const tooLate = `no answer in ${timeoutMs / 1000} s. Its "timeout" in mcp.json allows more`;
    const timer = setTimeout(() => giveUp(new TimeoutError(tooLate)), timeoutMs);
    const interrupt = (): void => giveUp(new Error("interrupted by the user; the effect is unknown"));
    const progress = (update: JsonObject): void => {
      timer.refresh();
      onProgress?.(update);
    };
    signal?.addEventListener("abort", interrupt);
    this.#pending.set(id, { ...answer, progress });
    const _meta = { ...(this.isStateless && IDENTITY), ...(onProgress && { progressToken: id }) };
    const message = { jsonrpc: "2.0", id, method, params: { ...params, _meta } };
    this.#transport.send(message, exchange.signal, headers).catch(answer.reject);
    return answer.promise.finally(() => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", interrupt);
      this.#pending.delete(id);
      exchange.abort();
    });
  }

  /** Takes the JSON of a message, or of a batch. Long integers keep their digits, and other text is ignored. */
  receive(json: string): void {
    for (const message of [orUndefined(() => parseExactly(json))].flat()) if (isObject(message)) this.#take(message);
  }

  #take({ id, method, params, result, error }: Message): void {
    if (method === "notifications/progress") this.#pending.get(params?.progressToken)?.progress(params ?? {});
    else if (method) this.#answer(id, method);
    else if (error) this.#pending.get(id)?.reject(new RpcError(error));
    else this.#pending.get(id)?.resolve(result ?? {});
  }

  fail(reason: Error): void {
    this.failure ??= reason;
    for (const { reject } of this.#pending.values()) reject(this.failure);
  }

  close(): Promise<void> {
    this.fail(new Error("the connection was closed"));
    return this.#transport.close();
  }

  #cancel(method: string, requestId: number, reason: string): void {
    if (method === "initialize" || method === "server/discover") return;
    if (this.isStateless && this.#transport.cancelsByAbort) return;
    void this.#sendQuietly({ method: "notifications/cancelled", params: { requestId, reason } });
  }

  /** pith declares no capabilities, so a ping is all that a server may ask. */
  #answer(id: Message["id"], method: string): void {
    if (id === undefined) return;
    const error = { code: METHOD_NOT_FOUND, message: "Method not found" };
    void this.#sendQuietly(method === "ping" ? { id, result: {} } : { id, error });
  }

  /** For a message that expects no answer, so nobody needs to hear that it failed. */
  #sendQuietly(message: Message): Promise<void> {
    const signal = AbortSignal.timeout(NOTIFICATION_TIMEOUT_MS);
    return this.#transport.send({ jsonrpc: "2.0", ...message }, signal).catch(() => {});
  }
}
