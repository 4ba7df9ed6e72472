// What every provider promises. Bodies arrive one byte at a time, so each stream is split at every byte.

import { beforeEach, describe, expect, spyOn, test } from "bun:test";
import { fauxProvider, toolCallsOf, userMessage } from "../../src/index.ts";
import { afterTest } from "../support/scratch.ts";
import { ask, IMAGE, joined, KEY, mock, resultFor } from "./harness.ts";
import { APIS, endless, eventsOf, frame, SIGNATURE, streamed } from "./streams.ts";

const COST = { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 };
const CALLS = [
  { name: "read", args: { path: "naïve/文件 🦊.txt" } },
  { name: "bash", args: { command: 'echo "a\nb"', timeout: 5 } },
  { name: "list", args: {} },
];
const EVERYTHING = {
  thinking: "Let me think 🤔 about it first.",
  text: "Héllo,\u2028世界 👩‍👩‍👧\n\ndata: done",
  calls: CALLS,
};

beforeEach(() => {
  const real = fetch;
  async function* bytesOf(body) {
    for await (const chunk of body) for (const byte of chunk) yield Uint8Array.of(byte);
  }
  const spy = spyOn(globalThis, "fetch").mockImplementation(async (...args) => {
    const response = await real(...args);
    return new Response(ReadableStream.from(bytesOf(response.body)), response);
  });
  afterTest(() => spy.mockRestore());
});

/** `ending` says how the stream goes wrong after the reply's content: "cut", "error" or "hang". */
function subject(api, reply, ending) {
  if (api === "faux") {
    const failure = ending === "cut" || ending === "error" ? { kind: "network" } : undefined;
    const faux = fauxProvider([{ ...reply, failure, stopReason: reply.length && "length" }], { model: { cost: COST } });
    return { model: faux.model, ask: (...args) => ask(faux.provider, faux.model, ...args) };
  }
  const events = eventsOf(api, reply);
  const unfinished = events.slice(0, { "openai-completions": -3, "anthropic-messages": -2 }[api] ?? -1);
  const error = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
  const body = frame(api, { cut: unfinished, hang: unfinished, error: [...unfinished, error] }[ending] ?? events);
  return mock(api, () => (ending === "hang" ? endless(body) : streamed(body)), { model: { cost: COST } });
}

