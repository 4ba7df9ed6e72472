// The one tool through which the model finds and calls the tools of every server.
// Its definition depends on `mcp.json` alone, so what servers offer never changes the start of a request.

import { type Static, Type } from "@sinclair/typebox";
import type { JsonObject, Pith, Tool, ToolResult } from "../../core.ts";
import { isObject, messageOf, textResult, toolCallsOf, within } from "../../core.ts";
import { capResult } from "../../shared/cap-result.ts";
import { AuthFile } from "../../shared/oauth/auth-file.ts";
import type {} from "../../shared/secrets.ts";
import { oneLine } from "../../shared/text.ts";
import { argumentsFor, parseKeepingDigits, unquotedIntegers } from "./arguments.ts";
import { inBrief, searchResult, toolsOf } from "./catalog.ts";
import type { ServerConfig } from "./config.ts";
import { toToolResult } from "./results.ts";
import { type RemoteTool, Server } from "./server.ts";

/** How long a search for a tool, and /mcp, wait for a slow server before they go on without it. */
const SEARCH_WAIT_MS = 15_000;
const STATE_WAIT_MS = 2000;

const parameters = Type.Object({
  search: Type.Optional(Type.String({ description: "Keywords, or a tool's name. Gives the matches' input schemas" })),
  tool: Type.Optional(Type.String({ description: "The server/name to call" })),
  arguments: Type.Optional(Type.Object({}, { additionalProperties: true, description: "As the tool's schema says" })),
});

type OnUpdate = (partial: ToolResult) => void;

export class Gateway {
  readonly tool: Tool<typeof parameters>;
  readonly #servers: Server[];
  /** Those that have still not answered an earlier search. No later one waits for them again. */
  readonly #late = new Set<Server>();
  readonly #authFile: AuthFile;

  constructor(
    private readonly pith: Pith,
    configs: ServerConfig[],
    private readonly waitMs = SEARCH_WAIT_MS,
  ) {
    this.#authFile = new AuthFile(pith.place.home);
    this.#servers = configs.map((config) => new Server(config, this.#authFile));
    const names = configs.map(({ name, description }) => (description ? `${name} (${description})` : name));
    this.tool = {
      name: "mcp",
      description: `Find and call tools of these MCP servers: ${names.join(", ")}. Search first; no arguments lists all.`,
      parameters,
      // A server may depend on the order of calls, as when one creates what the next fills.
      executionMode: "sequential",
      prepareArguments: (args) => this.#prepare(args),
      effects: ({ tool, search, arguments: args }) => ({
        subject: tool || "search",
        detail: tool ? inOneLine(args) : search,
      }),
      execute: async (callId, args, signal, onUpdate) => {
        const { tool, arguments: given = {} } = args;
        const work = tool ? this.#call(callId, tool, given, signal, onUpdate) : this.#search(args, signal);
        return capResult(pith, await work.finally(() => this.reportSecrets()));
      },
    };
  }

