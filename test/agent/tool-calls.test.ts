import { expect, test } from "bun:test";
import { textResult } from "../../src/index.ts";
import { calls, scriptedAgent, tool } from "./harness.ts";

test("a batch runs in parallel, reports each end at once, and enters the context in call order", async () => {
  const fastEnded = Promise.withResolvers();
  const tools = [tool("slow", () => fastEnded.promise), tool("fast")];
  const { agent, events, texts, on } = scriptedAgent([calls("slow", "fast"), "ok"], { tools });
  on("tool_execution_end", () => fastEnded.resolve("slow done"));
  await agent.prompt("go");
  expect(events.filter((e) => e.type === "tool_execution_end").map((e) => e.toolName)).toEqual(["fast", "slow"]);
  expect(texts("toolResult")).toEqual(["slow done", "fast done"]);
});

test("one sequential tool makes the whole batch sequential", async () => {
  const log = [];
  const logged = (name, more) =>
    tool(
      name,
      async () => {
        log.push(`${name} starts`);
        await new Promise(setImmediate);
        log.push(`${name} ends`);
      },
      more,
    );
  const tools = [logged("a"), logged("b"), logged("c", { executionMode: "sequential" })];
  await scriptedAgent([calls("a", "b", "c"), "ok"], { tools }).agent.prompt("go");
  expect(log).toEqual(["a", "b", "c"].flatMap((name) => [`${name} starts`, `${name} ends`]));
});

test("an unknown tool, a throw and a result without content become errors that the model reads", async () => {
  const tools = [
    tool("throws", () => Promise.reject(new Error("use a full path"))),
    tool("empty", null, { execute() {} }),
  ];
  const { agent, requests } = scriptedAgent([calls("nope", "throws", "empty"), "ok"], { tools });
  await agent.prompt("go");
  expect(requests[1].messages.slice(-3).map((result) => [result.isError, result.content[0].text])).toEqual([
    [true, 'There is no tool named "nope". Use one of: throws, empty.'],
    [true, "use a full path"],
    [true, expect.stringContaining("no `content`")],
  ]);
});

test.each([
  ["blocks", () => ({ block: "not here" })],
  ["throws", () => Promise.reject(new Error("not here"))],
])("a before-hook that %s keeps the call from running", async (_, beforeToolCall) => {
  let ran = false;
  const tools = [tool("a", () => (ran = true))];
  const { agent, texts } = scriptedAgent([calls("a"), "ok"], { tools, beforeToolCall });
  await agent.prompt("go");
  expect([ran, texts("toolResult")]).toEqual([false, ["not here"]]);
});

test("an after-hook replaces the result, and when it throws the raw result is withheld", async () => {
  const afterToolCall = (call) => (call.name === "a" ? textResult("masked") : Promise.reject(new Error("no mask")));
  const { agent, texts } = scriptedAgent([calls("a", "b"), "ok"], { tools: [tool("a"), tool("b")], afterToolCall });
  await agent.prompt("go");
  expect(texts("toolResult")).toEqual(["masked", "no mask"]);
});

test("an abort ends the run even when a tool never returns, and later calls do not start", async () => {
  const hangs = () => new Promise(() => agent.abort());
  const { agent, texts } = scriptedAgent([calls("hangs", "b")], { tools: [tool("hangs", hangs), tool("b")] });
  expect(await agent.prompt("go")).toMatchObject({ kind: "aborted" });
  expect(texts("toolResult")).toEqual([
    expect.stringContaining("effect is unknown"),
    expect.stringContaining("Not run"),
  ]);
});

test("updates do not pile up behind a slow listener, and none follows the end", async () => {
  let late;
  const chatty = (_id, _args, _signal, onUpdate) => {
    for (let i = 0; i < 1000; i++) onUpdate(textResult(String(i)));
    late = onUpdate;
  };
  const { agent, events, on } = scriptedAgent([calls("a"), "ok"], { tools: [tool("a", chatty)] });
  on("tool_execution_update", async () => {});
  await agent.prompt("go");
  late(textResult("late"));
  expect(events.filter((event) => event.type === "tool_execution_update")).toHaveLength(1);
});

test("a batch whose every result says terminate ends the task", async () => {
  const last = tool("submit", null, { execute: async () => ({ ...textResult("saved"), terminate: true }) });
  const { agent, requests } = scriptedAgent([calls("submit", "a"), calls("submit")], { tools: [last, tool("a")] });
  expect(await agent.prompt("go")).toBeUndefined();
  expect(requests).toHaveLength(2);
});

const EFFECTS = {
  command: { command: "true" },
  wait: { reads: [], waits: true },
  readA: { reads: ["/p/a"] },
  readFolder: { reads: ["/p"] },
  writeA: { writes: ["/p/a"] },
  writeB: { writes: ["/p/b"] },
  undeclared: {},
};

test.each([
  ["command", "command", "in order"],
  ["command", "readA", "in order"],
  ["writeA", "command", "in order"],
  ["wait", "readA", "in order"],
  ["writeA", "readA", "in order"],
  ["readA", "writeA", "in order"],
  ["writeA", "readFolder", "in order"],
  ["undeclared", "readA", "in order"],
  ["writeA", "undeclared", "in order"],
  ["readA", "readA", "together"],
  ["writeA", "writeB", "together"],
  ["readA", "writeB", "together"],
])("%s and then %s are judged and run %s", async (first, second, how) => {
  const log = [];
  const slow = () => new Promise(setImmediate).then(() => void log.push("first ends"));
  const tools = [
    tool("first", slow, { effects: () => EFFECTS[first] }),
    tool("second", undefined, { effects: () => EFFECTS[second] }),
  ];
  const beforeToolCall = ({ name }) => void (name === "second" && log.push("second is judged"));
  await scriptedAgent([calls("first", "second"), "ok"], { tools, beforeToolCall }).agent.prompt("go");
  expect(log[0]).toBe(how === "together" ? "second is judged" : "first ends");
});

test("a tool's name in another case is that tool, also for the hooks", async () => {
  const judged = [];
  const beforeToolCall = ({ name }) => void judged.push(name);
  const { agent, texts } = scriptedAgent([calls("Read"), "ok"], { tools: [tool("read")], beforeToolCall });
  await agent.prompt("go");
  expect([judged, texts("toolResult")]).toEqual([["read"], ["read done"]]);
});
