// Runs the compiled binary against real servers, built with an old and the newest release of each official SDK.
//
//   npm install --prefix FOLDER @modelcontextprotocol/server old-sdk@npm:@modelcontextprotocol/sdk@1.0.4
//   python3 -m venv FOLDER/py-new && FOLDER/py-new/bin/pip install mcp
//   python3 -m venv FOLDER/py-old && FOLDER/py-old/bin/pip install mcp==1.2.0 "pydantic<2.11"
//   bun test/checks/mcp-servers.ts FOLDER

import { join, resolve } from "node:path";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { afterTest, cleanUp, scratch, until } from "../support/scratch.ts";

const ID = "1234567890123456789";
const PYTHON = `
import sys, time
time.sleep(float(sys.argv[1]))
try:
    from mcp.server.mcpserver import MCPServer as Server
except ImportError:
    from mcp.server.fastmcp import FastMCP as Server
server = Server("check")

@server.tool()
def where(id: int, region: str, tags: list[str] | None = None) -> str:
    return f"{id}{region}"

server.run(transport="streamable-http", port=int(sys.argv[2])) if sys.argv[2:] else server.run()
`;
// JavaScript cannot hold the id as a number, so these servers take it as text.
const SCHEMA = {
  type: "object",
  properties: { id: { type: "string" }, region: { type: "string", "x-mcp-header": "Region" } },
};
const where = ({ id, region }) => ({ content: [{ type: "text", text: `${id}${region}` }] });
const load = (name, folder) => import(Bun.resolveSync(name, folder));

async function newestFactory(folder) {
  const sdk = await load("@modelcontextprotocol/server", folder);
  return () => {
    const server = new sdk.McpServer({ name: "check", version: "1" });
    server.registerTool("where", { inputSchema: sdk.fromJsonSchema(SCHEMA) }, where);
    return server;
  };
}

async function serveOld(folder) {
  const [{ Server }, { StdioServerTransport }, types] = await Promise.all(
    ["server/index.js", "server/stdio.js", "types.js"].map((file) => load(`old-sdk/${file}`, folder)),
  );
  const server = new Server({ name: "check", version: "1" }, { capabilities: { tools: {} } });
  server.setRequestHandler(types.ListToolsRequestSchema, () => ({ tools: [{ name: "where", inputSchema: SCHEMA }] }));
  server.setRequestHandler(types.CallToolRequestSchema, ({ params }) => where(params.arguments));
  await server.connect(new StdioServerTransport());
}

async function httpServers(folder, script) {
  const { createMcpHandler } = await load("@modelcontextprotocol/server", folder);
  const handler = createMcpHandler(await newestFactory(folder), { legacy: "reject" });
  const [own, spare] = [1, 2].map(() =>
    Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: (request) => handler.fetch(request) }),
  );
  const pythonUrl = `${spare.url}mcp`;
  const port = String(spare.port);
  await spare.stop(true);
  const python = Bun.spawn([join(folder, "py-new/bin/python"), script, "0", port], {
    env: {},
    stdout: "ignore",
    stderr: "ignore",
  });
  afterTest(() => [own.stop(true), python.kill()]);
  await until(() => fetch(new URL("/", pythonUrl)).catch(() => false));
  return { "newest TypeScript, HTTP": { url: own.url.href }, "newest Python, HTTP": { url: pythonUrl } };
}

async function checkAll(folder) {
  const script = join(scratch({ "server.py": PYTHON }), "server.py");
  const python = (release, delay) => ({ command: join(folder, `py-${release}/bin/python`), args: [script, delay] });
  const entries = {
    "old TypeScript": { command: process.execPath, args: [import.meta.path, "--old", folder] },
    "newest TypeScript": { command: process.execPath, args: [import.meta.path, "--new", folder] },
    "old Python": python("old", "0"),
    "old Python, slow to start": python("old", "4"),
    "newest Python": python("new", "0"),
    "newest Python, slow to start": python("new", "4"),
    ...(await httpServers(folder, script)),
  };
  const outcomes = {};
  for (const [name, entry] of Object.entries(entries)) {
    const use = call("mcp", `{"tool":"where","arguments":{"id":${ID},"region":" 世界","tags":"a"}}`);
    const space = workspace({ script: [use, "Done"], config: { "mcp.json": { mcpServers: { s: entry } } } });
    await space.run(["-p", "go"]);
    const answer = space.requests.at(-1).messages.at(-1).content;
    outcomes[name] = answer === `${ID} 世界` || answer;
  }
  console.table(outcomes);
  return Object.values(outcomes).every((outcome) => outcome === true);
}

const [first, second] = process.argv.slice(2);
if (first === "--old") {
  await serveOld(second);
} else if (first === "--new") {
  const { serveStdio } = await load("@modelcontextprotocol/server/stdio", second);
  serveStdio(await newestFactory(second), { legacy: "reject" });
} else if (first) {
  process.exit((await checkAll(resolve(first)).finally(cleanUp)) ? 0 : 1);
} else {
  console.error("Usage: bun test/checks/mcp-servers.ts FOLDER");
  process.exit(2);
}
