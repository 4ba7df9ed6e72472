// One configured server. It connects when it is first needed, and again whenever it is needed after it has died.

import { type Env, isObject, type JsonObject, messageOf, orUndefined, within } from "../../core.ts";
import type { AuthFile } from "../../shared/oauth/auth-file.ts";
import { plural } from "../../shared/text.ts";
import type { ServerConfig } from "./config.ts";
import { Connection, type RequestOptions, RpcError, SessionExpired, TimeoutError } from "./connection.ts";
import { hasValidAnnotations, parameterHeaders } from "./headers.ts";
import { HttpTransport } from "./http.ts";
import { stdioTransport } from "./stdio.ts";
import { AccessRefused, ServerTokens } from "./tokens.ts";

export interface RemoteTool {
  /** `server/name`. */
  id: string;
  name: string;
  description?: unknown;
  inputSchema?: unknown;
  server: Server;
}

const MAX_PAGES = 1000;
const MAX_ROUNDS = 20;

export class Server {
  /** As last listed. */
  tools: RemoteTool[] | undefined;
  /** Tools that are not offered, because their header annotations are invalid. */
  rejected: RemoteTool[] = [];
  /** Only an HTTP server has them, and not one that gets an Authorization from mcp.json. */
  readonly tokens: ServerTokens | undefined;
  /** The latest, which may still be in its handshake or have failed. */
  connection: Connection | undefined;
  #connecting: Promise<Connection> | undefined;
  #problem: string | undefined;
  #closed = false;

  constructor(
    readonly config: ServerConfig,
    authFile?: AuthFile,
  ) {
    const { name, target } = config;
    const signsIn = "url" in target && !Object.keys(target.headers).some((key) => /^authorization$/i.test(key));
    this.tokens = signsIn && authFile ? new ServerTokens(authFile, name, target.url) : undefined;
  }

  get state(): string {
    if (this.#connecting) return "connecting";
    const problem = this.#problem ?? this.connection?.failure?.message;
    if (problem) return `failed: ${problem}`;
    if (!this.connection) return "not started";
    return `connected${this.tools ? `, ${plural(this.tools.length, "tool")}` : ""} (MCP ${this.connection.version})`;
  }

  /** All that the server or its sign-in is given, among which the mask looks for secrets. */
  givenValues(): Env {
    const { target } = this.config;
    if (!("url" in target)) return { ...target.env, commandLine: target.command.join(" ") };
    const { access: accessToken, refresh: refreshToken, client } = orUndefined(() => this.tokens?.stored()) ?? {};
    const clientSecret = target.oauth.clientSecret ?? client?.clientSecret;
    return { ...target.headers, url: target.url, accessToken, refreshToken, clientSecret };
  }

  /** Asks the server each time, so pith need not listen for notifications of a change. */
  async listTools(signal?: AbortSignal): Promise<undefined> {
    let listed: Omit<RemoteTool, "id" | "server">[] = [];
    let cursor: unknown;
    for (let pages = 0; pages === 0 || cursor; pages++) {
      if (pages === MAX_PAGES) throw new Error("its list of tools never ends");
      const page = await this.#request("tools/list", { cursor }, { signal }).catch(noToolsAtAll);
      if (Array.isArray(page.tools)) listed = listed.concat(page.tools.filter((one) => typeof one?.name === "string"));
      cursor = page.nextCursor;
    }
    const tools = listed.map((tool) => ({ ...tool, id: `${this.config.name}/${tool.name}`, server: this }));
    const sendsHeaders = "url" in this.config.target && this.connection?.isStateless;
    this.rejected = sendsHeaders ? tools.filter((tool) => !hasValidAnnotations(tool.inputSchema)) : [];
    this.tools = tools.filter((tool) => !this.rejected.includes(tool));
  }

  async call(tool: RemoteTool, args: JsonObject, options: RequestOptions): Promise<JsonObject> {
    const headers = parameterHeaders(tool.inputSchema, args);
    let requestState: unknown;
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const params = { name: tool.name, arguments: args, requestState };
      const result = await this.#request("tools/call", params, { ...options, headers });
      if (result.resultType !== "input_required") return result;
      if (isObject(result.inputRequests) && Object.keys(result.inputRequests).length > 0) break;
      requestState = result.requestState;
    }
    throw new Error("the tool asks for more input, which pith cannot give");
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.connection?.close();
  }

  /** A request that may have reached the server is never sent twice. */
  async #request(method: string, params: JsonObject, options: RequestOptions): Promise<JsonObject> {
    for (let attempt = 1; ; attempt++) {
      const connection = await within(Infinity, this.#connect(), options.signal);
      if (!connection) throw new Error("interrupted by the user");
      try {
        const result = await connection.request(method, params, options);
        this.#problem = undefined;
        return result;
      } catch (error) {
        if (options.signal?.aborted) throw error;
        // The next call lists the tools first. A server that cannot do even that in time is hung, and is replaced.
        this.tools = undefined;
        if (error instanceof TimeoutError && method === "tools/list") await connection.close();
        if (!(error instanceof RpcError)) this.#problem = messageOf(error);
        if (!(error instanceof SessionExpired) || attempt > 1) throw error;
        connection.failure = error;
      }
    }
  }

  async #connect(): Promise<Connection> {
    if (!this.#connecting && this.connection && !this.connection.failure) return this.connection;
    this.#connecting ??= this.#negotiate()
      .catch(async (error) => {
        this.#problem = messageOf(error);
        await this.connection?.close();
        throw error;
      })
      .finally(() => {
        this.#connecting = undefined;
      });
    return this.#connecting;
  }

  /** Tries the stateless revision first. An older server answers that with an error, with silence or by exiting. */
  async #negotiate(): Promise<Connection> {
    const connection = this.#open();
    const probe = await connection.discover().catch((error: Error) => error);
    if (probe === true) return connection;
    if (probe instanceof AccessRefused) throw probe;
    try {
      await connection.handshake();
      return connection;
    } catch (error) {
      // The silence may have been a stateless server that was still starting.
      const wasSlow = probe instanceof TimeoutError && error instanceof RpcError;
      if (wasSlow && (await connection.discover().catch(() => false))) return connection;
      if (!connection.failure) throw error;
    }
    // The probe has ended the server, at once or only when a slow one came to read it. A new one gets no probe.
    const second = this.#open();
    await second.handshake();
    return second;
  }

  #open(): Connection {
    if (this.#closed) throw new Error("the connection was closed");
    const { target, timeoutMs } = this.config;
    const open = (owner: Connection) =>
      "url" in target ? new HttpTransport(target, owner, this.tokens) : stdioTransport(target, owner);
    this.connection = new Connection(open, timeoutMs);
    return this.connection;
  }
}

/** A server that offers only prompts or resources does not know the method. */
function noToolsAtAll(error: unknown): JsonObject {
  if (error instanceof RpcError && error.isUnknownMethod) return {};
  throw error;
}
