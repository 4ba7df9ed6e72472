// Runs popular Pi packages, unchanged, in the compiled binary. Every server and program that they use is a stand-in.
// Install them into a scratch home first, and run this where there is no network but loopback:
//   for name in pi-aliases pi-mermaid ...; do PITH_HOME=/tmp/packages pith install --yes npm:$name; done
//   bun test/checks/pi-packages.ts /tmp/packages [NAME...]

import assert from "node:assert/strict";
import { chmodSync, existsSync, mkdirSync, readFileSync, symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { ask } from "../extensions/support.ts";
import { call } from "../support/chat-server.ts";
import { root, workspace } from "../support/pith.ts";
import { allTextOf, lastTextOf, systemPromptOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, cleanUp, scratch, until, writeFiles } from "../support/scratch.ts";
import { inTerminal, KEYS } from "../support/terminal.ts";

const [installed, ...only] = process.argv.slice(2);
if (!installed) throw new Error("Give the PITH_HOME that the packages are installed in.");
const { equal, match, doesNotMatch } = assert;

function stage(name, { replies = [], ...options } = {}) {
  const space = workspace({ script: (_body, number) => replies[number] ?? "ok", ...options });
  const folder = join("extensions", name.replace("/", "+"));
  assert(existsSync(resolve(installed, folder)), "It is not installed.");
  mkdirSync(join(space.home, "extensions"));
  symlinkSync(resolve(installed, folder), join(space.home, folder));
  const screen = async (line) => {
    const ui = inTerminal({ place: space, rows: 50 });
    screens.push(ui);
    await ui.ready();
    await ui.send(line);
    return ui;
  };
  return { ...space, screen, sent: () => space.requests.map(lastTextOf) };
}

/** The name under which the package's command is offered. */
async function commandOf(client, name) {
  const { commands } = (await client.send({ type: "get_commands" })).data;
  return `/${commands.find((one) => one.source === "extension" && one.name.endsWith(name)).name}`;
}

const CHECKS = {
  async "pi-aliases"(start) {
    const client = rpcClient(start());
    const sessionId = async () => (await client.send({ type: "get_state" })).data.sessionId;
    const first = await sessionId();
    await ask(client, await commandOf(client, "clear"));
    assert.notEqual(await sessionId(), first);
    client.write({ type: "prompt", message: await commandOf(client, "exit") });
    equal(await client.child.exited, 0);
  },
  async "pi-mermaid"(start) {
    const ui = await start({ replies: ["```mermaid\ngraph LR\nAlpha --> Beta\n```"] }).screen("draw");
    await ui.shows(/│ Alpha ├─+►│ Beta/);
  },
  async "pi-prompt-template-model"(start) {
    const config = {
      "prompts/look.md": "---\nmodel: mock/other\nskill: care\n---\nLook at $1",
      "skills/care/SKILL.md": "---\nname: care\ndescription: Care\n---\nBe careful.",
    };
    // The package polls for the start of the turn, and misses one that a scripted model ends at once.
    const space = start({ config, script: () => ({ text: "ok", hold: Bun.sleep(200) }) });
    const models = JSON.parse(readFileSync(join(space.home, "models.json"), "utf8"));
    models.providers.mock.models.push({ id: "other" });
    writeFiles(space.home, { "models.json": models });
    const client = rpcClient(space);
    await ask(client, "/look here");
    await ask(client, "next");
    equal(space.requests.map(({ model }) => model).join(), "other,m");
    match(allTextOf(space.requests[0]), /Look at here/);
    match(allTextOf(space.requests[0]), /Be careful\./);
  },
  async "pi-web-access"(start) {
    const page = `<html><body><article><p>${"Newts live in ponds. ".repeat(60)}</p></article></body></html>`;
    const answer = ({ url }) =>
      url.includes("/search")
        ? Response.json({ results: [{ title: "All about newts", url: `${web.url}newts`, content: "Ponds" }] })
        : new Response(page, { headers: { "content-type": "text/html" } });
    const web = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: answer });
    afterTest(() => web.stop(true));
    const settings = { provider: "searxng", searxngBaseUrl: web.url.origin, workflow: "none" };
    const folder = scratch({ "web-search.json": { ...settings, ssrf: { allowRanges: ["127.0.0.1/32"] } } });
    const replies = [call("web_search", { query: "newts" }), call("fetch_content", { url: `${web.url}newts` }), "Read"];
    const { screen, sent } = start({ replies, env: { PI_CODING_AGENT_DIR: folder } });
    await (await screen("go")).shows(/^Read/m);
    match(sent()[1], /All about newts/);
    match(sent()[2], /Newts live in ponds/);
  },
  async "pi-mcp-adapter"(start) {
    const server = join(root, "node_modules/@modelcontextprotocol/server-everything/dist/index.js");
    const folder = scratch({ "mcp.json": { mcpServers: { demo: { command: process.execPath, args: [server] } } } });
    const replies = [call("mcp", { connect: "demo" }), call("mcp", { tool: "demo_echo", args: '{"message":"hi"}' })];
    const { screen, sent } = start({ replies: [...replies, "Called"], env: { PI_CODING_AGENT_DIR: folder } });
    await (await screen("go")).shows(/^Called/m);
    match(sent()[2], /Echo: hi/);
  },
  async "pi-markdown-preview"(start) {
    const pandoc = join(scratch({ pandoc: '#!/bin/sh\necho "<p>$(cat)</p>"' }), "pandoc");
    chmodSync(pandoc, 0o755);
    const preview = call("preview_export", { format: "html", markdown: "Some words", outputPath: "out.html" });
    const { screen, cwd } = start({ replies: [preview, "Exported it"], env: { PANDOC_PATH: pandoc } });
    await (await screen("go")).shows("Exported it");
    match(readFileSync(join(cwd, "out.html"), "utf8"), /<p>Some words/);
  },
  async "@aliou/pi-processes"(start) {
    const begin = call("process", { action: "start", name: "ticker", command: "echo tick; exec sleep 30" });
    const { screen, sent, requests } = start({ replies: [begin, call("process", { action: "list" }), "Started it"] });
    const ui = await screen("go");
    await ui.shows("Started it");
    match(sent()[2], /running\s+ticker/);
    match(systemPromptOf(requests[0]), /skills\/pi-processes\/SKILL\.md/);
    ui.send("/ps:logs");
    await ui.hides("Ask anything");
    await ui.shows(/\btick\b(?!;)/);
    ui.type(KEYS.escape);
    await ui.idle();
    ui.send("/quit");
    await until(() => ui.child.exitCode === 0);
  },
};

const screens = [];
const names = only.length > 0 ? only : Object.keys(CHECKS);
let passed = 0;
for (const name of names) {
  try {
    await CHECKS[name]((options) => stage(name, options));
    for (const ui of screens) doesNotMatch(ui.text(), /is not part of|not draw|^✗/m);
    console.log(`ok      ${name}`);
    passed++;
  } catch (error) {
    console.log(`FAILED  ${name}: ${error.message}`);
  }
  screens.length = 0;
  await cleanUp();
}
console.log(`${passed} of ${names.length} packages behave`);
process.exit(passed === names.length ? 0 : 1);
