// The one tool through which the model finds and calls the tools of every server.
// Its definition depends on `mcp.json` alone, so what servers offer never changes the start of a request.

import { type Static, Type } from "@sinclair/typebox";
import { type JsonObject, messageOf, type Tool, type ToolResult, textResult, within } from "../../core.ts";
import { inBrief, searchText, toolsOf } from "./catalog.ts";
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

export class Gateway {
  readonly tool: Tool<typeof parameters>;
  readonly #servers: Server[];
  readonly #waitMs: number;

  /** `cap` cuts a result down to what a model can take. */
  constructor(configs: ServerConfig[], cap: (result: ToolResult) => Promise<ToolResult>, waitMs = SEARCH_WAIT_MS) {
    this.#waitMs = waitMs;
    this.#servers = configs.map((config) => new Server(config));
    const names = configs.map(({ name, description }) => (description ? `${name} (${description})` : name));
    this.tool = {
      name: "mcp",
      description: `Find and call tools of these MCP servers: ${names.join(", ")}. Search first; no arguments lists all.`,
      parameters,
      effects: ({ tool = "" }) => ({ subject: tool }),
      execute: (_id, args, signal, onUpdate) => this.#execute(args, signal, onUpdate).then(cap),
    };
  }

  /** Lists the servers' tools afresh. Returns a sentence for each server that failed. */
  async refresh(servers = this.#servers, signal?: AbortSignal): Promise<string[]> {
    const listings = servers.map((server) => server.listTools(signal).catch((error) => describeFailure(server, error)));
    return (await Promise.all(listings)).filter((failure) => failure !== undefined);
  }

  /** Every server's state or, given a name, that server's tools too. */
  async describe(name: string): Promise<string> {
    const servers = this.#servers.filter(({ config }) => !name || config.name === name);
    if (servers.length === 0) throw new Error(`No MCP server is named "${name}". /mcp lists them.`);
    await within(STATE_WAIT_MS, this.refresh(servers));
    const lines = servers.flatMap((server) => [
      `${server.config.name}: ${server.state}`,
      ...server.rejected.map((tool) => `  ${tool.name} is left out: its x-mcp-header annotations are invalid`),
      ...(name ? toolsOf([server]).map((tool) => `  ${inBrief(tool)}`) : []),
    ]);
    return lines.join("\n");
  }

  async close(): Promise<void> {
    await Promise.all(this.#servers.map((server) => server.close()));
  }

  async #execute(args: Static<typeof parameters>, signal: AbortSignal, onUpdate: (partial: ToolResult) => void) {
    if (!args.tool) {
      await within(this.#waitMs, this.refresh(this.#servers, signal), signal);
      return textResult(searchText(this.#servers, args.search ?? ""));
    }
    const tool = await this.#find(args.tool, signal);
    const onProgress = ({ progress, total, message }: JsonObject): void =>
      onUpdate(textResult(`${progress}${total ? ` of ${total}` : ""} ${message ?? ""}`.trim()));
    try {
      return toToolResult(await tool.server.call(tool, args.arguments ?? {}, { signal, onProgress }));
    } catch (error) {
      return textResult(describeFailure(tool.server, error), true);
    }
  }

  /** A bare tool name is enough when only one server has that tool. */
  async #find(wanted: string, signal: AbortSignal): Promise<RemoteTool> {
    const named = this.#servers.filter(({ config }) => wanted.startsWith(`${config.name}/`));
    const servers = named.length > 0 ? named : this.#servers;
    const matches = (): RemoteTool[] => toolsOf(servers).filter(({ id, name }) => id === wanted || name === wanted);
    const stale = matches().length === 0 ? servers : servers.filter(({ tools }) => !tools);
    const waitMs = named.length > 0 ? Infinity : this.#waitMs;
    const failures = (await within(waitMs, this.refresh(stale, signal))) ?? [];
    const [tool, ...others] = matches();
    if (tool && others.length === 0) return tool;
    if (tool) throw new Error(`Name one of: ${[tool, ...others].map(({ id }) => id).join(", ")}.`);
    if (failures.length === servers.length) throw new Error(failures.join("\n"));
    throw new Error([`There is no tool "${wanted}". Search to find its name.`, ...failures].join("\n"));
  }
}

function describeFailure({ config }: Server, error: unknown): string {
  return `MCP server "${config.name}": ${messageOf(error)}`;
}
