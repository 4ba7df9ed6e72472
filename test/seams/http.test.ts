// Requests to MCP servers follow the same rules as those to models.

import { expect, test } from "bun:test";
import { httpServer } from "../mcp/fake-server.ts";
import { callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { afterTest } from "../support/scratch.ts";

const TOKEN = "Bearer made-up-mcp-token";

/** It answers whatever address it is asked for, so it also serves as a proxy. */
function listen(intercept) {
  const server = httpServer({ count: 1 }, intercept);
  afterTest(server.stop);
  return { ...server, origin: new URL(server.url).origin };
}

async function useTool(url, env) {
  const config = { "mcp.json": { mcpServers: { s: { url, headers: { Authorization: TOKEN } } } } };
  return (await callSpace({ config, env }).headless([call("mcp", { tool: "s/tool_0" })])).results;
}

test.each([
  ["HTTP_PROXY", "127.0.0.1"],
  ["HTTP_PROXY", "localhost"],
  ["http_proxy", "127.0.0.1"],
  ["ALL_PROXY", "127.0.0.1"],
])("with %s set, an MCP server on %s is asked directly, and the proxy never sees its token", async (variable, host) => {
  const [proxy, server] = [listen(), listen()];
  const results = await useTool(server.url.replace("127.0.0.1", host), { [variable]: proxy.origin });
  expect(proxy.seen.map(({ headers }) => headers.authorization)).toEqual([]);
  expect([results, server.seen.at(-1).headers.authorization]).toEqual([["tool_0 ran"], TOKEN]);
});

test("a redirect within a loopback server stays off the proxy too", async () => {
  const proxy = listen();
  const server = listen((_, { url }) => url.endsWith("/old") && Response.redirect("/mcp", 307));
  const results = await useTool(`${server.origin}/old`, { HTTP_PROXY: proxy.origin });
  expect([proxy.seen.length, results]).toEqual([0, ["tool_0 ran"]]);
});

test("an MCP server on another host is asked through the proxy", async () => {
  expect(await useTool("http://mcp.invalid/mcp", { HTTP_PROXY: listen().origin })).toEqual(["tool_0 ran"]);
});

test("a redirect to another origin is named, and the token does not follow it", async () => {
  const other = listen();
  const server = listen(() => Response.redirect(other.url, 307));
  expect([await useTool(server.url), other.seen]).toEqual([[expect.stringContaining(other.origin)], []]);
});
