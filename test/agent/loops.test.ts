// Loops that are not one call repeated exactly, and the things that only look like one.

import { expect, setSystemTime, test } from "bun:test";
import { App } from "../../src/index.ts";
import { withoutLoop } from "../../src/shared/progress-guard.ts";
import { bash, callSpace } from "../support/calls.ts";
import { workspace } from "../support/pith.ts";
import { afterTest } from "../support/scratch.ts";
import { calls, scriptedAgent, tool } from "./harness.ts";

const rounds = (count, ...names) => Array.from({ length: count }, () => names.map((name) => calls(name))).flat();

test.each([[["a", "b"]], [["a", "b", "b", "c", "a"]]])("calls that take turns as %j are stopped", async (names) => {
  const { agent, requests } = scriptedAgent(rounds(50, ...names), { tools: ["a", "b", "c"].map((name) => tool(name)) });
  expect(await agent.prompt("go")).toMatchObject({ kind: "stuck" });
  expect(requests.length).toBeLessThan(22);
});

test("results that differ only in their timing are the same result", async () => {
  let run = 0;
  const tools = [tool("test", () => `12:00:${10 + run} 1 failed in ${++run}.5ms`)];
  expect(await scriptedAgent(rounds(50, "test"), { tools }).agent.prompt("go")).toMatchObject({ kind: "stuck" });
});

test("one check between changes, or a second look at many files, is no loop", async () => {
  let edits = 0;
  const files = [..."0123456789"];
  const tools = [tool("edit", () => `edit ${edits++}`), tool("check"), ...files.map((name) => tool(name))];
  const { agent, texts } = scriptedAgent([...rounds(12, "edit", "check"), ...rounds(3, ...files), "done"], { tools });
  expect([await agent.prompt("go"), texts("custom")]).toEqual([undefined, []]);
});

test("polls and waits are no loop", async () => {
  const polls = Array(9).fill(bash("sleep 0.01; test -e ready"));
  const waits = Array(9).fill(bash(undefined, { job: 1, timeout: 0.01 }));
  const start = bash("echo up; sleep 600", { until: "up" });
  const { code, results } = await callSpace().headless([...polls, start, ...waits]);
  expect([code, results.length]).toEqual([0, 19]);
});

test.each([
  '```json\n{"name": "read", "arguments": {"path": "a"}}\n```',
  '```\n[{"type": "function", "function": {"arguments": "{}", "name": "Read"}}]\n```',
  '{"tool": "read", "args": {}}',
  'To do that, I will use `read`:\n\n```json\n{\n  "name": "read",\n  "arguments": {"path": "a"}\n}\n```\n\nThis reads it.',
  'Let me look.\n{"name": "read", "arguments": {"path": "a"}}',
])("%j is a call that did not run", async (reply) => {
  const { agent } = scriptedAgent(Array(3).fill(reply), { tools: [tool("read")] });
  expect(await agent.prompt("go")).toMatchObject({ kind: "stuck", reason: expect.stringContaining("as text") });
});

test.each([
  '```json\n{"name": "read", "version": "1"}\n```',
  'Like so:\n```\n{"name":"read","arguments":{}}\n```',
  'Let me show you an example:\n```json\n{"name":"read","arguments":{"path":"a"}}\n```',
  'The log holds:\n```json\n{"name":"read","arguments":{"path":"a"}}\n```\nLet me know if you need more.',
])("%j is an answer", async (reply) => {
  expect(await scriptedAgent([reply], { tools: [tool("read")] }).agent.prompt("go")).toBeUndefined();
});

test.each(["text", "thinking"])("%s that repeats until it is cut off is not sent back whole", async (kind) => {
  const space = callSpace();
  const reply = { [kind]: `Let me see. ${"I will fix it now. ".repeat(6000)}I wi`, finish: "length" };
  expect((await space.headless([reply])).code).toBe(0);
  expect(JSON.stringify(space.requests[1].messages).length).toBeLessThan(3000);
  expect(space.requests[1].messages.at(-1).content).toContain("repeated itself");
});

