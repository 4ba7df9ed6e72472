import { expect, test } from "bun:test";
import fc from "fast-check";
import { readEvents } from "../../src/core/io/sse.ts";
import { Reply } from "../../src/core/model/reply.ts";
import { fauxProvider, toolCallsOf, userMessage } from "../../src/index.ts";
import { decoder } from "../../src/modules/providers/protocols/chat.ts";
import { joined, mock, resultFor } from "./harness.ts";
import { chunk, sse, streamed } from "./streams.ts";

const chat = (events, options) => mock("openai-completions", () => streamed(sse(events)), options);
const piece = (index, id, name, json) => chunk({ tool_calls: [{ index, id, function: { name, arguments: json } }] });
const none = undefined;
const STOP = chunk({}, "stop");

const BENT_CALLS = {
  "lack ids": [piece(0, none, "read", '{"p":'), piece(0, none, none, "1}"), piece(1, none, "read", '{"p":2}')],
  "lack indexes": [
    piece(none, "a", "read", '{"p":'),
    piece(none, none, none, "1}"),
    piece(none, "b", "read", '{"p":2}'),
  ],
  "lack both": [
    piece(none, none, "read", '{"p":1}'),
    piece(none, none, "read", ""),
    piece(none, none, none, '{"p":2}'),
  ],
  "all use index 0": [piece(0, "a", "read", '{"p":1}'), piece(0, "b", "read", '{"p":'), piece(0, none, none, "2}")],
  "all use index 0 and interleave": [
    piece(0, "a", "read", ""),
    piece(0, "b", "read", ""),
    piece(0, "a", none, '{"p":1}'),
    piece(0, "b", none, '{"p":2}'),
  ],
  "change id midway": [
    piece(0, "a", "read", '{"p"'),
    piece(0, "x", none, ":1}"),
    piece(1, "b", "read", ""),
    piece(1, "y", "read", '{"p":2}'),
  ],
  "share one id": [piece(0, "a", "read", '{"p":1}'), piece(1, "a", "read", '{"p":2}')],
  "repeat the name": [
    piece(0, "a", "read", '{"p":'),
    piece(0, "a", "read", "1}"),
    piece(0, "a", "read", ""),
    piece(1, "b", "read", '{"p":2}'),
  ],
  "get their name late": [piece(0, "a", none, ""), piece(0, none, "read", '{"p":1}'), piece(1, "b", "read", '{"p":2}')],
  "send objects, or encode twice": [piece(0, "a", "read", { p: 1 }), piece(1, "b", "read", JSON.stringify('{"p":2}'))],
  "sit among null and choice-less chunks": [
    "null",
    {},
    { choices: null },
    { choices: [null] },
    piece(0, "a", "read", '{"p":1}'),
    { choices: [{ delta: null }], usage: null, error: null },
    chunk({ content: null, tool_calls: null, reasoning: null, refusal: null }),
    piece(1, "b", "read", '{"p":2}'),
    piece(null, null, null, null),
  ],
};

test.each(Object.keys(BENT_CALLS))('calls that %s and finish with "stop" are assembled', async (name) => {
  const reply = await chat([...BENT_CALLS[name], STOP]).ask();
  const calls = toolCallsOf(reply);
  expect(reply.stopReason).toBe("toolUse");
  expect(calls.map((call) => [call.name, call.arguments])).toEqual([
    ["read", { p: 1 }],
    ["read", { p: 2 }],
  ]);
  expect(new Set(calls.map((call) => call.id).filter(Boolean)).size).toBe(2);
});

test("a call cut by the limit is marked, and history keeps valid JSON", async () => {
  const { ask, requests } = chat([piece(0, "a", "write", '{"content":"half'), chunk({}, "length")]);
  const reply = await ask();
  const [call] = toolCallsOf(reply);
  expect(call).toMatchObject({ arguments: {}, argumentsError: expect.any(String) });
  await ask({ messages: [userMessage("Write"), reply, resultFor(call)] });
  expect(requests[1].body.messages[2].tool_calls[0].function.arguments).toBe("{}");
});

test("[DONE] with no finish reason ends a reply, unless a call is unfinished", async () => {
  expect((await chat([chunk({ content: "Hi" }), "[DONE]"]).ask()).stopReason).toBe("stop");
  expect((await chat([piece(0, "a", "bash", '{"command":"rm'), "[DONE]"]).ask()).failure).toEqual({ kind: "network" });
});

test("a broken event is a cut stream, never a gap in the text", async () => {
  const reply = await chat([chunk({ content: "a" }), '{"choices":[{"del', chunk({ content: "c" }), STOP]).ask();
  expect(reply.failure).toEqual({ kind: "network" });
});

test("a server that ignores `stream` is understood", async () => {
  const whole = { choices: [{ message: { content: "Hi" }, finish_reason: "stop" }] };
  const answer = () =>
    new Response(JSON.stringify(whole, null, 2), { headers: { "content-type": "application/json" } });
  expect(joined(await mock("openai-completions", answer).ask(), "text")).toBe("Hi");
});

