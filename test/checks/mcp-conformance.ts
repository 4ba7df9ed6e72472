// Runs the compiled binary against the client scenarios of MCP's conformance suite, which is not a dependency of pith.
// The suite needs Node 22. test/checks/mcp-servers.ts tries servers that are built with the official SDKs.
//
//   npm install --prefix FOLDER @modelcontextprotocol/conformance
//   bun test/checks/mcp-conformance.ts FOLDER [PATTERN]
//
// Left out are elicitation and the scenarios of optional extensions, which pith does not offer.

import { join, resolve } from "node:path";
import { browser } from "../mcp/support.ts";
import { call } from "../support/chat-server.ts";
import { binary, workspace } from "../support/pith.ts";
import { cleanUp, scratch } from "../support/scratch.ts";

const CALLS = {
  initialize: {},
  tools_call: { tool: "add_numbers", arguments: { a: 2, b: 3 } },
  "sse-retry": { tool: "test_reconnection" },
};
const EXTENSIONS = /client-credentials|cross-app|enterprise|dpop|wif-/;
const MAX_SIGN_INS = 3;

/** A scripted model makes one call, and a user signs in whenever pith says to. */
async function actAsClient(scenario, url) {
  const { client_id, client_secret } = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
  // pith hosts no client metadata document, so a user who has one gives its address as the client id.
  const clientId = scenario === "auth/basic-cimd" ? "https://conformance-test.local/client-metadata.json" : client_id;
  const space = workspace({
    script: ({ messages }) =>
      messages.at(-1).role === "tool" ? messages.at(-1).content : call("mcp", CALLS[scenario] ?? { tool: "test-tool" }),
    config: { "mcp.json": { mcpServers: { s: { url, oauth: { clientId, clientSecret: client_secret } } } } },
    env: { BROWSER: browser() },
    program: join(import.meta.dir, "../../dist/pith"),
  });
  for (let signIns = 0; ; signIns++) {
    const { stdout } = await space.run(["-p", "go"]);
    if (!stdout.includes("pith mcp login") || signIns === MAX_SIGN_INS) return console.log(stdout);
    const { code, stderr } = await space.run(["mcp", "login", "s"]);
    if (code !== 0) return console.log(stderr);
  }
}

async function checkAll(folder, pattern = "") {
  const suite = ["node", join(folder, "node_modules/@modelcontextprotocol/conformance/dist/index.js")];
  const options = { cwd: scratch(), env: { PATH: process.env.PATH, HOME: scratch() }, stderr: "pipe" };
  const listed = await Bun.spawn([...suite, "list", "--client"], options).stdout.text();
  const auth = (listed.match(/auth\/\S+/g) ?? []).filter((name) => !EXTENSIONS.test(name));
  const outcomes = {};
  binary();
  for (const scenario of [...Object.keys(CALLS), ...auth].filter((name) => name.match(pattern))) {
    const command = `${process.execPath} ${import.meta.path} --client ${scenario}`;
    const run = Bun.spawn([...suite, "client", "--command", command, "--scenario", scenario], options);
    const output = await Promise.all([run.stdout.text(), run.stderr.text()]);
    outcomes[scenario] = (await run.exited) === 0;
    if (!outcomes[scenario]) console.error(output.join("\n"));
  }
  console.table(outcomes);
  return auth.length > 0 && Object.values(outcomes).every(Boolean);
}

const [first, second, url] = process.argv.slice(2);
if (first === "--client") {
  await actAsClient(second, url).finally(cleanUp);
} else if (first) {
  process.exit((await checkAll(resolve(first), second).finally(cleanUp)) ? 0 : 1);
} else {
  console.error("Usage: bun test/checks/mcp-conformance.ts FOLDER [PATTERN]");
  process.exit(2);
}
