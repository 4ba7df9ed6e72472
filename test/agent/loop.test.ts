import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { textOf, userMessage } from "../../src/index.ts";
import { calls, scriptedAgent, tool } from "./harness.ts";

const lastText = (request) => textOf(request.messages.at(-1).content);

describe("a turn", () => {
  test("calls its hooks in the documented order", async () => {
    const order = [];
    const note = (name, answer) => (value) => {
      order.push(name);
      return answer ? value : undefined;
    };
    const { agent, on } = scriptedAgent([calls("a"), "done"], {
      tools: [tool("a", note("execute"))],
      beforeRequest: note("beforeRequest"),
      transformContext: note("transformContext", true),
      convertToLlm: note("convertToLlm", true),
      beforeToolCall: note("beforeToolCall"),
      afterToolCall: note("afterToolCall"),
      prepareNextTurn: note("prepareNextTurn"),
      shouldStopAfterTurn: note("shouldStopAfterTurn"),
    });
    on("turn_end", note("turn_end"));
    await agent.prompt("go");
    const request = ["beforeRequest", "transformContext", "convertToLlm"];
    const ending = ["turn_end", "prepareNextTurn", "shouldStopAfterTurn"];
    expect(order).toEqual([...request, "beforeToolCall", "execute", "afterToolCall", ...ending, ...request, ...ending]);
  });

  test("sends what transformContext gives, and keeps the context as it was", async () => {
    const transformContext = (messages) => [...messages, userMessage("only this once")];
    const { agent, requests, texts } = scriptedAgent(["ok"], { transformContext });
    await agent.prompt("go");
    expect(lastText(requests[0])).toBe("only this once");
    expect(texts("user")).toEqual(["go"]);
  });

  test("uses the context, model and thinking level that prepareNextTurn swaps in", async () => {
    const { agent, requests } = scriptedAgent([calls("a"), "done"], {
      tools: [tool("a")],
      prepareNextTurn: () => ({
        messages: [userMessage("fresh")],
        model: { ...agent.state.model, id: "other" },
        thinkingLevel: "high",
      }),
    });
    await agent.prompt("go");
    expect(requests[1]).toMatchObject({
      messages: [{ content: "fresh" }],
      model: { id: "other" },
      thinkingLevel: "high",
    });
  });

  test("is the last when shouldStopAfterTurn says so, with every call answered", async () => {
    const halt = { kind: "limit", reason: "enough" };
    const { agent, requests, texts } = scriptedAgent([calls("a")], {
      tools: [tool("a")],
      shouldStopAfterTurn: () => halt,
    });
    expect(await agent.prompt("go")).toBe(halt);
    expect(requests).toHaveLength(1);
    expect(texts("toolResult")).toEqual(["a done"]);
  });

  test("that fails runs none of its calls, and is asked again only while recover agrees", async () => {
    const cut = { ...calls("a"), stopReason: "error", failure: { kind: "network" } };
    const { agent, requests, texts } = scriptedAgent([cut, cut, cut], {
      tools: [tool("a")],
      recover: (_, attempt) => attempt < 2,
    });
    expect(await agent.prompt("go")).toMatchObject({ kind: "error" });
    expect(requests).toHaveLength(2);
    expect(texts("toolResult")).toEqual([]);
  });

  test("that is asked again has the steering that came during the wait", async () => {
    const failed = { text: "", stopReason: "error", failure: { kind: "network" } };
    const { agent, requests } = scriptedAgent([failed, "ok"], {
      recover() {
        agent.steer("do not delete it");
        return true;
      },
    });
    await agent.prompt("delete it");
    expect(requests.map(({ messages }) => JSON.stringify(messages).includes("do not"))).toEqual([false, true]);
  });

  test("whose hook throws still ends the run with its events", async () => {
    const { agent, events } = scriptedAgent([], { transformContext: () => Promise.reject(new Error("broken hook")) });
    expect(await agent.prompt("go")).toEqual({ kind: "error", reason: "broken hook" });
    expect(events.slice(-2).map((event) => event.type)).toEqual(["agent_end", "agent_settled"]);
    expect(agent.running).toBe(false);
  });
});

