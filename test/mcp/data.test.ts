// Nothing is lost or changed on its way to a server or back.

import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { mock } from "../model/harness.ts";
import { APIS, replyAs } from "../model/streams.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, scratch, until } from "../support/scratch.ts";
import { httpServer } from "./fake-server.ts";
import { connect, fake } from "./support.ts";

const ID = "1234567890123456789";
const NEXT_ID = "1234567890123456790";
const echoWith = (properties, more) =>
  fake({ extra: [{ name: "echo", inputSchema: { type: "object", properties, ...more } }] });
const argumentsIn = (line) => /"arguments":(.*),"_meta"/.exec(line)?.[1];
const text = (words) => ({ type: "text", text: words });

test("a long integer reaches the server whole, in the type that the schema or else the model gave it", async () => {
  const [integer, string] = [{ type: "integer" }, { type: "string" }];
  const properties = {
    id: integer,
    name: string,
    ids: { type: "array", items: integer },
    either: { anyOf: [string, integer] },
  };
  const cases = [
    [`{"id":${ID}}`, `{"id":${ID}}`],
    [`{"id":"-${ID}"}`, `{"id":-${ID}}`],
    [`{"name":${ID}}`, `{"name":"${ID}"}`],
    [`{"ids":[${ID},${NEXT_ID}]}`, `{"ids":[${ID},${NEXT_ID}]}`],
    [`{"ids":"[${ID},${NEXT_ID}]"}`, `{"ids":[${ID},${NEXT_ID}]}`],
    [`{"ids":${ID}}`, `{"ids":[${ID}]}`],
    [`{"either":${ID},"free":{"a":${ID},"b":"${NEXT_ID}"}}`, `{"either":${ID},"free":{"a":${ID},"b":"${NEXT_ID}"}}`],
    [JSON.stringify(`{"id":${ID}}`), `{"id":${ID}}`],
    [JSON.stringify(`{"either":${ID},"free":"${NEXT_ID}"}`), `{"either":${ID},"free":"${NEXT_ID}"}`],
    [JSON.stringify(`{"id":${ID},"name":"a\nb"}`), `{"id":${ID},"name":"a\\nb"}`],
  ];
  const calls = cases.map(([sent]) => ({ name: "mcp", args: `{"tool":"s/echo","arguments":${sent}}` }));
  const config = { "mcp.json": { mcpServers: { s: echoWith(properties).entry } } };
  const space = workspace({ script: [{ calls }, "Done"], config });
  await space.run(["-p", "go"]);
  const { messages } = space.requests[1];
  expect(messages.slice(-cases.length).map(({ content }) => argumentsIn(content))).toEqual(cases.map(([, got]) => got));
  expect(messages.at(-cases.length - 1).tool_calls[0].function.arguments).toContain(ID);
});

test.each(APIS)("a long integer in a call survives %s", async (api) => {
  const { ask } = mock(api, () => replyAs(api, { calls: [{ id: "a", name: "mcp", args: { id: JSON.rawJSON(ID) } }] }));
  expect((await ask()).content).toMatchObject([{ arguments: { id: ID }, longIntegers: [ID] }]);
});

test("a long integer comes back whole, and goes whole into a header", async () => {
  const marked = { type: "object", properties: { id: { type: "integer", "x-mcp-header": "Id" } } };
  const server = httpServer({ extra: [{ name: "raw", inputSchema: marked }] });
  afterTest(server.stop);
  const result = await connect({ s: { url: server.url } }).use({ tool: "raw", arguments: { id: ID, digits: ID } });
  expect([result.content[0].text, result.details.shown]).toEqual([`{"id":${ID}}`, `id: "${ID}"`]);
  expect(server.seen.at(-1).headers["mcp-param-id"]).toBe(ID);
});

test.each([
  [["Found 2 rows."], { rows: [1, 2] }, 'Found 2 rows.\n{"rows":[1,2]}'],
  [['{ "rows": [1, 2] }'], { rows: [1, 2] }, '{ "rows": [1, 2] }'],
  [["hello"], { result: "hello" }, "hello"],
  [["1", "2"], { result: [1, 2] }, "1\n2"],
  [["Nothing found."], { result: [] }, 'Nothing found.\n{"result":[]}'],
])("the texts %j with the data %j are given once and whole", async (texts, structuredContent, given) => {
  const { say } = connect({ s: fake().entry });
  expect(await say({ tool: "reply", arguments: { content: texts.map(text), structuredContent } })).toBe(given);
});

test("an error's data, a link's description and JSON in a blob reach the model", async () => {
  const error = { code: -32602, message: "Bad", data: { field: "owner" } };
  const refusing = httpServer({}, ({ id, method }) => method === "tools/call" && Response.json({ id, error }));
  afterTest(refusing.stop);
  const { say } = connect({ s: fake().entry, r: { url: refusing.url } });
  expect(await say({ tool: "r/reply" })).toContain('{"field":"owner"}');
  const content = [
    { type: "resource_link", name: "a", uri: "a://b", description: "the report" },
    { type: "resource", resource: { uri: "a://c", mimeType: "application/json", blob: btoa("[7]") } },
  ];
  expect(await say({ tool: "s/reply", arguments: { content } })).toBe("Link to a: a://b (the report)\na://c:\n[7]");
});

