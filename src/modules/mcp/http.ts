// Streamable HTTP: each message is a POST, and its answer is JSON or a stream of events.
// Sessions and resumed streams belong to the revisions with a handshake.

import { setTimeout as sleep } from "node:timers/promises";
import { isObject, messageOf, parseObject, RedirectRefused, readEvents, send } from "../../core.ts";
import type { Endpoint } from "./config.ts";
import { type Connection, type Message, RpcError, SessionExpired, type Transport } from "./connection.ts";
import { headerValue } from "./headers.ts";
import { AccessRefused, type ServerTokens } from "./tokens.ts";

const DEFAULT_RETRY_MS = 1000;
const CLOSE_TIMEOUT_MS = 300;

export class HttpTransport implements Transport {
  readonly cancelsByAbort = true;
  #sessionId: string | null = null;

  constructor(
    private readonly endpoint: Endpoint,
    private readonly connection: Connection,
    private readonly tokens: ServerTokens | undefined,
  ) {}

  async send(message: Message, signal: AbortSignal, parameterHeaders?: Record<string, string>): Promise<void> {
    const routing = this.connection.isStateless ? { ...routingHeaders(message), ...parameterHeaders } : {};
    const headers = { "content-type": "application/json", ...routing };
    const response = await this.#fetch({ method: "POST", body: JSON.stringify(message), signal }, headers);
    if (message.method === "initialize") this.#sessionId = response.headers.get("mcp-session-id");
    if (!response.ok) throw await this.#refusal(response);
    if (!message.method || message.id === undefined) return response.body?.cancel();

    const isEventStream = /^text\/event-stream/i.test(response.headers.get("content-type") ?? "");
    if (isEventStream) await this.#follow(response, signal);
    else this.connection.receive(await response.text());
    // A request that got its answer has settled by now, and ignores this.
    throw new Error("the server's reply held no answer");
  }

  async close(): Promise<void> {
    if (!this.#sessionId) return;
    await this.#fetch({ method: "DELETE", signal: AbortSignal.timeout(CLOSE_TIMEOUT_MS) }).catch(() => {});
  }

  /** Reads until the answer aborts `signal`. A stream that ends early is resumed from its last event with an id. */
  async #follow(first: Response, signal: AbortSignal): Promise<void> {
    let lastId: string | undefined;
    let retryMs = DEFAULT_RETRY_MS;
    for (let response = first; response.ok && response.body; ) {
      try {
        for await (const events of readEvents(response.body)) {
          for (const { data, id, retry } of events) {
            lastId = id ?? lastId;
            retryMs = Number(retry) || retryMs;
            this.connection.receive(data);
          }
        }
      } catch (error) {
        if (!lastId) throw error;
      }
      if (!lastId || this.connection.isStateless) return;
      await sleep(retryMs, undefined, { signal });
      response = await this.#fetch({ signal }, { "last-event-id": lastId });
    }
  }

  async #refusal(response: Response): Promise<Error> {
    const { status } = response;
    const text = await response.text();
    if (status === 401 || status === 403) {
      const refusal = new AccessRefused(response);
      await this.tokens?.explain(refusal);
      return refusal;
    }
    // The specification says 404. Many servers say 400.
    const isExpired = status === 404 || (status === 400 && /session/i.test(text));
    if (isExpired && this.#sessionId) return new SessionExpired("the server ended the session");
    const { error }: Message = parseObject(text) ?? {};
    return isObject(error) ? new RpcError(error) : new Error(`HTTP ${status} ${text.slice(0, 200)}`.trim());
  }

  async #fetch(init: RequestInit, extra: Record<string, string> = {}): Promise<Response> {
    const headers = new Headers(this.endpoint.headers);
    const own = { accept: "application/json, text/event-stream", ...extra };
    for (const [name, value] of Object.entries(own)) headers.set(name, value);
    if (this.#sessionId) headers.set("mcp-session-id", this.#sessionId);
    if (this.connection.version) headers.set("mcp-protocol-version", this.connection.version);
    const token = await this.tokens?.current();
    const response = await this.#send(init, headers, token);
    // A request that was not authorised did nothing, so it is safe to send again.
    const renewed = response.status === 401 && token && (await this.tokens?.replace(token));
    return renewed ? this.#send(init, headers, renewed) : response;
  }

  #send(init: RequestInit, headers: Headers, token: string | undefined): Promise<Response> {
    if (token) headers.set("authorization", `Bearer ${token}`);
    return send(this.endpoint.url, { ...init, headers }).catch((error) => {
      if (error instanceof RedirectRefused) throw new Error(`${error.message} If you trust it, use its URL`);
      throw new Error(`cannot reach ${new URL(this.endpoint.url).origin}: ${messageOf(error)}`);
    });
  }
}

function routingHeaders({ method = "", params }: Message): Record<string, string> {
  return { "mcp-method": method, ...(params?.name !== undefined && { "mcp-name": headerValue(params.name) }) };
}
