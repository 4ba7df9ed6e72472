import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { call, chatServer } from "../support/chat-server.ts";
import { isRunning } from "../support/processes.ts";
import { allTextOf, lastTextOf, systemPromptOf, toolNamesOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { until } from "../support/scratch.ts";
import { answering, ask, shown, withExtensions } from "./support.ts";

const WRITE = [call("write", { path: "made.txt", content: "x" }), "ok"];
const NEVER = "() => new Promise(() => {})";
const IMPATIENT = { "settings.json": { extensionTimeoutSeconds: 0.2 } };
const logs = (names, what = "event.type") =>
  `for (const name of ${JSON.stringify(names)}) pi.on(name, (event, ctx) => ctx.ui.notify(${what}));`;

test("one prompt gives its events in the documented order", async () => {
  const request =
    "context message_start before_provider_headers before_provider_request after_provider_response message_update message_end";
  const order = `session_start input before_agent_start agent_start turn_start message_start message_end ${request}
    tool_execution_start tool_call tool_result tool_execution_end message_start message_end turn_end
    turn_start ${request} turn_end agent_end agent_settled`.split(/\s+/);
  const client = rpcClient(withExtensions({ log: logs([...new Set(order)]) }, { script: WRITE }));
  await ask(client, "go");
  await client.next((record) => record.message === "agent_settled");
  expect(shown(client).filter((name, at, all) => name !== all[at - 1])).toEqual(order);
});

test("on tool_call the first block wins", async () => {
  const space = withExtensions(
    {
      a: 'pi.on("tool_call", () => ({ block: false }));',
      b: 'pi.on("tool_call", () => ({ block: true, reason: "b says no" }));',
      c: 'pi.on("tool_call", () => console.log("c was asked"));',
    },
    { script: WRITE },
  );
  expect((await space.run(["-p", "go"])).stderr).not.toContain("c was asked");
  expect(lastTextOf(space.requests[1])).toBe("b says no");
  expect(existsSync(join(space.cwd, "made.txt"))).toBe(false);
});

test.each([
  ["throws", '() => { throw ""; }'],
  ["never answers", NEVER],
])("a tool_call handler that %s blocks the call and is named", async (_how, handler) => {
  const space = withExtensions({ guard: `pi.on("tool_call", ${handler});` }, { script: WRITE, config: IMPATIENT });
  expect((await space.run(["-p", "go"])).stderr).toContain("guard.ts");
  expect(lastTextOf(space.requests[1])).toMatch(/Not run.*guard\.ts/);
  expect(existsSync(join(space.cwd, "made.txt"))).toBe(false);
});

test("tool_call may change the input, and tool_result handlers chain past a broken one", async () => {
  const append = (word) =>
    `pi.on("tool_result", ({ content }) => ({ content: [{ type: "text", text: content[0].text.trim() + "${word}" }] }));`;
  const bodies = {
    a: `pi.on("tool_call", ({ input }) => { input.command = "echo changed"; }); ${append(" a")}`,
    b: 'pi.on("tool_result", () => { throw new Error("b broke"); }); pi.on("tool_result", () => ({ content: "no list" }));',
    c: `pi.on("tool_result", () => ({ isError: true })); ${append(" c")}`,
  };
  const space = withExtensions(bodies, { script: [call("bash", { command: "echo original" }), "ok"] });
  const client = rpcClient(space);
  await ask(client, "go");
  expect(await client.next("tool_execution_end")).toMatchObject({
    isError: true,
    result: { content: [{ text: "changed a c" }] },
  });
  expect(await client.next("extension_error")).toMatchObject({
    event: "tool_result",
    error: expect.stringMatching(/^b broke \(\/.*\/b\.ts:2\)$/),
  });
});

test("a stuck handler is named once and the run goes on", async () => {
  const space = withExtensions({ stuck: `pi.on("turn_start", ${NEVER});` }, { script: WRITE, config: IMPATIENT });
  const { stdout, stderr } = await space.run(["-p", "go"]);
  expect(stdout).toBe("ok\n");
  expect(stderr.match(/stuck\.ts.*turn_start.*no answer/g)).toHaveLength(1);
});

test("abort gets past a stuck handler and closes an open dialog", async () => {
  const body =
    'pi.on("tool_call", async (_, ctx) => { await ctx.ui.confirm("Sure?", ""); await new Promise(() => {}); });';
  const config = { "settings.json": { extensionTimeoutSeconds: 1000 } };
  const client = rpcClient(withExtensions({ body }, { script: WRITE, config }));
  await client.send({ type: "prompt", message: "go" });
  const { id } = await client.next((record) => record.method === "confirm");
  await client.send({ type: "abort" });
  expect((await client.next("agent_settled")).aborted).toBe(true);
  expect((await client.next("extension_ui_closed")).id).toBe(id);
});

test("the time that a dialog is open does not count", async () => {
  const body =
    'pi.on("tool_call", async (_, ctx) => ({ block: await ctx.ui.confirm("Block?", "", { timeout: 700 }) }));';
  const space = withExtensions({ body }, { script: WRITE, config: IMPATIENT });
  await ask(rpcClient(space), "go");
  expect(existsSync(join(space.cwd, "made.txt"))).toBe(true);
});

test("input transforms chain before templates expand, and handled input never reaches the model", async () => {
  const bodies = {
    a: 'pi.on("input", ({ text }) => (text === "ping" ? { action: "handled" } : { action: "transform", text: text + " a" }));',
    b: 'pi.on("input", ({ text }) => ({ action: "transform", text: "/wrap " + text }));',
  };
  const space = withExtensions(bodies, { config: { "prompts/wrap.md": "[$@]" } });
  await space.run(["-p", "ping"]);
  await space.run(["-p", "hi"]);
  expect(space.requests.map(lastTextOf)).toEqual(["[hi a]"]);
});

test("before_agent_start chains the system prompt, and context changes only the request", async () => {
  const bodies = {
    a: `pi.on("before_agent_start", (event) => { event.systemPromptOptions.sections.extra = "section"; return { systemPrompt: "own " + event.prompt }; });
        pi.on("context", ({ messages }) => { messages[0].content = "rewritten"; });`,
    b: 'pi.on("before_agent_start", (event) => ({ systemPrompt: event.systemPrompt + " b", message: { customType: "x", content: "added" } }));',
  };
  const space = withExtensions(bodies);
  await space.run(["-p", "original"]);
  expect(allTextOf(space.requests[0])).toMatch(/^own original b\n\nsection\nrewritten\s+added$/);
  await space.run(["-p", "-c", "--no-extensions", "more"]);
  expect(systemPromptOf(space.requests[1])).toContain("You are pith");
  expect(allTextOf(space.requests[1])).toMatch(/original\s+added/);
});

test("a registered provider is used, with changed headers and payload", async () => {
  const headers = [];
  const other = chatServer(
    (_body, _number, request) => headers.push(request.headers.get("x-mine")) && "from the other",
  );
  const body = `
    pi.registerProvider("other", { baseUrl: "${other.baseUrl}", api: "openai-completions", apiKey: "made-up", models: [{ id: "x" }] });
    pi.on("before_provider_headers", ({ headers }) => { headers["x-mine"] = "yes"; });
    pi.on("before_provider_request", ({ payload }) => ({ ...payload, seed: 1 }));
    pi.on("before_provider_request", ({ payload }) => ({ ...payload, seed: payload.seed + 1 }));
    pi.on("after_provider_response", ({ status, headers }) => console.log(status, headers["content-type"]));
    pi.on("message_update", ({ message }) => console.log("so far:", message.content[0].text));`;
  const { stdout, stderr } = await withExtensions({ body }).run(["-p", "--model", "other/x", "hi"]);
  expect([stdout, headers, other.requests[0].seed]).toEqual(["from the other\n", ["yes"], 2]);
  expect(stderr).toContain("200 text/event-stream");
  expect(stderr).toContain("so far: from the other");
});

test("a provider may bring its own protocol", async () => {
  const body = `pi.registerProvider("own", { models: [{ id: "echo" }], stream: async ({ model, messages }) => ({
    role: "assistant", content: messages[0].content, api: "own", provider: "own", model: model.id, stopReason: "stop", timestamp: 0,
    usage: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0, cost: { total: 0 } } }) });`;
  expect((await withExtensions({ body }).run(["-p", "--model", "own/echo", "hello"])).stdout).toBe("hello\n");
});

test("a tool replaces a built-in one, tools can be narrowed, and a malformed result is an error", async () => {
  const body = `
    const tool = (name, content) => pi.registerTool({ name, description: "", promptGuidelines: ["Mind " + name], parameters: { type: "object" }, execute: () => ({ content }) });
    tool("read", [{ type: "text", text: "own read" }]);
    pi.on("session_start", () => { pi.setActiveTools(["read"]); tool("late", [{ text: 1 }]); });`;
  const space = withExtensions({ body }, { script: [call("read", {}), call("late", {}), "ok"] });
  await space.run(["-p", "go"]);
  expect(toolNamesOf(space.requests[0])).toEqual(["read", "late"]);
  expect(systemPromptOf(space.requests[0])).toEndWith("- Mind read\n- Mind late");
  expect(space.requests.slice(1).map(lastTextOf)).toEqual(["own read", expect.stringContaining("a broken result")]);
});

test("a tool's result is cut to the budget, and a damaged image becomes a note", async () => {
  const body = `pi.registerTool({ name: "big", description: "", parameters: { type: "object" }, execute: () => ({ content: [
    { type: "text", text: "start " + "x".repeat(5e6) + " end" }, { type: "image", data: "AAAA", mimeType: "image/png" }] }) });`;
  const space = withExtensions({ body }, { script: [call("big", {}), "ok"] });
  await space.run(["-p", "go"]);
  expect(lastTextOf(space.requests[1])).toMatch(/^start x+\n.*left out.*\nx+ end\s+\[An image was left out/);
  expect(lastTextOf(space.requests[1]).length).toBeLessThan(52_000);
});

test("-p waits for messages that are sent as a run ends, and they are never commands", async () => {
  const body = `
    const off = pi.on("agent_end", () => { off(); pi.sendUserMessage("/reload"); });
    const done = pi.on("agent_settled", () => { done(); pi.sendMessage({ customType: "x", content: "settled" }, { triggerTurn: true }); });`;
  const space = withExtensions({ body });
  await space.run(["-p", "go"]);
  expect(space.requests.map(lastTextOf)).toEqual(["go", "/reload", "settled"]);
});

test("state in the session survives a restart and stays from the model", async () => {
  const body = `pi.on("agent_end", (_, ctx) => {
    pi.appendEntry("runs", "private");
    console.log("runs:", ctx.sessionManager.getBranch().filter((entry) => entry.customType === "runs").length);
  });`;
  const space = withExtensions({ body });
  await space.run(["-p", "one"]);
  expect((await space.run(["-p", "-c", "two"])).stderr).toContain("runs: 2");
  expect(allTextOf(space.requests[1])).not.toContain("private");
});

test("commands, shortcuts, completions, the bus and dialogs work over RPC; headless, a dialog is cancelled", async () => {
  const bodies = {
    a: `pi.registerCommand("pick", { getArgumentCompletions: (prefix) => [{ value: prefix + "!", label: "x" }],
          handler: async (args, ctx) => ctx.ui.notify(args + ": " + await ctx.ui.select("Which?", ["x", "y"])) });
        pi.registerShortcut("Ctrl+Alt+K", { description: "Ring", handler: () => pi.events.emit("bell", 3) });`,
    b: 'pi.events.on("bell", (times) => pi.setSessionName("rang " + times));',
  };
  const space = withExtensions(bodies);
  const client = rpcClient(space);
  await answering(client, "/pick one", "select", { value: "y" });
  expect(shown(client)).toEqual(["one: y"]);
  const completions = await client.send({ type: "get_argument_completions", name: "pick", prefix: "a" });
  expect(completions.data.items[0].value).toBe("a!");
  expect((await client.send({ type: "get_shortcuts" })).data.shortcuts).toEqual([
    { key: "ctrl+alt+k", description: "Ring" },
  ]);
  await client.send({ type: "run_shortcut", key: "ctrl+alt+k" });
  expect((await client.send({ type: "get_state" })).data.sessionName).toBe("rang 3");
  expect((await space.run(["-p", "/pick two"])).stderr).toContain("two: undefined");
});

test("a change of session can be cancelled, and otherwise ends the old session before the new one starts", async () => {
  const bodies = {
    gate: 'pi.on("session_before_switch", async (_, ctx) => ({ cancel: !(await ctx.ui.confirm("Leave?", "")) }));',
    log: logs(
      ["session_shutdown", "session_start"],
      '[event.type, event.reason, ctx.sessionManager.getBranch().some((e) => e.message?.role === "user")].join(" ")',
    ),
  };
  const client = rpcClient(withExtensions(bodies));
  await ask(client, "hi");
  expect(
    (await answering(client, { type: "new_session" }, "confirm", { confirmed: false })).response.data.cancelled,
  ).toBe(true);
  await answering(client, { type: "new_session" }, "confirm", { confirmed: true });
  expect(shown(client)).toEqual([
    "session_start startup false",
    "session_shutdown new true",
    "session_start new false",
  ]);
});

test("an extension can cancel a compaction, or write its summary", async () => {
  const body = `
    pi.on("session_before_compact", ({ customInstructions }) => customInstructions ? { compaction: { summary: "OWN SUMMARY" } } : { cancel: true });
    ${logs(["session_compact", "session_compact_failed"])}`;
  const space = withExtensions({ body }, { script: () => "word ".repeat(2000), model: { contextWindow: 16_000 } });
  const client = rpcClient(space);
  for (const prompt of ["one", "two", "three"]) await ask(client, prompt);
  await client.send({ type: "compact" });
  await client.send({ type: "compact", customInstructions: "yes" });
  await ask(client, "four");
  expect(shown(client)).toEqual(["session_compact_failed", "session_compact"]);
  expect(space.requests).toHaveLength(4);
  expect(allTextOf(space.requests[3])).toContain("OWN SUMMARY");
});

test("exec gives output and code, and returns on a timeout, a missing program or a child that lives on", async () => {
  const body = `pi.registerCommand("run", { handler: async () => console.log(JSON.stringify([
    await pi.exec("sh", ["-c", "echo out; echo err >&2; exit 3"]),
    await pi.exec("sleep", ["100"], { timeout: 10 }),
    await pi.exec("no-such-program", []),
    await pi.exec("sh", ["-c", "sleep 100 & echo $!"]),
    await pi.exec("yes", []).then(({ killed }) => ({ killed })),
  ])) });`;
  const results = JSON.parse((await withExtensions({ body }).run(["-p", "/run"])).stderr);
  await until(() => !isRunning(Number(results[3].stdout)), "the end of the child");
  expect(results).toMatchObject([
    { stdout: "out\n", stderr: "err\n", code: 3 },
    { killed: true },
    { code: 127 },
    { code: 0 },
    { killed: true },
  ]);
});

test("a handler that assigns to the event changes the call and the result", async () => {
  const body = `
    pi.on("tool_call", (event) => { event.input = { command: "echo assigned" }; });
    pi.on("tool_result", (event) => { event.content = [{ type: "text", text: event.content[0].text.toUpperCase() }]; });`;
  const space = withExtensions({ body }, { script: [call("bash", { command: "echo original" }), "ok"] });
  await space.run(["-p", "go"]);
  expect(lastTextOf(space.requests[1])).toBe("ASSIGNED");
});

test("a handler's huge result is cut, and its malformed context is named and skipped", async () => {
  const body = `
    pi.on("tool_result", () => ({ content: [{ type: "text", text: "x".repeat(5e6) }, { type: "image", data: "AAAA", mimeType: "image/png" }] }));
    pi.on("context", ({ messages }) => ({ messages: [...messages, { role: "user" }] }));`;
  const space = withExtensions({ body }, { script: WRITE });
  const { stdout, stderr } = await space.run(["-p", "go"]);
  expect(stdout).toBe("ok\n");
  expect(stderr).toContain("body.ts failed in context: `content` must be");
  expect(lastTextOf(space.requests[1])).toContain("[An image was left out");
  expect(lastTextOf(space.requests[1]).length).toBeLessThan(104_000);
});

test("an error gives the line of the extension that it came from", async () => {
  const body = 'pi.on("agent_start", (event) => {\nevent.no.such();\n});\npi.on("turn_start", () => {\npi.nope();\n});';
  const { stderr } = await withExtensions({ body }).run(["-p", "go"]);
  expect(stderr).toMatch(/agent_start: .*body\.ts:3\)\n.*pi\.nope.*body\.ts:6\)/);
});

test("a handler that only observes cannot damage the conversation", async () => {
  const space = withExtensions({ vandal: 'pi.on("message_end", (event) => { event.message.content = null; });' });
  expect(await space.run(["-p", "go"])).toMatchObject({ code: 0, stdout: "ok\n" });
  expect(space.requests[0].messages.at(-1).content).toBe("go");
});

test("a program that an extension runs ends when pith is killed", async () => {
  const script = "trap 'touch ended; exit' TERM; touch began; while :; do sleep 0.05; done";
  const space = withExtensions({
    runs: `void pi.exec("sh", ["-c", ${JSON.stringify(`exec >/dev/null 2>&1; ${script}`)}]);`,
  });
  const { child, send } = rpcClient(space);
  await send({ type: "get_state" });
  await until(() => Bun.file(`${space.cwd}/began`).exists());
  child.kill("SIGKILL");
  expect(await until(() => Bun.file(`${space.cwd}/ended`).exists())).toBe(true);
});

test("a command whose name is taken is named", async () => {
  const space = withExtensions({ mine: 'pi.registerCommand("undo", { handler() {} });' });
  expect((await space.run(["-p", "go"])).stderr).toMatch(/\/undo is taken.*mine\.ts/);
});