const parts = [
  { type: "thinking", thinking: [{ type: "text", text: "Hm" }] },
  { type: "text", text: "Hi" },
];
test.each([
  ["reasoning_content", { reasoning_content: "Hm", content: "Hi" }, { reasoning_content: "Hm", content: "Hi" }],
  ["reasoning", { reasoning: "Hm", content: "Hi" }, { reasoning: "Hm", content: "Hi" }],
  [
    "two fields at once",
    { reasoning_content: "Hm", reasoning: "Hm", content: "Hi" },
    { reasoning_content: "Hm", content: "Hi" },
  ],
  ["think tags", { content: "<think>Hm</think>\n\nHi" }, { content: "<think>\nHm\n</think>\n\nHi" }],
  ["content parts", { content: parts }, { content: parts }],
])("reasoning in %s is shown as thinking, and goes back the same way", async (_, delta, replayed) => {
  const { ask, requests } = chat([chunk(delta), STOP]);
  const reply = await ask();
  expect([joined(reply, "thinking"), joined(reply, "text")]).toEqual(["Hm", "Hi"]);
  await ask({ messages: [userMessage("One"), reply, userMessage("Two")] });
  expect(requests[1].body.messages[2]).toEqual({ role: "assistant", ...replayed });
});

const prose = fc
  .array(fc.constantFrom("a", " ", "<", "</", "<th", "</think", "ink>", "\n", "é"))
  .map((all) => all.join(""));
const cutAt = (whole, cuts) => {
  const places = [0, ...cuts.map((cut) => cut % (whole.length + 1)).sort((a, b) => a - b), whole.length];
  return places.slice(1).map((end, index) => whole.slice(places[index], end));
};

test("think tags are found wherever the deltas are cut, and only at the start", () => {
  const property = fc.property(prose, prose, fc.boolean(), fc.array(fc.nat()), (thought, rest, thinks, cuts) => {
    fc.pre(!thought.includes("</think>"));
    const text = `Use <think>x</think> ${rest}`;
    const reply = new Reply(fauxProvider([]).model);
    const reader = decoder(reply);
    for (const content of cutAt(thinks ? `\n<think>${thought}</think>\n${text}` : text, cuts))
      reader.read(chunk({ content }));
    reader.read(STOP);
    reader.finish();
    expect([joined(reply.message, "thinking"), joined(reply.message, "text")]).toEqual([thinks ? thought : "", text]);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test.each([
  ["Let me see.\n</think>\n\nHi", "Let me see.\n", "Hi"],
  ["Done.</think>Hi</think>", "Done.", "Hi</think>"],
  ["</think>\nHi", "", "Hi"],
  ["Close it with `</think>`, or </think>.", "", "Close it with `</think>`, or </think>."],
  ["Like so:\n```\n</think>\n```", "", "Like so:\n```\n</think>\n```"],
])("with only a closing tag, %j is the reasoning %j and the answer %j", (whole, thinking, text) => {
  const property = fc.property(fc.array(fc.nat()), (cuts) => {
    const reply = new Reply({ ...fauxProvider([]).model, id: crypto.randomUUID() });
    const reader = decoder(reply);
    for (const content of cutAt(whole, cuts)) reader.read(chunk({ content }));
    reader.read(STOP);
    reader.finish();
    expect([joined(reply.message, "thinking"), joined(reply.message, "text")]).toEqual([thinking, text]);
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test("a model that always thinks streams its reasoning as such from the first reply", async () => {
  const { events } = await chat([chunk({ content: "Hm." }), chunk({ content: "</think>Hi" }), STOP], {
    model: { id: "Qwen/QwQ-32B" },
  }).ask();
  const deltas = events.flatMap(({ type, delta }) => (delta ? `${type} ${delta}` : []));
  expect(deltas).toEqual(["thinking_delta Hm.", "text_delta Hi"]);
});

test("once a model has left out the opening tag, its reasoning streams as such, and a plain answer is still one", async () => {
  const texts = ["One.</think>Hi", "Two.</think>Ho", "Just this <"];
  const { ask } = mock("openai-completions", ({ number }) => streamed(sse([chunk({ content: texts[number] }), STOP])));
  const [, second, third] = [await ask(), await ask(), await ask()];
  const deltas = second.events.flatMap(({ type, delta }) => (delta ? `${type} ${delta}` : []));
  expect(deltas).toEqual(["thinking_delta Two.", "text_delta Ho"]);
  expect([joined(third, "thinking"), joined(third, "text")]).toEqual(["", "Just this <"]);
});

test.each([
  [{ cost: 0.015 }, 0.015],
  [{ cost: 0.015, is_byok: true, cost_details: { upstream_inference_cost: 0.3 } }, 0.315],
  [{ cost: 0, is_byok: true, cost_details: { upstream_inference_cost: null } }, 2],
])("OpenRouter's usage %j costs $%d", async (bill, dollars) => {
  const usage = { prompt_tokens: 1_000_000, completion_tokens: 0, ...bill };
  const reply = await chat([chunk({ content: "Hi" }), { ...STOP, usage }], { model: { cost: { input: 2 } } }).ask();
  expect(reply.usage.cost.total).toBeCloseTo(dollars, 6);
});

test("server events survive any cuts, line endings, comments and a missing last blank line", async () => {
  const data = fc.array(fc.string({ unit: "grapheme", minLength: 1 }), { minLength: 1, maxLength: 3 });
  const property = fc.asyncProperty(
    fc.array(data),
    fc.constantFrom("\n", "\r\n"),
    fc.array(fc.nat()),
    async (events, end, cuts) => {
      const written = events.map((lines) => [": ping", "event: x", ...lines.map((line) => `data: ${line}`)].join(end));
      const bytes = Buffer.from(`\uFEFF${written.join(end + end)}`);
      const read = await Array.fromAsync(readEvents(ReadableStream.from(cutAt(bytes, cuts))));
      expect(read.flat()).toEqual(events.map((lines) => ({ event: "x", data: lines.join("\n") })));
    },
  );
  await fc.assert(property, { seed: 1, numRuns: 200 });
});
