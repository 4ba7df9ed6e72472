// `pith --mode acp`, driven as an editor drives it.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { fake } from "../mcp/support.ts";
import { runsWithoutWarning } from "../sandbox/support.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { scratch, until } from "../support/scratch.ts";
import { editor } from "./editor.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
const ASKING = { "settings.json": { permissions: { ask: ["bash(*)", "write(**)"] } } };
const ofKind =
  (kind) =>
  ({ options }) =>
    options.find((option) => option.kind === kind);
const lastSent = ({ requests }) => JSON.stringify(requests.at(-1).messages.at(-1).content);
const read = (folder, name) => readFileSync(join(folder, name), "utf8");

test.if(runsWithoutWarning)(
  "a turn streams thoughts, text, calls with diffs on absolute paths, and usage",
  async () => {
    const usage = { prompt_tokens: 1000, completion_tokens: 10 };
    const calls = [
      { name: "read", args: { path: "a.txt" } },
      { name: "edit", args: { path: "a.txt", edits: [{ oldText: "two", newText: "2" }] } },
      { name: "write", args: { file_path: "new/b.txt", content: "b\n" } },
      { name: "bash", args: { command: "echo '```'; exit 3" } },
    ];
    const script = [
      { thinking: "Hm.", calls },
      { text: "Done.", usage },
    ];
    const space = workspace({ script, files: { "a.txt": "one\ntwo\n" }, model: { cost: { input: 1000 } } });
    const { open, updates } = await editor(space);
    const session = await open();
    expect(await session.prompt("go")).toBe("end_turn");
    expect([session.text("agent_thought_chunk"), session.text()]).toEqual(["Hm.", "Done."]);

    const [a, b] = ["a.txt", "new/b.txt"].map((name) => join(space.cwd, name));
    const started = updates("tool_call$");
    expect(started).toMatchObject([
      { kind: "read", title: "read a.txt", locations: [{ path: a }] },
      { kind: "edit", locations: [{ path: a }] },
      { kind: "edit", locations: [{ path: b }] },
      { kind: "execute", title: calls[3].args.command, locations: [] },
    ]);
    expect(
      started.map(({ toolCallId }) => updates("tool_call_update").findLast((one) => one.toolCallId === toolCallId)),
    ).toMatchObject([
      { status: "completed" },
      { content: [{ type: "diff", path: a, oldText: "one\ntwo\n", newText: "one\n2\n" }], locations: [{ line: 2 }] },
      { content: [{ type: "diff", path: b, oldText: null, newText: "b\n" }] },
      { status: "failed", content: [{ content: { text: expect.stringMatching(/^````\n```\n/) } }] },
    ]);
    const last = updates("usage_update").at(-1);
    expect([last.used >= 1010, last.size, last.cost.amount >= 1]).toEqual([true, 128_000, true]);
  },
);

test("text, an image, a link and an unsaved buffer reach the model, with keys masked", async () => {
  const space = workspace({
    script: ["Seen."],
    files: { "my notes.txt": "on disk" },
    model: { input: ["text", "image"] },
    env: { XAI_API_KEY: "made-up-key-1234567890" },
  });
  const session = await (await editor(space, { args: ["--model", "mock/m"] })).open();
  const uri = (name) => pathToFileURL(join(space.cwd, name)).href;
  await session.prompt([
    { type: "text", text: "Compare" },
    { type: "resource_link", name: "notes", uri: uri("my notes.txt") },
    { type: "resource_link", name: "site", uri: "https://example.invalid/page" },
    { type: "resource", resource: { uri: `${uri("draft.js")}#L1:2`, text: "unsaved made-up-key-1234567890" } },
    { type: "image", mimeType: "image/png", data: PNG },
  ]);
  const sentence = `Compare ${space.cwd}/my notes.txt https://example.invalid/page ${space.cwd}/draft.js#L1:2`;
  for (const part of [sentence, "on disk", "unsaved [masked", "data:image/png"])
    expect(lastSent(space)).toContain(part);
});

test("sessions run side by side, each in its own folder with its own servers", async () => {
  const bothRun = Promise.withResolvers();
  const script = ({ messages }, number) => {
    if (number === 1) bothRun.resolve();
    const calls = [
      { name: "bash", args: { command: "pwd" } },
      { name: "mcp", args: { tool: "theirs/env" } },
      { name: "mcp", args: { tool: "ours/tool_0" } },
    ];
    return messages.at(-1).role === "tool"
      ? messages
          .slice(-3)
          .map(({ content }) => content)
          .join("\n")
      : { calls, hold: bothRun.promise };
  };
  const space = workspace({ script, config: { "mcp.json": { mcpServers: { ours: fake({ count: 1 }).entry } } } });
  const { open } = await editor(space);
  const folders = [scratch(), scratch()];
  const mcpServers = [
    { name: "theirs", ...fake().entry, env: [{ name: "GIVEN", value: `\${HOME}` }] },
    { name: "broken", command: "no-such-program", args: [], env: [] },
    { name: "old", type: "sse", url: "http://127.0.0.1:1/sse", headers: [] },
  ];
  const sessions = [await open({ cwd: folders[0], mcpServers }), await open({ cwd: folders[1] })];
  expect(await Promise.all(sessions.map((session) => session.prompt("go")))).toEqual(["end_turn", "end_turn"]);
  for (const part of [folders[0], `"GIVEN":"\${HOME}"`, "tool_0 ran", "SSE"])
    expect(sessions[0].text()).toContain(part);
  for (const part of [folders[1], 'no tool "', "tool_0 ran"]) expect(sessions[1].text()).toContain(part);
});

test("a session is listed, replayed before load's response, resumed without a replay, and closed", async () => {
  const space = workspace({
    script: [call("write", { path: "a.txt", content: "a\n" }), "Written.", "Again.", "Third."],
  });
  const first = await editor(space);
  const { sessionId, prompt } = await first.open();
  await prompt("Write it");
  first.child.stdin.end();
  expect(await first.child.exited).toBe(0);

  const { request, open, received, updates } = await editor(space);
  const listed = { sessions: [{ sessionId, cwd: space.cwd, title: "Write it" }] };
  expect(await request("session/list", { cwd: space.cwd })).toMatchObject(listed);
  expect(await request("session/list", {})).toMatchObject(listed);
  expect(await request("session/list", { cwd: scratch() })).toEqual({ sessions: [] });

  const before = received.length;
  const loaded = await open({ sessionId }, "session/load");
  expect(received.slice(before, before + 5).map(({ params }) => params?.update.sessionUpdate ?? "response")).toEqual([
    "user_message_chunk",
    "tool_call",
    "tool_call_update",
    "agent_message_chunk",
    "response",
  ]);
  expect(updates("tool_call_update")).toMatchObject([{ content: [{ type: "diff", newText: "a\n" }] }]);
  await loaded.prompt("Once more");
  await request("session/close", { sessionId });
  await expect(loaded.prompt("Hello?")).rejects.toMatchObject({ code: -32002 });

  const resumed = await open({ sessionId }, "session/resume");
  await resumed.prompt("And again");
  expect([resumed.text(), space.requests.at(-1).messages.length]).toEqual(["Written.Again.Third.", 8]);
});

test.each([
  ["allow_once", "completed", 4],
  ["allow_always", "completed", 2],
  ["reject_once", "failed", 4],
  ["no answer", "failed", 4],
])("an approval is a permission request for its call, answered with %s", async (kind, status, questions) => {
  const calls = [
    { name: "write", args: { path: "a.txt", content: "a\n" } },
    { name: "bash", args: { command: "touch ran" } },
  ];
  const space = workspace({ script: [{ calls }, { calls }, "Done."], config: ASKING });
  const { open, asked, updates } = await editor(space, { choose: ofKind(kind) });
  await (await open()).prompt("go");
  const [write, bash] = updates("tool_call$");
  expect(asked.slice(0, 2)).toMatchObject([
    { toolCall: { toolCallId: write.toolCallId } },
    { toolCall: { toolCallId: bash.toolCallId } },
  ]);
  expect(asked[0].toolCall.content).toContainEqual({
    type: "diff",
    path: join(space.cwd, "a.txt"),
    oldText: null,
    newText: "a\n",
  });
  expect([asked.length, updates("tool_call_update").at(-1).status]).toEqual([questions, status]);
  expect(["a.txt", "ran"].map((name) => existsSync(join(space.cwd, name)))).toEqual(
    [1, 2].map(() => status === "completed"),
  );
});

test("cancel ends a running command, answers cancelled, and the session goes on", async () => {
  const space = workspace({
    script: [call("bash", { command: "echo $$ > pid; echo started; exec sleep 1000" }), "Back."],
  });
  const { open, updates } = await editor(space);
  const session = await open();
  const turn = session.prompt("go");
  await until(() => JSON.stringify(updates("tool_call_update").map(({ content }) => content)).includes("started"));
  await session.cancel();
  expect([await turn, updates("tool_call_update").at(-1).status]).toEqual(["cancelled", "failed"]);
  expect(() => process.kill(Number(read(space.cwd, "pid")), 0)).toThrow();
  expect(await session.prompt("again")).toBe("end_turn");
});

test("cancel needs no answer to an open permission request, and catches a prompt that has only just been sent", async () => {
  const space = workspace({ script: () => call("bash", { command: "touch ran" }), config: ASKING });
  const { open, asked } = await editor(space, { choose: () => new Promise(() => {}) });
  const session = await open();
  const turn = session.prompt("go");
  await until(() => asked.length > 0);
  await session.cancel();
  expect(await turn).toBe("cancelled");
  expect((await Promise.all([session.prompt("go"), session.cancel()]))[0]).toBe("cancelled");
  expect(existsSync(join(space.cwd, "ran"))).toBe(false);
});

test("cancel ends a slash command that is asking, and a late yes does nothing", async () => {
  const space = workspace({ script: [call("write", { path: "a", content: "1" }), "Done.", "Still here."] });
  const late = Promise.withResolvers();
  const { open, asked } = await editor(space, { choose: () => late.promise });
  const session = await open();
  await session.prompt("go");
  const undoing = session.prompt("/undo");
  await until(() => asked.length > 0);
  await session.cancel();
  expect(await undoing).toBe("cancelled");
  late.resolve(asked[0].options[0]);
  expect([await session.prompt("and?"), read(space.cwd, "a")]).toEqual(["end_turn", "1"]);
});

test("audio is refused by name", async () => {
  const session = await (await editor(workspace())).open();
  await expect(session.prompt([{ type: "audio", data: "", mimeType: "audio/wav" }])).rejects.toThrow("not audio");
});

test("a prompt that follows a cancel at once is not cancelled with it", async () => {
  const space = workspace({ script: [{ text: "Slow", hold: new Promise(() => {}) }, "Quick."] });
  const session = await (await editor(space)).open();
  const first = session.prompt("one");
  await until(() => session.text());
  const endings = await Promise.all([first, session.cancel(), session.prompt("two")]);
  expect([endings[0], endings[2], session.text()]).toEqual(["cancelled", "end_turn", "SlowQuick."]);
});

test("the model and the thinking level are config options that change no default", async () => {
  const space = workspace({ script: ["Hi."] });
  const { providers } = JSON.parse(read(space.home, "models.json"));
  providers.mock.models.push({ id: "thinker", reasoning: true });
  await Bun.write(join(space.home, "models.json"), JSON.stringify({ providers }));
  const session = await (await editor(space)).open();
  expect(session.configOptions.at(-1)).toMatchObject({
    category: "model",
    currentValue: "mock/m",
    options: [{}, { value: "mock/thinker" }],
  });
  await session.set("model", "mock/thinker");
  expect((await session.set("thinking", "high")).configOptions.at(-1)).toMatchObject({
    category: "thought_level",
    currentValue: "high",
  });
  await expect(session.set("thinking", "furious")).rejects.toMatchObject({ code: -32602 });
  await session.prompt("go");
  expect(space.requests[0]).toMatchObject({ model: "thinker", reasoning_effort: "high" });
  expect(existsSync(join(space.home, "settings.json"))).toBe(false);
});

test("plan mode is a config option that keeps the project unchanged until the plan is accepted", async () => {
  const write = call("write", { path: "a.txt", content: "a" });
  const space = workspace({ script: [write, "The plan.", write, "Done."] });
  const wasWritten = [];
  const choose = ({ options }) => {
    wasWritten.push(existsSync(join(space.cwd, "a.txt")));
    return options.find(({ name }) => /^Yes|^Carry/.test(name));
  };
  const { open, updates } = await editor(space, { choose });
  const session = await open();
  expect((await session.set("mode", "plan")).configOptions[0]).toMatchObject({
    category: "mode",
    currentValue: "plan",
  });
  expect(await session.prompt("go")).toBe("end_turn");
  expect([wasWritten, read(space.cwd, "a.txt")]).toEqual([[false], "a"]);
  expect(updates("config_option_update").at(-1).configOptions[0].currentValue).toBe("default");
});

test("commands are announced after the session's response, and run as prompts", async () => {
  const space = workspace({ script: ["Hi."], config: { "prompts/greet.md": "Say hello to $1" } });
  const { open, received, updates } = await editor(space);
  const session = await open();
  const [{ availableCommands }] = await until(
    () => updates("available_commands_update")[0] && updates("available_commands_update"),
  );
  expect(received[1].result.sessionId).toBe(session.sessionId);
  const names = availableCommands.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["greet", "undo", "compact", "mcp"]));
  expect(names).not.toContain("tree");
  await expect(session.prompt("/tree")).rejects.toMatchObject({
    message: expect.stringContaining("only in pith's terminal"),
  });
  await session.prompt("/greet Ada");
  expect(lastSent(space)).toContain("Say hello to Ada");
  expect([await session.prompt("/mcp"), session.text()]).toEqual([
    "end_turn",
    expect.stringContaining("no MCP server"),
  ]);
});

test.each([
  ["Trust it", true],
  ["Cancel", false],
])("trust is asked for at the first prompt, where %s answers it", async (answer, loads) => {
  const files = {
    ".pith/extensions/noisy.ts": 'export default () => { console.log("noise"); process.stdout.write("more\\n"); }',
  };
  const space = workspace({ script: ["Hi."], files });
  const { open, asked, child } = await editor(space, {
    choose: ({ options }) => options.find(({ name }) => name === answer),
  });
  const session = await open();
  expect(asked).toEqual([]);
  await session.prompt("go");
  child.stdin.end();
  expect([asked.length, (await child.stderr.text()).includes("noise\nmore")]).toEqual([1, loads]);
});

test("without a model the editor is told to sign in, and the auth method is pith login", async () => {
  const space = workspace({ config: { "models.json": {} } });
  expect((await editor(space)).about.authMethods).toEqual([expect.not.objectContaining({ type: "terminal" })]);
  const { about, open } = await editor(space, { clientCapabilities: { auth: { terminal: true } } });
  await expect(open()).rejects.toMatchObject({ code: -32000, message: expect.stringContaining("pith login") });
  const [{ type, args }] = about.authMethods;
  const login = await space.run(["--mode", "acp", ...args], { stdin: Buffer.from("xai\nmade-up-key\n") });
  expect([type, login.code]).toEqual(["terminal", 0]);
  expect((await open()).configOptions.find(({ id }) => id === "model").currentValue).toStartWith("xai/");
});

test.each([
  [{ text: "Cut", finish: "length" }, [], "max_tokens"],
  [call("bash", { command: "true" }), ["--max-turns", "1"], "max_turn_requests"],
  [() => new Response("", { status: 401 }), [], -32000],
  [() => Response.json({ error: { message: "No." } }, { status: 400 }), [], -32603],
])("the reply %j with the flags %j ends the turn with %s", async (reply, args, ending) => {
  const session = await (await editor(workspace({ script: reply }), { args })).open();
  expect(await session.prompt("go").catch(({ code }) => code)).toBe(ending);
});

test("bad messages get their errors, and every request is answered before pith exits", async () => {
  const space = workspace();
  const request = (id, method, params) => JSON.stringify({ jsonrpc: "2.0", id, method, params });
  const lines = [
    "{",
    "[]",
    "",
    request(1, "constructor", {}),
    request(2, "session/new", { cwd: "relative", mcpServers: [] }),
    request(3, "session/prompt", { sessionId: "x", prompt: [{ type: "smell" }] }),
    request(4, "session/load", { sessionId: "../x.jsonl", cwd: space.cwd, mcpServers: [] }),
    request(undefined, "_unknown/notification", {}),
    request("last", "session/new", { cwd: space.cwd, mcpServers: [] }),
  ];
  const { stdout, code } = await space.run(["--mode", "acp"], { stdin: Buffer.from(lines.join("\r\n")) });
  const answers = Bun.JSONL.parse(stdout).flatMap(({ id, error, method }) => (method ? [] : `${id} ${error?.code}`));
  expect([code, answers.sort()]).toEqual([
    0,
    ["1 -32601", "2 -32602", "3 -32602", "4 -32002", "last undefined", "null -32600", "null -32700"],
  ]);
});

test.each(["stdin", "SIGTERM"])("an editor that leaves by %s leaves no command running", async (how) => {
  const space = workspace({ script: [call("bash", { command: "echo $$ > pid; exec sleep 1000" })] });
  const { open, child } = await editor(space);
  (await open()).prompt("go").catch(() => {});
  const pid = await until(() => existsSync(join(space.cwd, "pid")) && Number(read(space.cwd, "pid")));
  if (how === "stdin") child.stdin.end();
  else child.kill(how);
  await child.exited;
  expect(() => process.kill(pid, 0)).toThrow();
});

test("a huge buffer is capped, and a replay shows the prompt without it", async () => {
  const space = workspace({ script: ["Seen."] });
  const { open } = await editor(space);
  const { sessionId, prompt } = await open();
  const resource = { uri: "untitled:1", text: "line\n".repeat(1_000_000) };
  await prompt([
    { type: "text", text: "Read " },
    { type: "resource", resource },
  ]);
  expect(lastSent(space).length).toBeLessThan(100_000);
  expect((await open({ sessionId }, "session/load")).text("user_message_chunk")).toBe("Read untitled:1");
});

test.if(runsWithoutWarning)("calls that a server gives one id stay apart, and a notice stays text", async () => {
  const tool_calls = [{ index: 0, id: "same", function: { name: "bash", arguments: '{"command":"true"}' } }];
  const body = `data: ${JSON.stringify({ choices: [{ delta: { tool_calls }, finish_reason: "tool_calls" }] })}\n\n`;
  const same = () => new Response(body, { headers: { "content-type": "text/event-stream" } });
  const config = {
    "extensions/say.ts": 'export default (pi) => pi.on("agent_end", (_, ctx) => ctx.ui.notify("2*3*4 <b> `a*b`"));',
  };
  const { open, updates } = await editor(workspace({ script: [same, same, "Done."], config }));
  const session = await open();
  await session.prompt("go");
  expect(new Set(updates("tool_call$").map(({ toolCallId }) => toolCallId)).size).toBe(2);
  expect(session.text()).toBe("Done.\n\n2\\*3\\*4 \\<b> `a*b`\n\n");
});

test("an extension keeps its state apart for each session", async () => {
  const counter =
    'let n = 0; export default (pi) => pi.registerCommand("count", { handler: (_, ctx) => ctx.ui.notify("n=" + ++n) });';
  const { open } = await editor(workspace({ config: { "extensions/count.ts": counter } }));
  const sessions = await Promise.all([open(), open()]);
  for (const session of sessions) await session.prompt("/count");
  expect(sessions.map((session) => session.text().trim())).toEqual(["n=1", "n=1"]);
});

test("a diff shows a newline that was added at the end, and says when it is not whole", async () => {
  const calls = [
    { name: "edit", args: { path: "a.txt", edits: [{ oldText: "one", newText: "one\n" }] } },
    { name: "write", args: { path: "big.txt", content: "a line of text\n".repeat(5000) } },
  ];
  const { open, updates } = await editor(workspace({ script: [{ calls }, "Done."], files: { "a.txt": "one" } }));
  await (await open()).prompt("go");
  const ends = updates("tool_call_update").filter(({ status }) => status === "completed");
  expect(ends.map(({ content }) => content)).toContainEqual([
    expect.objectContaining({ oldText: "one", newText: "one\n" }),
  ]);
  expect(JSON.stringify(ends)).toContain("The rest of the diff is left out.");
});

test("a model that stops while its job runs is told so once", async () => {
  const space = workspace({ script: [call("bash", { command: "sleep 1000", background: true }), "Done.", "Done."] });
  expect(await (await (await editor(space)).open()).prompt("go")).toBe("end_turn");
  expect([space.requests.length, lastSent(space)]).toEqual([3, expect.stringContaining("is still running")]);
});
