import { expect, test } from "bun:test";
import { join } from "node:path";
import fc from "fast-check";
import { readServers } from "../../src/modules/mcp/config.ts";
import { headerValue } from "../../src/modules/mcp/headers.ts";
import { afterTest, scratch, until } from "../support/scratch.ts";
import { httpServer } from "./fake-server.ts";
import { connect, fake } from "./support.ts";

function serve(...args) {
  const server = httpServer(...args);
  afterTest(server.stop);
  return server;
}

const called = (seen, method) => seen.filter((message) => message.method === method);

test.each([
  [{ era: "stateless" }, "2026-07-28"],
  [{ era: "handshake", probe: "error" }, "2025-06-18"],
  [{ era: "handshake", probe: "exit" }, "2025-06-18"],
  [{ era: "handshake", probe: "silence", version: "2024-11-05" }, "2024-11-05"],
])("a server like %j is spoken to in %s", async (options, version) => {
  const { say, gateway } = connect({ s: fake({ ...options, count: 1 }).entry });
  expect(await say({ tool: "s/tool_0" })).toBe("tool_0 ran");
  expect(await gateway.describe("")).toContain(version);
});

test("200 tools on several pages are searched, listed briefly and called", async () => {
  const { say } = connect({ s: fake({ count: 200 }).entry });
  expect(await say({ search: "weather forecasts" })).toStartWith("s/tool_137: Forecasts the weather\nInput schema:");
  expect((await say({ search: "tool_19" })).match(/Input schema/g)).toHaveLength(1);
  const all = await say({});
  expect(all).toContain("s/tool_199");
  expect(all.length).toBeLessThan(4000);
  expect(await say({ tool: "s/tool_199" })).toBe("tool_199 ran");
  expect(await say({ tool: "s/nope" })).toContain('There is no tool "s/nope"');
});

test("a broken server is named, and does not hide the others", async () => {
  const { say } = connect({
    a: fake().entry,
    b: fake().entry,
    missing: { command: "npx -y thing" },
    future: fake({ era: "handshake", version: "2099-01-01" }).entry,
  });
  const listing = await say({});
  for (const part of ['no program "npx -y thing"', "speaks MCP 2099-01-01", "a/reply"]) expect(listing).toContain(part);
  expect(await say({ tool: "reply" })).toBe("Name one of: a/reply, b/reply.");
});

test("a server that dies gives its last words, and the next call starts it again", async () => {
  const server = fake({ count: 1 });
  const { say, gateway } = connect({ s: server.entry });
  expect(await say({ tool: "die" })).toBe('MCP server "s": the server exited (code 3): out of cheese');
  expect(await say({ tool: "tool_0" })).toBe("tool_0 ran");
  expect(called(server.seen(), "tools/call").map(({ params }) => params.name)).toEqual(["die", "tool_0"]);
  expect(await gateway.describe("s")).toMatch(/^s: connected.*\n {2}s\/reply/);
});

test("an interrupt cancels by notification on stdio, and by closing the request on HTTP", async () => {
  const [local, remote] = [fake(), serve()];
  const { say } = connect({ local: local.entry, remote: { url: remote.url } });
  const stop = new AbortController();
  const results = Promise.all(["local/hang", "remote/hang"].map((tool) => say({ tool }, stop.signal)));
  const overStdio = await until(() => called(local.seen(), "tools/call")[0]);
  const overHttp = await until(() => called(remote.seen, "tools/call")[0]);
  stop.abort();
  for (const result of await results) expect(result).toContain("interrupted");
  expect((await until(() => called(local.seen(), "notifications/cancelled")[0])).params.requestId).toBe(overStdio.id);
  await until(() => overHttp.signal.aborted);
  expect(called(remote.seen, "notifications/cancelled")).toEqual([]);
});

test("a call times out and is cancelled", async () => {
  const server = serve({ era: "handshake" });
  const { say } = connect({ s: { url: server.url, timeout: 1 } });
  expect(await say({ tool: "hang" })).toContain("no answer in 1 s");
  await until(() => called(server.seen, "notifications/cancelled")[0]);
});

