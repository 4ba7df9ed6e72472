// MCP servers, behind one tool. Where no server is configured, nothing of the client is loaded.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Dispose, JsonObject, Pith } from "../../core.ts";
import { configFileCheck } from "../../shared/findings.ts";
import { trustedEnv } from "../../shared/trusted-env.ts";
import type { Gateway } from "./gateway.ts";

declare module "../../core/app/options.ts" {
  interface AppOptions {
    /** More servers, by name and written as in mcp.json. They replace those of the files. */
    mcpServers?: JsonObject;
  }
}

/** Where a user is present, servers start once the first screen is up. A script starts those that it uses. */
const WARM_UP_AFTER_MS = 200;
/** This must also be true of a server that is configured, but broken, turned off or not trusted. */
const NO_SERVERS = "There is no MCP server to use. Add one with `pith mcp add`.";

export default function mcp(pith: Pith): void {
  let open: { gateway: Gateway; unregister: Dispose; warmUp?: Timer } | undefined;

  async function openGateway(trusted: readonly string[]): Promise<Gateway | undefined> {
    const ofProject = trusted.flatMap((folder) => [join(folder, ".mcp.json"), join(folder, ".pith/mcp.json")]);
    const files = [...new Set([join(pith.place.home, "mcp.json"), ...ofProject])];
    const { env, mcpServers } = pith.options;
    if (!mcpServers && !files.some((file) => existsSync(file))) return undefined;
    const [{ readServers }, { Gateway }] = await Promise.all([import("./config.ts"), import("./gateway.ts")]);
    const servers = readServers(files, pith.place.cwd, env, pith.ui.warn, mcpServers);
    return servers.length > 0 ? new Gateway(pith, servers) : undefined;
  }

  async function load(): Promise<void> {
    await close();
    const gateway = await openGateway(pith.trustedFolders);
    if (!gateway) return;
    await gateway.reportSecrets();
    const warmUp = pith.ui.available ? setTimeout(warmUpServers, WARM_UP_AFTER_MS, gateway) : undefined;
    open = { gateway, warmUp, unregister: pith.registerTool(gateway.tool, "early") };
  }

  async function warmUpServers(gateway: Gateway): Promise<void> {
    const failures = await gateway.refresh();
    if (gateway === open?.gateway) for (const failure of failures) pith.ui.warn(failure);
  }

  async function close(): Promise<void> {
    const closing = open;
    open = undefined;
    clearTimeout(closing?.warmUp);
    closing?.unregister();
    await closing?.gateway.close();
  }

  async function command(args: string): Promise<void> {
    const name = /^login +(.+)/.exec(args)?.[1];
    if (!open || !name) return pith.ui.notify(pith.mask(await open?.gateway.describe(args)) ?? NO_SERVERS);
    await (await import("./sign-in.ts")).signIn(open.gateway.server(name), pith.ui, trustedEnv(pith));
  }

  async function requireGateway(trusted: string[]): Promise<Gateway> {
    const gateway = await openGateway(trusted);
    if (!gateway) throw new Error(NO_SERVERS);
    return gateway;
  }

  pith.registerCommand("mcp", {
    description: "Show the MCP servers, one's tools, or sign in: login NAME",
    handler: command,
  });
  pith.registerSubcommand("mcp", {
    usage: "add|remove|list|login|logout",
    description: "manage MCP servers",
    run: async (args) => (await import("./subcommand.ts")).run(pith, args, requireGateway),
  });
  pith.on("load", load, "early");
  pith.on("close", close);
  pith.on("doctor", configFileCheck(pith.place, "mcp.json"));
}