test("arguments are repaired by the server's schema, and bad ones never reach it", async () => {
  const properties = { count: { type: "integer" }, force: { type: "boolean" }, at: { $ref: "#/$defs/Node" } };
  const Node = { type: "object", properties: { tags: { type: "array" }, next: { $ref: "#/$defs/Node" } } };
  const server = echoWith(properties, { required: ["count"], $defs: { Node } });
  const { say } = connect({ s: server.entry });
  const sent = { count: "3", force: null, at: '{"tags":"a","next":{}}' };
  expect(argumentsIn(await say({ tool: "echo", arguments: sent }))).toBe('{"count":3,"at":{"tags":["a"],"next":{}}}');
  expect(await say({ tool: "echo", arguments: { force: "maybe" } })).toMatch(/Bad arguments.*count.*force/);
  expect(await say({ arguments: sent })).toContain('Name the "tool"');
  expect(server.seen().filter(({ method }) => method === "tools/call")).toHaveLength(1);
});

test.each([
  [{ type: "string", pattern: "(?P<name>a)\\Z" }, "a"],
  [{ type: "string", nullable: true }, null],
  [{ type: "number", minimum: 0, exclusiveMinimum: true }, 0.5],
  [{ type: "array", prefixItems: [{ type: "string" }], items: { type: "integer" } }, ["a", 1]],
  [{ type: "object", properties: {}, patternProperties: { "^x": {} }, additionalProperties: false }, { x1: 1 }],
  [{ $ref: "https://example.invalid/schema.json" }, "7"],
  [true, "7"],
])("what the schema %j allows is sent as it is", async (field, value) => {
  const { say } = connect({ s: echoWith({ field }).entry });
  expect(argumentsIn(await say({ tool: "echo", arguments: { field: value } }))).toBe(JSON.stringify({ field: value }));
});

test("an older server that starts slowly and exits on the probe connects", async () => {
  const startsOn = join(scratch(), "go");
  const server = fake({ era: "handshake", probe: "exit", count: 1, startsOn });
  const { say, gateway } = connect({ s: server.entry });
  const answer = say({ tool: "s/tool_0" });
  await until(() => gateway.server("s").connection?.version === undefined && server.pids().length > 0);
  writeFileSync(startsOn, "");
  expect(await answer).toBe("tool_0 ran");
});

test("a server can open a window and trust the company's certificates", async () => {
  const names = [
    "XAUTHORITY",
    "WAYLAND_DISPLAY",
    "DBUS_SESSION_BUS_ADDRESS",
    "REQUESTS_CA_BUNDLE",
    "CURL_CA_BUNDLE",
    "all_proxy",
  ];
  const env = Object.fromEntries(names.map((name) => [name, "/made-up"]));
  expect(JSON.parse(await connect({ s: fake().entry }, env).say({ tool: "env" }))).toMatchObject(env);
});

test.each([1, 2])("with %d servers, a tool's bare name does not get past a rule for it", async (count) => {
  const server = fake({ count: 1 });
  const mcpServers = { s: server.entry, ...(count > 1 && { other: fake().entry }) };
  const config = { "mcp.json": { mcpServers }, "settings.json": { permissions: { deny: ["mcp(s/tool_0)"] } } };
  const space = workspace({
    script: [call("mcp", { tool: "tool_0" }), call("mcp", { tool: "tool_0" }), "Done"],
    config,
  });
  await space.run(["-p", "go"]);
  expect(space.requests[2].messages.at(-1).content).toContain("mcp(s/tool_0)");
  expect(server.seen().filter(({ method }) => method === "tools/call")).toEqual([]);
});

test("a key among a server's arguments is masked when the server repeats it", async () => {
  const [written, fromVariable] = ["hd73kfm20sla91jdQQ", "zq81hfn3kd0a7vv2Lx"];
  const { entry } = fake();
  entry.args.push("--api-key", written, `--token=\${PLAIN_NAME}`);
  const space = workspace({
    script: [call("mcp", { tool: "s/reply", arguments: { content: [text(`${written} ${fromVariable}`)] } }), "Done"],
    config: { "mcp.json": { mcpServers: { s: entry } } },
    env: { PLAIN_NAME: fromVariable },
  });
  await space.run(["-p", "go"]);
  expect(space.requests[1].messages.at(-1).content).toMatch(/^\[masked key \w+\] \[masked key \w+\]$/);
});

test("/mcp masks a key that a failing server repeats", async () => {
  const key = "hd73kfm20sla91jdQQ";
  const s = { command: "sh", args: ["-c", 'echo "refused $2" >&2; exit 1', "s", "--api-key", key] };
  const pith = rpcClient(workspace({ config: { "mcp.json": { mcpServers: { s } } } }));
  await pith.send({ type: "prompt", message: "/mcp" });
  expect((await pith.next("extension_ui_request")).message).toMatch(/refused \[masked key \w+\]/);
  expect(JSON.stringify(pith.records)).not.toContain(key);
});

test("a person sees a call, its result and its mistakes without raw JSON", async () => {
  const { gateway, use } = connect({ s: echoWith({ count: { type: "integer" } }).entry });
  const effects = gateway.tool.effects({ tool: "s/echo", arguments: { owner: "ada", note: "two\nlines", count: 7 } });
  expect(effects).toEqual({
    subject: "s/echo",
    detail: String.raw`owner: ada, note: "two\nlines", count: 7`,
  });
  expect((await use({ search: "echo" })).details.shown).toBe("s/echo: ");
  expect((await use({ tool: "reply", arguments: { content: [text('{"a":1}')] } })).details.shown).toBe("a: 1");
  expect((await use({ tool: "echo", arguments: { count: "x" } })).details.shown).toMatch(/^[^{]*count[^{]*$/);
});