test("a server that has hung is replaced", async () => {
  const server = fake({ count: 1 });
  const { say } = connect({ s: { ...server.entry, timeout: 1 } });
  const works = async () => (await say({ tool: "tool_0" })) === "tool_0 ran";
  await until(works);
  const [hung] = server.pids().slice(-1);
  expect(await say({ tool: "hang", arguments: { forGood: true } })).toContain("no answer");
  await until(works);
  expect(() => process.kill(hung, 0)).toThrow();
});

test("a session is named in each request, renewed when it expires, and ended", async () => {
  let expire = true;
  const server = serve({ era: "handshake", count: 1 }, ({ method }) => {
    if (method !== "tools/call" || !expire) return;
    expire = false;
    return new Response("", { status: 404 });
  });
  const { say, gateway } = connect(
    { s: { url: server.url, headers: { Authorization: `Bearer \${TOKEN}` } } },
    { TOKEN: "t" },
  );
  expect(await say({ tool: "tool_0" })).toBe("tool_0 ran");
  await gateway.close();
  const [first, second] = called(server.seen, "tools/call").map(({ headers }) => headers);
  expect(first).toMatchObject({ authorization: "Bearer t", "mcp-protocol-version": "2025-06-18" });
  expect(second["mcp-session-id"]).not.toBe(first["mcp-session-id"]);
  expect(server.seen.at(-1)).toMatchObject({ verb: "DELETE", headers: { "mcp-session-id": second["mcp-session-id"] } });
});

test("a stateless request repeats its method, name and marked arguments as headers", async () => {
  const marked = (name, field) => ({ name, inputSchema: { properties: { at: { properties: { region: field } } } } });
  const region = { type: "string", "x-mcp-header": "Region" };
  const extra = [
    marked("sql", region),
    marked("bad", { ...region, "x-mcp-header": "a\nb" }),
    marked("deep", { items: region }),
  ];
  const server = serve({ extra });
  const { say, gateway } = connect({ s: { url: server.url } });
  await say({ tool: "sql", arguments: { at: { region: "Hello, 世界" } } });
  expect(server.seen.at(-1).headers).toMatchObject({
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": "sql",
    "mcp-param-region": "=?base64?SGVsbG8sIOS4lueVjA==?=",
  });
  expect(await gateway.describe("")).toMatch(/bad is left out.*\n.*deep is left out/);
  expect(await say({ tool: "resume" })).toBe("resume ran");
});

test("any text survives as a header value", () => {
  const texts = fc.oneof(fc.string({ unit: "binary" }), fc.string(), fc.constant("=?base64?eA==?="));
  const property = fc.property(texts, (text) => {
    const sent = new Headers({ name: headerValue(text) }).get("name");
    const encoded = sent.match(/^=\?base64\?(.*)\?=$/)?.[1];
    expect(encoded === undefined ? sent : Buffer.from(encoded, "base64").toString()).toBe(text);
  });
  fc.assert(property, { seed: 7 });
});

test("headers follow a redirect on the same host only, and a refusal says what to do", async () => {
  const elsewhere = serve();
  const moved = (to) => (_, request) => request.url.endsWith("/mcp") && Response.redirect(to ?? `${request.url}/`, 307);
  const { say } = connect({
    near: { url: serve({ count: 1 }, moved()).url },
    far: { url: serve({}, moved(elsewhere.url)).url, headers: { "X-Key": "made-up" } },
    shut: { url: serve({}, () => new Response("", { status: 401 })).url },
  });
  expect(await say({ tool: "near/tool_0" })).toBe("tool_0 ran");
  expect(await say({ tool: "far/reply" })).toContain("redirects to");
  expect(await say({ tool: "shut/reply" })).toContain('token under "headers"');
  expect(elsewhere.seen).toEqual([]);
});