describe.each([...APIS, "faux"])("%s", (api) => {
  test("gives text, and says which model wrote it", async () => {
    const { ask, model } = subject(api, { text: EVERYTHING.text });
    const reply = await ask();
    expect(reply).toMatchObject({ stopReason: "stop", api, provider: model.provider, model: model.id });
    expect(reply.content).toMatchObject([{ type: "text", text: EVERYTHING.text }]);
  });

  test("gives thinking, text and parallel calls in order", async () => {
    const reply = await subject(api, EVERYTHING).ask();
    expect(reply.stopReason).toBe("toolUse");
    expect(reply.content.map((block) => block.type)).toEqual(["thinking", "text", "toolCall", "toolCall", "toolCall"]);
    expect(joined(reply, "thinking")).toBe(EVERYTHING.thinking);
    expect(toolCallsOf(reply).map(({ name, arguments: args }) => ({ name, args }))).toEqual(CALLS);
    expect(new Set(toolCallsOf(reply).map((call) => call.id)).size).toBe(3);
  });

  test("tells of each block as a start, deltas that add up to it, and an end", async () => {
    const reply = await subject(api, EVERYTHING).ask();
    for (const [index, block] of reply.content.entries()) {
      const own = reply.events.filter((event) => event.contentIndex === index);
      const kind = block.type.toLowerCase();
      expect(own.map((event) => event.type).join(" ")).toMatch(
        new RegExp(`^${kind}_start( ${kind}_delta)+ ${kind}_end$`),
      );
      expect(own.map((event) => event.delta ?? "").join("")).toBe(block[block.type] ?? JSON.stringify(block.arguments));
    }
  });

  test("counts and prices tokens, with cached ones apart", async () => {
    const cacheRead = 5000;
    const cacheWrite = api === "ollama-chat" || api === "google-generative-ai" ? 0 : 400;
    const counts = { input: 1000, output: 200, cacheRead, cacheWrite };
    const { usage } = await subject(api, { text: "Hi", usage: counts }).ask();
    expect(usage).toMatchObject({ ...counts, totalTokens: 1200 + cacheRead + cacheWrite });
    expect(usage.cost.total).toBeCloseTo(0.002 + 0.002 + cacheRead * 0.2e-6 + cacheWrite * 2.5e-6, 9);
  });

  test("says when the limit cut the reply, even one with calls", async () => {
    expect((await subject(api, { ...EVERYTHING, length: true }).ask()).stopReason).toBe("length");
  });

  test.each(["cut", "error"])("a stream that ends in a %s is a failure to retry, not an answer", async (ending) => {
    const reply = await subject(api, EVERYTHING, ending).ask();
    expect(reply).toMatchObject({ stopReason: "error", failure: { kind: "network" } });
    expect(reply.errorMessage).not.toContain("{");
  });

  test("an abort ends the reply and keeps the text so far", async () => {
    const controller = new AbortController();
    const onEvent = (event) => void (event.type === "text_delta" && controller.abort());
    const reply = await subject(api, { text: "A long answer ".repeat(9) }, "hang").ask(
      { signal: controller.signal },
      onEvent,
    );
    expect(reply.stopReason).toBe("aborted");
    expect(joined(reply, "text")).toStartWith("A long answer");
  });

  test("a request that is already aborted gives nothing", async () => {
    const { ask, requests = [] } = subject(api, EVERYTHING);
    expect(await ask({ signal: AbortSignal.abort() })).toMatchObject({ stopReason: "aborted", content: [] });
    expect(requests).toEqual([]);
  });

  test("waits for a slow reader", async () => {
    let reading = 0;
    let most = 0;
    await subject(api, EVERYTHING).ask({}, async () => {
      most = Math.max(most, ++reading);
      await new Promise(setImmediate);
      reading--;
    });
    expect(most).toBe(1);
  });
});

describe.each(APIS)("a request over %s", (api) => {
  const listOf = ({ body }) => body.messages ?? body.input ?? body.contents;
  const unmarked = (value) =>
    JSON.parse(JSON.stringify(value, (key, field) => (key === "cache_control" ? undefined : field)));

  async function converse() {
    const { ask, requests } = subject(api, EVERYTHING);
    const messages = [userMessage([{ type: "text", text: "Look" }, IMAGE])];
    for (let turn = 0; turn < 3; turn++) {
      const reply = await ask({ messages, thinkingLevel: "high" });
      const [first, ...rest] = toolCallsOf(reply);
      messages.push(reply, resultFor(first, [IMAGE]), ...rest.map((call) => resultFor(call)));
    }
    return requests;
  }

  test("carries the key in a header, the prompt, the tools, images and results", async () => {
    const [, second] = await converse();
    expect(Object.values(second.headers).join()).toContain(KEY);
    expect(second.path).not.toContain(KEY);
    for (const words of ["Be brief.", "Reads a file", "Result of bash", "Result of list"])
      expect(second.text).toContain(words);
    expect(second.text.split(IMAGE.data)).toHaveLength(3);
  });

  test("replays the model's own reasoning exactly", async () => {
    const [, second] = await converse();
    expect(second.text).toContain(JSON.stringify(api === "ollama-chat" ? EVERYTHING.thinking : SIGNATURE));
  });

  test("only grows at the end", async () => {
    const [, second, third] = await converse();
    expect(unmarked(listOf(third).slice(0, listOf(second).length))).toEqual(unmarked(listOf(second)));
    const rest = ({ body: { messages, input, contents, ...fields } }) => fields;
    expect(rest(third)).toEqual(rest(second));
  });
});