describe("the queues", () => {
  test.each([
    ["steering", "steer"],
    ["followUps", "followUp"],
  ])("%s drains one at a time, or all at once", async (queue, method) => {
    for (const [mode, sizes] of [
      ["one-at-a-time", [1, 3, 5]],
      ["all", [1, 4]],
    ]) {
      const { agent, requests, on } = scriptedAgent(["1", "2", "3"]);
      agent[queue].mode = mode;
      const stop = on("turn_end", () => {
        stop();
        agent[method]("x");
        agent[method]("y");
      });
      await agent.prompt("go");
      expect(requests.map((request) => request.messages.length)).toEqual(sizes);
    }
  });

  test("survive an abort, until they are cleared", async () => {
    const { agent, on } = scriptedAgent([calls("a")], { tools: [tool("a")] });
    on("tool_execution_end", () => {
      agent.steer("s");
      agent.followUp("f");
      agent.abort();
    });
    expect(await agent.prompt("go")).toMatchObject({ kind: "aborted" });
    expect(agent.clearQueues()).toMatchObject({ steering: [{ content: "s" }], followUps: [{ content: "f" }] });
    expect(agent.hasQueued).toBe(false);
  });

  test("hold a message that is sent at any moment until it is delivered, exactly once", async () => {
    const moment = fc.nat(40);
    const property = fc.asyncProperty(moment, moment, fc.boolean(), async (sendAt, abortAt, steers) => {
      const { agent, events, texts } = scriptedAgent([calls("a"), "one", "two"], { tools: [tool("a")] });
      let seen = 0;
      const unsubscribe = agent.subscribe(() => {
        const now = seen++;
        if (now === abortAt) agent.abort();
        if (now === sendAt) agent[steers ? "steer" : "followUp"]("late");
      });
      const halt = await agent.prompt("go");
      unsubscribe();
      const waiting = Object.values(agent.clearQueues()).flat().length;
      const delivered = texts("user").filter((text) => text === "late").length;
      expect(delivered + waiting).toBe(seen > sendAt ? 1 : 0);
      if (!halt && events[sendAt]?.type !== "agent_settled") expect(waiting).toBe(0);
    });
    await fc.assert(property, { seed: 1, numRuns: 300 });
  });

  test("are the way in while the agent runs", async () => {
    const { agent } = scriptedAgent(["ok"]);
    const first = agent.prompt("one");
    await expect(agent.prompt("two")).rejects.toThrow("steer()");
    await first;
  });
});

describe("a model that gets nowhere", () => {
  test("is warned after five equal calls and results, then stopped", async () => {
    const { agent, requests } = scriptedAgent(Array(20).fill(calls("a")), { tools: [tool("a")] });
    expect(await agent.prompt("go")).toMatchObject({ kind: "stuck" });
    expect(requests.map((request) => lastText(request).includes("same call"))).toEqual([
      ...Array(5).fill(false),
      true,
      true,
    ]);
  });

  test("may repeat a call whose result changes", async () => {
    let count = 0;
    const { agent, texts } = scriptedAgent([...Array(12).fill(calls("a")), "done"], {
      tools: [tool("a", () => `poll ${count++}`)],
    });
    expect(await agent.prompt("go")).toBeUndefined();
    expect(texts("custom")).toEqual([]);
  });

  test.each([
    ["nothing", ""],
    ["only thinking", { thinking: "hm" }],
    ["Hermes markup", '<tool_call>\n{"name": "read", "arguments": {}}\n</tool_call>'],
    ["Qwen markup", "Let me look.\n<function=read>\n<parameter=path>a</parameter>"],
    ["Mistral markup", '[TOOL_CALLS]read[ARGS]{"path":"a"}'],
    ["bare JSON", '{\n  "name": "read",\n  "arguments": {"path": "a"}\n}'],
    ["markup in its reasoning", { thinking: '<tool_call>{"name":"read"}</tool_call>' }],
  ])("is nudged twice for %s, then stopped, and nothing runs", async (_, reply) => {
    const { agent, texts } = scriptedAgent(Array(9).fill(reply), { tools: [tool("read")] });
    expect(await agent.prompt("go")).toMatchObject({ kind: "stuck" });
    expect(texts("custom")).toHaveLength(2);
    expect(texts("toolResult")).toEqual([]);
  });

  test.each([
    'It looks like:\n```\n<tool_call>{"name":"read"}</tool_call>\n```',
    "Qwen writes `<function=read>` for that.",
    "The <tool_call> tag opens a call.",
  ])("is not suspected for quoting: %j", async (reply) => {
    const { agent, requests } = scriptedAgent([reply], { tools: [tool("read")] });
    expect(await agent.prompt("go")).toBeUndefined();
    expect(requests).toHaveLength(1);
  });
});