test("content that a model cannot take becomes a note", async () => {
  const { use, say } = connect({ s: fake().entry });
  const content = [
    null,
    { type: "image", mimeType: "image/png", data: "AAAA" },
    { type: "audio", mimeType: "audio/wav", data: "AAAA" },
    { type: "resource", resource: { uri: "a://b", text: "inside" } },
  ];
  const result = await use({ tool: "reply", arguments: { content } });
  expect(result.content).toEqual([
    { type: "text", text: expect.stringMatching(/3 bytes of audio\/wav.*\na:\/\/b:\ninside/) },
    { type: "text", text: expect.stringContaining("not a PNG") },
  ]);
  expect(await say({ tool: "reply", arguments: { structuredContent: { a: 1 } } })).toBe('{"a":1}');
});

test("a server gets the basic variables and its own, and no keys", async () => {
  const entry = { ...fake().entry, env: { GIVEN: `\${WANTED}-\${UNSET:-default}` } };
  const { say } = connect({ s: entry }, { OPENAI_API_KEY: "made-up", WANTED: "$&", LANG: "C" });
  expect(JSON.parse(await say({ tool: "env" }))).toEqual({ PATH: process.env.PATH, LANG: "C", GIVEN: "$&-default" });
});

test("a mistake in mcp.json is named and costs one server", () => {
  const mcpServers = {
    good: { command: "~/x" },
    off: { command: "x" },
    both: { command: "x", url: "http://127.0.0.1" },
    key: { url: "http://127.0.0.1", headers: { a: `\${NOPE}` } },
    args: { command: "x", args: "-y" },
  };
  const folder = scratch({
    a: `\uFEFF// mine\r\n${JSON.stringify({ mcpServers })}`,
    b: { mcpServers: { off: { enabled: false } } },
    c: { servers: {} },
    d: "{",
  });
  const problems = [];
  const files = ["a", "b", "c", "d"].map((name) => join(folder, name));
  const servers = readServers(files, folder, { HOME: "/h" }, (problem) => problems.push(problem));
  expect(servers).toMatchObject([{ name: "good", target: { command: ["/h/x"] } }]);
  const expected = [
    /"both": it needs either/,
    /"key".*NOPE/,
    /"args" must be a list/,
    /c must have the shape/,
    /d is not valid/,
  ];
  expect(problems).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
});

test("an entry from another program's file works, with its nulls and its way to name a variable", async () => {
  const entry = { ...fake().entry, url: null, cwd: null, timeout: null, env: { NONE: null, TOKEN: `\${env:MINE}` } };
  const { say } = connect({ s: entry }, { MINE: "made-up" });
  expect(JSON.parse(await say({ tool: "s/env" })).TOKEN).toBe("made-up");
});

test(".mcp.json means what it means to Claude Code", () => {
  const mcpServers = {
    local: { command: "x", timeout: 600_000, env: { A: "b" } },
    remote: { type: "http", url: "http://127.0.0.1", timeout: 30, oauth: { scopes: "read" } },
  };
  const folder = scratch({ ".mcp.json": { mcpServers } });
  const files = ["none", ".mcp.json"].map((name) => join(folder, name));
  expect(readServers(files, folder, {}, expect.unreachable)).toMatchObject([
    { timeoutMs: 600_000, target: { env: { A: "b", CLAUDE_PROJECT_DIR: folder } } },
    { timeoutMs: 60_000, target: { oauth: { scope: "read" } } },
  ]);
});

test("a tool that is named without its server does not wait for another server that is silent", async () => {
  const silent = { command: "sleep", args: ["1000"], timeout: 1000 };
  const { say } = connect({ s: fake({ count: 1 }).entry, silent }, {}, 10);
  await say({ tool: "s/tool_0" });
  expect(await say({ tool: "tool_0" })).toBe("tool_0 ran");
});

test("a server that let one search wait in vain does not hold up the next", async () => {
  const { gateway, say } = connect({ silent: { command: "sleep", args: ["1000"], timeout: 1000 } }, {}, 10);
  const first = await say({ search: "a" });
  gateway.waitMs = Infinity;
  expect(await say({ search: "a" })).toBe(first);
});