  /** Tells the mask what the servers are given, which a server may well repeat. Any call may have renewed a token. */
  async reportSecrets(): Promise<void> {
    for (const server of this.#servers) await this.pith.fire("secrets_found", { values: server.givenValues() });
  }

  server(name: string): Server {
    const server = this.#servers.find(({ config }) => config.name === name);
    const names = this.#servers.map(({ config }) => config.name);
    if (!server) throw new Error(`No MCP server is named "${name}". Choose from: ${names.join(", ")}.`);
    return server;
  }

  /** Lists the servers' tools afresh. Returns a sentence for each server that failed. */
  async refresh(servers = this.#servers, signal?: AbortSignal): Promise<string[]> {
    const listings = servers.map((server) => server.listTools(signal).catch((error) => describeFailure(server, error)));
    return (await Promise.all(listings)).filter((failure) => failure !== undefined);
  }

  /** Every server's state or, given a name, that server's tools too. */
  async describe(name: string, waitMs = STATE_WAIT_MS): Promise<string> {
    const servers = name ? [this.server(name)] : this.#servers;
    await within(waitMs, this.refresh(servers));
    await this.reportSecrets();
    const lines = servers.flatMap((server) => [
      `${server.config.name}: ${server.state}`,
      ...server.rejected.map((tool) => `  ${tool.name} is left out: its x-mcp-header annotations are invalid`),
      ...(name ? toolsOf([server]).map((tool) => `  ${inBrief(tool)}`) : []),
    ]);
    return lines.join("\n");
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
    await this.#authFile.idle();
  }

  /** A bare tool name gets its server's name here, before the call is judged, because rules are written with both. */
  #prepare(args: JsonObject): JsonObject {
    const { tool, arguments: given } = args;
    const ids = this.#fullNamesOf(tool);
    if (ids.length === 0 && this.#servers.length === 1) ids.push(`${this.#servers[0]?.config.name}/${tool}`);
    const isBare = typeof tool === "string" && tool !== "" && this.#serversOf(tool).length === 0;
    return {
      ...args,
      ...(isBare && ids.length === 1 && { tool: ids[0] }),
      ...(typeof given === "string" && { arguments: parseKeepingDigits(given) }),
    };
  }

  async #search({ search = "", arguments: args = {} }: Static<typeof parameters>, signal: AbortSignal) {
    if (Object.keys(args).length > 0) throw new Error('Name the "tool" that gets these arguments.');
    const waitingFor = new Set(this.#servers).difference(this.#late);
    const listings = [...waitingFor].map(async (server) => {
      await this.refresh([server], signal);
      waitingFor.delete(server);
      this.#late.delete(server);
    });
    await within(this.waitMs, Promise.all(listings), signal);
    for (const server of waitingFor) this.#late.add(server);
    return searchResult(this.#servers, search);
  }

  async #call(callId: string, name: string, args: JsonObject, signal: AbortSignal, onUpdate: OnUpdate) {
    const tool = await this.#find(name, signal);
    const reply = this.pith.agent.state.messages.findLast((message) => message.role === "assistant");
    const unquoted = unquotedIntegers(reply && toolCallsOf(reply).find(({ id }) => id === callId));
    const onProgress = ({ progress, total, message }: JsonObject): void =>
      onUpdate(textResult(`${progress}${total ? ` of ${total}` : ""} ${message ?? ""}`.trim()));
    try {
      const checked = argumentsFor(tool, args, unquoted);
      return toToolResult(await tool.server.call(tool, checked, { signal, onProgress }));
    } catch (error) {
      const failure = describeFailure(tool.server, error);
      return textResult(failure, true, { shown: failure.replace(/ The schema is \{.*/s, "") });
    }
  }

  #fullNamesOf(bareName: unknown): string[] {
    return toolsOf(this.#servers).flatMap(({ id, name }) => (name === bareName ? id : []));
  }

  #serversOf(id: string): Server[] {
    return this.#servers.filter(({ config }) => id.startsWith(`${config.name}/`));
  }

  /** Only a tool's full name finds it, since that is what the call was judged by. */
  async #find(wanted: string, signal: AbortSignal): Promise<RemoteTool> {
    const named = this.#serversOf(wanted);
    const listed = (): RemoteTool | undefined => toolsOf(named).find(({ id }) => id === wanted);
    const [servers, waitMs] = named.length > 0 ? [named, Infinity] : [this.#servers, this.waitMs];
    const failures = listed() ? [] : ((await within(waitMs, this.refresh(servers, signal))) ?? []);
    const tool = listed();
    if (tool) return tool;
    const fullNames = this.#fullNamesOf(wanted);
    if (fullNames.length > 0) throw new Error(`Name one of: ${fullNames.join(", ")}.`);
    if (failures.length === servers.length) throw new Error(failures.join("\n"));
    throw new Error([`There is no tool "${wanted}". Search to find its name.`, ...failures].join("\n"));
  }
}

/** Such as `owner: ada, number: 7`. */
function inOneLine(args: unknown): string {
  const fields = Object.entries(isObject(args) ? args : {});
  return oneLine(fields.map(([name, value]) => `${name}: ${Bun.YAML.stringify(value)}`).join(", "));
}

function describeFailure({ config }: Server, error: unknown): string {
  return `MCP server "${config.name}": ${messageOf(error)}`;
}
