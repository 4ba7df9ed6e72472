// Streamable HTTP: each message is a POST, and its answer is JSON or a stream of events.
// Sessions and resumed streams belong to the revisions with a handshake.

import { setTimeout as sleep } from "node:timers/promises";
import { RedirectRefused, send } from "../../core/io/fetch.ts";
import { readEvents } from "../../core/io/sse.ts";
import { isObject, messageOf, parseJson } from "../../core/io/values.ts";
import type { Endpoint } from "./config.ts";
import {
  type Message,
  type Receiver,
  RpcError,
  type Sending,
  SessionExpired,
  STATELESS_VERSION,
  type Transport,
} from "./connection.ts";
import { headerValue } from "./headers.ts";

const DEFAULT_RETRY_MS = 1000;
const GOODBYE_MS = 300;

export class HttpTransport implements Transport {
  readonly cancelsByAbort = true;
  #session: Record<string, string> = {};
  #version: string | undefined;
  readonly #endpoint: Endpoint;
  readonly #receiver: Receiver;

  constructor(endpoint: Endpoint, receiver: Receiver) {
    this.#endpoint = endpoint;
    this.#receiver = receiver;
  }

  async send(message: Message, { version, signal, headers }: Sending): Promise<void> {
    this.#version = version;
    const routing = version === STATELESS_VERSION ? { ...routingHeaders(message), ...headers } : {};
    const body = JSON.stringify(message);
    const response = await this.#fetch(
      { method: "POST", body, signal },
      { "content-type": "application/json", ...routing },
    );
    const session = response.headers.get("mcp-session-id");
    if (session && message.method === "initialize") this.#session = { "mcp-session-id": session };
    if (!response.ok) throw await this.#refusal(response);
    if (!message.method || message.id === undefined) return response.body?.cancel();

    if (isEventStream(response)) await this.#follow(response, signal);
    else this.#receiver.receive(parseJson(await response.text()));
    // A request that got its answer has settled by now, and ignores this.
    throw new Error("the server's reply held no answer");
  }

  async close(): Promise<void> {
    if (!this.#session["mcp-session-id"]) return;
    await this.#fetch({ method: "DELETE", signal: AbortSignal.timeout(GOODBYE_MS) }).catch(() => {});
  }

  /** Reads until the answer aborts `signal`. A stream that ends early goes on from its last event, if it named one. */
  async #follow(first: Response, signal: AbortSignal | undefined): Promise<void> {
    let lastId: string | undefined;
    let retryMs = DEFAULT_RETRY_MS;
    for (let response = first; response.ok && response.body; ) {
      try {
        for await (const events of readEvents(response.body)) {
          for (const { data, id, retry } of events) {
            lastId = id ?? lastId;
            retryMs = Number(retry) || retryMs;
            this.#receiver.receive(parseJson(data));
          }
        }
      } catch (error) {
        if (!lastId) throw error;
      }
      if (!lastId || this.#version === STATELESS_VERSION) return;
      await sleep(retryMs, undefined, { signal });
      response = await this.#fetch({ signal }, { "last-event-id": lastId });
    }
  }

  async #refusal(response: Response): Promise<Error> {
    const { status } = response;
    const text = await response.text();
    const body = parseJson(text);
    const error = isObject(body) && isObject(body.error) ? (body as Message).error : undefined;
    if (status === 401 || status === 403) {
      return new Error(`the server refused access (HTTP ${status}). Give it a token under "headers" in mcp.json`);
    }
    // The specification says 404. Many servers say 400.
    const forgotten = status === 404 || (status === 400 && /session/i.test(text));
    if (forgotten && this.#session["mcp-session-id"]) return new SessionExpired("the server ended the session");
    return error ? new RpcError(error) : new Error(`HTTP ${status} ${text.slice(0, 200)}`.trim());
  }

  async #fetch(init: RequestInit, extra: Record<string, string> = {}): Promise<Response> {
    const headers = new Headers(this.#endpoint.headers);
    const own = { accept: "application/json, text/event-stream", ...this.#session, ...extra };
    for (const [name, value] of Object.entries(own)) headers.set(name, value);
    if (this.#version) headers.set("mcp-protocol-version", this.#version);
    return send(this.#endpoint.url, { ...init, headers }).catch((error) => {
      if (error instanceof RedirectRefused) throw new Error(`${error.message} If you trust it, use its URL`);
      throw new Error(`cannot reach ${new URL(this.#endpoint.url).origin}: ${messageOf(error)}`);
    });
  }
}

function routingHeaders({ method = "", params }: Message): Record<string, string> {
  return { "mcp-method": method, ...(params?.name !== undefined && { "mcp-name": headerValue(params.name) }) };
}

function isEventStream(response: Response): boolean {
  return response.headers.get("content-type")?.toLowerCase().startsWith("text/event-stream") ?? false;
}
