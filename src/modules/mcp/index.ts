// MCP servers, behind one tool. Without an `mcp.json`, nothing of the client is loaded.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Dispose, Pith } from "../../core.ts";
import { capResult } from "../../shared/cap-result.ts";
import { configFileCheck } from "../../shared/findings.ts";
import type { Gateway } from "./gateway.ts";

/** Where a user is present, servers start once the first screen is up. A script starts those that it uses. */
const WARM_UP_AFTER_MS = 200;

export default function mcp(pith: Pith): void {
  let open: { gateway: Gateway; unregister: Dispose; warmUp?: Timer } | undefined;

  async function load(): Promise<void> {
    await close();
    const files = pith.configFolders().map((folder) => join(folder, "mcp.json"));
    if (!files.some((file) => existsSync(file))) return;
    const [{ readServers }, { Gateway }] = await Promise.all([import("./config.ts"), import("./gateway.ts")]);
    const servers = readServers(files, pith.place.cwd, pith.options.env, pith.ui.warn);
    if (servers.length === 0) return;
    const gateway = new Gateway(servers, (result) => capResult(pith, result));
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

  const none = `No MCP server is configured. Add one to ${join(pith.place.home, "mcp.json")}.`;
  pith.registerCommand("mcp", {
    description: "Show the MCP servers, or the tools of one",
    handler: async (name) => pith.ui.notify((await open?.gateway.describe(name)) ?? none),
  });
  pith.on("load", load, "early");
  pith.on("close", close);
  pith.on("doctor", configFileCheck(pith.place, "mcp.json"));
}
