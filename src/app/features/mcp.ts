// MCP servers, behind one tool. Without an `mcp.json`, nothing of the client is loaded.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Tool } from "../../agent/types.ts";
import type { Gateway } from "../../mcp/gateway.ts";
import { projectConfigFolder } from "../../resources/project.ts";
import type { Core } from "../core.ts";
import type { Feature, SlashCommand } from "../feature.ts";
import { workbenchOf } from "./tools/workbench.ts";

/** Where a user is present, servers start once the first screen is up. A script starts those that it uses. */
const WARM_UP_AFTER_MS = 200;

export function mcp(core: Core) {
  const { cwd, home, env } = core.options;
  const userFile = join(home, "mcp.json");
  let gateway: Gateway | undefined;
  let warmUp: Timer | undefined;

  async function start(): Promise<void> {
    const project = core.trusted && projectConfigFolder(core.options);
    const files = (project ? [userFile, join(project, "mcp.json")] : [userFile]).filter(existsSync);
    if (files.length === 0) return;
    const [{ readServers }, { Gateway }, { Output }] = await Promise.all([
      import("../../mcp/config.ts"),
      import("../../mcp/gateway.ts"),
      import("../../tools/shell/output.ts"),
    ]);
    const { servers, problems } = readServers(files, cwd, env);
    for (const problem of problems) core.ui.notify(problem, "warning");
    if (servers.length === 0) return;
    const { context } = workbenchOf(core);
    gateway = new Gateway(servers, (text) => {
      const output = new Output(context.logFolder);
      output.add(Buffer.from(text));
      return output.finish(context.outputBytes()).text;
    });
    if (core.ui.available) warmUp = setTimeout(connect, WARM_UP_AFTER_MS);
  }

  async function connect(): Promise<void> {
    const connecting = gateway;
    const failures = (await connecting?.refresh()) ?? [];
    if (connecting === gateway) for (const failure of failures) core.ui.notify(failure, "warning");
  }

  async function close(): Promise<void> {
    const closing = gateway;
    gateway = undefined;
    clearTimeout(warmUp);
    await closing?.close();
  }

  const showState: SlashCommand = {
    name: "mcp",
    description: "Show the MCP servers, or the tools of one",
    async run(args): Promise<void> {
      core.ui.notify((await gateway?.describe(args.trim())) ?? `No MCP server is configured. Add one to ${userFile}.`);
    },
  };

  return {
    slashCommands: (): SlashCommand[] => [showState],
    tools: (): Tool[] => (gateway ? [gateway.tool] : []),
    start,
    reload: (): Promise<void> => close().then(start),
    close,
  } satisfies Feature;
}
