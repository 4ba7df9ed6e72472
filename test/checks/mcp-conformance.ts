// Runs the compiled binary against the official MCP packages, which are not dependencies of pith. Needs Node 22.
//
//   npm install --prefix FOLDER @modelcontextprotocol/conformance @modelcontextprotocol/server
//   bun test/checks/mcp-conformance.ts FOLDER
//
// The suite's other client scenarios are about OAuth and elicitation, which pith does not offer.
// It has none for the stateless revision, so that is tried against a server built with the official SDK.

import { join, resolve } from "node:path";
import { call } from "../support/chat-server.ts";
import { binary, workspace } from "../support/pith.ts";
import { afterTest, cleanUp, scratch } from "../support/scratch.ts";

const SCENARIOS = {
  initialize: {},
  tools_call: { tool: "add_numbers", arguments: { a: 2, b: 3 } },
  "sse-retry": { tool: "test_reconnection" },
};

/** Has a scripted model make one call. Returns what the model was given back. */
async function callThroughPith(entry, args) {
  const space = workspace({
    script: [call("mcp", args), "Done"],
    config: { "mcp.json": { mcpServers: { s: entry } } },
  });
  await space.run(["-p", "go"]);
  return space.requests.at(-1).messages.at(-1).content;
}

async function sdkFactory(folder) {
  const sdk = await import(Bun.resolveSync("@modelcontextprotocol/server", folder));
  const region = { type: "string", "x-mcp-header": "Region" };
  const inputSchema = sdk.fromJsonSchema({ type: "object", properties: { region } });
  const factory = ({ era }) => {
    const server = new sdk.McpServer({ name: "check", version: "1" });
    server.registerTool("where", { inputSchema }, (args) => ({
      content: [{ type: "text", text: `${era} ${args.region}` }],
    }));
    return server;
  };
  return { sdk, factory };
}

async function checkAll(folder) {
  const outcomes = {};
  const suite = join(folder, "node_modules/@modelcontextprotocol/conformance/dist/index.js");
  binary();
  for (const scenario of Object.keys(SCENARIOS)) {
    const command = `${process.execPath} ${import.meta.path} --client ${scenario}`;
    const options = { cwd: scratch(), env: { PATH: process.env.PATH }, stdio: ["ignore", "inherit", "inherit"] };
    const run = Bun.spawn(["node", suite, "client", "--command", command, "--scenario", scenario], options);
    outcomes[scenario] = (await run.exited) === 0;
  }

  const { sdk, factory } = await sdkFactory(folder);
  const handler = sdk.createMcpHandler(factory, { legacy: "reject" });
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => handler.fetch(request) });
  afterTest(() => server.stop(true));
  const entries = {
    http: { url: server.url.href },
    stdio: { command: process.execPath, args: [import.meta.path, "--serve", folder] },
  };
  for (const [transport, entry] of Object.entries(entries)) {
    const answer = await callThroughPith(entry, { tool: "where", arguments: { region: " 世界" } });
    outcomes[`stateless over ${transport}`] = answer === "modern  世界" || answer;
  }
  console.table(outcomes);
  return Object.values(outcomes).every((outcome) => outcome === true);
}

const [first, second, url] = process.argv.slice(2);
if (first === "--serve") {
  const { serveStdio } = await import(Bun.resolveSync("@modelcontextprotocol/server/stdio", second));
  serveStdio((await sdkFactory(second)).factory, { legacy: "reject" });
} else if (first === "--client") {
  console.log(await callThroughPith({ url }, SCENARIOS[second]).finally(cleanUp));
} else if (first) {
  process.exit((await checkAll(resolve(first)).finally(cleanUp)) ? 0 : 1);
} else {
  console.error("Usage: bun test/checks/mcp-conformance.ts FOLDER");
  process.exit(2);
}