const cutOffWrite = (content) => ({ calls: [{ name: "write", args: { path: "a", content } }], finish: "length" });

test("replies that keep hitting the output limit are stopped at the third, though no two are alike", async () => {
  const space = callSpace();
  const { code, stderr } = await space.headless(["one", "two", "three", "four"].map(cutOffWrite));
  expect([code, space.requests.length, stderr]).toEqual([1, 3, expect.stringContaining("maxTokens")]);
});

test("replies that hit the output limit between calls that ran are no loop", async () => {
  const steps = ["one", "two", "three", "four"].flatMap((word) => [cutOffWrite(word), bash(`echo ${word}`)]);
  expect(await callSpace().headless(steps)).toMatchObject({ code: 0, stdout: "done\n" });
});

test("a reply that repeats a call up to the output limit hears that, and not that it should send smaller pieces", async () => {
  const space = callSpace();
  await space.headless([{ calls: Array(4).fill({ name: "read", args: { path: "a" } }), finish: "length" }]);
  expect(space.requests[1].messages.at(-1).content).toContain("repeated itself");
  expect(JSON.stringify(space.requests[1].messages)).not.toContain("smaller pieces");
});

test("only a loop is shortened, and the words around it stay", () => {
  const list = Array.from({ length: 3000 }, (_, index) => `item ${index}`).join("\n");
  expect(withoutLoop(list)).toBe(list);
  expect(withoutLoop(`Start:${"ab;".repeat(5000)}End.`)).toBe("Start:ab;ab;\n[The same text came 5000 times.]\nEnd.");
});

test("one mistake with other numbers in it is a loop", async () => {
  const reads = Array.from({ length: 9 }, (_, n) => ({
    calls: [{ name: "read", args: { path: "a", offset: 100 + n } }],
  }));
  const { code, stderr } = await callSpace({ files: { a: "one\n" } }).headless(reads);
  expect([code, stderr]).toEqual([1, expect.stringContaining("kept repeating")]);
});

test("a model that stops right after a failed change is reminded once", async () => {
  const space = callSpace();
  const write = { calls: [{ name: "write", args: { path: ".", content: "x" } }] };
  const { stdout } = await space.headless([write, "Done successfully.", "It failed."]);
  expect(space.requests[2].messages.at(-1).content).toContain("last change to . failed");
  expect([stdout, space.requests.length]).toEqual(["It failed.\n", 3]);
});

const sameCall = (_, index) => ({
  tool_calls: [{ index, id: `c${index}`, function: { name: "bash", arguments: '{"command":"touch ran"}' } }],
});

test.each([
  ["words", [{ content: "I will fix it now. ".repeat(1000) }, { content: "I will" }]],
  ["calls", Array.from({ length: 20 }, sameCall)],
])("a reply that still repeats its %s after ten seconds is cut while it streams", async (_what, deltas) => {
  async function* neverEnding() {
    yield deltas.map((delta) => `data: ${JSON.stringify({ choices: [{ index: 0, delta }] })}\n\n`).join("");
    await new Promise(() => {});
  }
  const looping = new Response(ReadableStream.from(neverEnding()), {
    headers: { "content-type": "text/event-stream" },
  });
  const { cwd, home, env, requests } = workspace({ script: [looping, "Fixed."] });
  const app = new App({ cwd, home, env, mode: "print" });
  afterTest(() => app.close().finally(() => setSystemTime()));
  app.subscribe(({ assistantMessageEvent: event }) => {
    if (event?.delta) setSystemTime(Date.now() + 10_000);
  });
  await app.send({ type: "prompt", message: "go" });
  await app.send({ type: "wait_for_idle" });
  expect(requests[1].messages.at(-1).content).toContain("repeated itself");
  expect(JSON.stringify(requests[1].messages)).not.toContain("touch ran");
  expect(await app.send({ type: "get_last_assistant_text" })).toEqual({ text: "Fixed." });
});
