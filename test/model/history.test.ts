import { describe, expect, test } from "bun:test";
import fc from "fast-check";
import { repairHistory } from "../../src/core/model/history.ts";
import { pendingReply } from "../../src/core/model/messages.ts";
import { fauxProvider, textOf, toolCallsOf, userMessage } from "../../src/index.ts";
import { IMAGE, mock, resultFor } from "./harness.ts";
import { APIS, SIGNATURE } from "./streams.ts";

const { model } = fauxProvider([]);
const other = { ...model, id: "other" };
const text = (words) => ({ type: "text", text: words });
const call = (id, args = {}) => ({ type: "toolCall", id, name: "read", arguments: args });
const said = (content, stopReason = "toolUse", by = model) => ({ ...pendingReply(by), content, stopReason });
const outline = (messages) => messages.map((message) => `${message.role}: ${textOf(message.content)}`);
const GO = userMessage("Go");

test("a call with no result is answered as interrupted, with its effect unknown", () => {
  const [, , first, second] = repairHistory([GO, said([call("a"), call("b")]), resultFor(call("b")), GO], model);
  expect(first).toMatchObject({
    toolCallId: "a",
    isError: true,
    content: [text(expect.stringContaining("effect is unknown"))],
  });
  expect(second).toMatchObject({ toolCallId: "b", isError: false });
});

test("results that have no call are dropped, and a message between call and result moves behind it", () => {
  const history = [
    resultFor(call("lost")),
    GO,
    said([call("a")]),
    userMessage("News"),
    resultFor(call("a")),
    resultFor(call("a")),
  ];
  expect(outline(repairHistory(history, model))).toEqual([
    "user: Go",
    "assistant: ",
    "toolResult: Result of read",
    "user: News",
  ]);
});

test("text seen before an abort stays, marked; its calls, its reasoning and failed replies go", () => {
  const aborted = said([{ type: "thinking", thinking: "Hm" }, text("Step one"), call("a")], "aborted");
  const repaired = repairHistory([GO, said([text("Lost")], "error"), aborted, GO], model);
  expect(repaired).toHaveLength(3);
  expect(repaired[1].content).toEqual([text("Step one\n\n[The user interrupted this reply.]")]);
});

test("a text-only model gets a note for each image", () => {
  const history = [userMessage([IMAGE]), said([call("a")]), resultFor(call("a"), [IMAGE])];
  const sent = JSON.stringify(repairHistory(history, { ...model, input: ["text"] }));
  expect(sent).not.toContain(IMAGE.data);
  expect(sent.match(/reads only text/g)).toHaveLength(2);
});

test("half an emoji is never sent, wherever it stands", async () => {
  const half = "cut \ud83d";
  const { ask, requests } = mock("openai-completions");
  const messages = [
    userMessage(half),
    said([text(half), call("a", { [half]: [half] })]),
    resultFor(call("a"), [text(half)]),
  ];
  await ask({ messages, systemPrompt: half, tools: [{ name: "t", description: half, parameters: {} }] });
  expect(requests[0].text).not.toContain("ud83d");
  expect(requests[0].text.match(/cut \ufffd/g)).toHaveLength(7);
});

describe.each(APIS)("a conversation begun over %s", (from) => {
  test.each(APIS)("goes on over %s, without the reasoning and with ids that it accepts", async (to) => {
    const calls = [{ id: `functions.read:0|${"x".repeat(70)}`, name: "read", args: { path: "a.txt" } }];
    const reply = await mock(from, { thinking: "Private thought", text: "Reading", calls }).ask();
    const next = mock(to, "Done", { model: { id: "another" } });
    const answer = await next.ask({ messages: [GO, reply, resultFor(toolCallsOf(reply)[0])], thinkingLevel: "high" });
    const sent = next.requests[0].text;
    expect(answer.stopReason).toBe("stop");
    for (const kept of ["Reading", "a.txt", "Result of read"]) expect(sent).toContain(kept);
    for (const dropped of ["Private thought", SIGNATURE, "rs_1", "fc_0", "msg_1"]) expect(sent).not.toContain(dropped);
    const ids = [...sent.matchAll(/"(?:id|call_id|tool_call_id|tool_use_id)":"(.*?)"/g)].map((match) => match[1]);
    expect(ids).toEqual([expect.stringMatching(/^\w{9}$/), ids[0]]);
  });
});

test("any history becomes one that vendors accept, and repairs only grow at the end", () => {
  const words = fc.constantFrom("", " \n", "words", "\udc00");
  const id = fc.constantFrom("a", "b", "", "odd|id", "abcDEF123");
  const thinking = words.map((thought) => ({ type: "thinking", thinking: thought, thinkingSignature: "s" }));
  const content = fc.array(fc.oneof(words.map(text), fc.constant(IMAGE)), { maxLength: 2 });
  const blocks = fc.array(
    fc.oneof(
      words.map(text),
      id.map((one) => call(one)),
      thinking,
    ),
    { maxLength: 4 },
  );
  const ending = fc.constantFrom("stop", "toolUse", "length", "error", "aborted");
  const message = fc.oneof(
    content.map(userMessage),
    fc.tuple(blocks, ending, fc.constantFrom(model, other)).map((args) => said(...args)),
    fc.tuple(id, content).map(([one, all]) => resultFor(call(one), all)),
  );
  const property = fc.property(fc.array(message, { maxLength: 12 }), (history) => {
    const before = structuredClone(history);
    const repaired = repairHistory(history, model);
    expect(history).toEqual(before);
    expect(repaired[0].role).toBe("user");
    expect(repaired.at(-1).role).not.toBe("assistant");
    expect(JSON.stringify(repaired)).not.toContain("\\udc00");

    const waiting = [];
    const seen = new Set();
    for (const one of repaired) {
      expect(one.role === "toolResult" ? one.toolCallId : undefined).toBe(waiting.shift());
      expect(one.content.length).toBeGreaterThan(0);
      for (const block of one.content) {
        if (block.type === "text") expect(block.text.trim()).not.toBe("");
        if (block.type === "thinking") expect(one.model).toBe(model.id);
        if (block.type !== "toolCall") continue;
        expect([seen.has(block.id), /^[\w-]{1,40}$/.test(block.id)]).toEqual([false, true]);
        seen.add(block.id);
        waiting.push(block.id);
      }
    }
    expect(waiting).toEqual([]);

    const asked = repairHistory([...history, GO], model);
    const later = repairHistory([...history, GO, said([call("a")]), resultFor(call("a"))], model);
    expect(later.slice(0, asked.length)).toEqual(asked);

    // What the last repair left behind changes nothing, whether the history then grows or branches.
    for (let length = 0; length <= history.length; length++) {
      for (const next of [history.slice(0, length), [...history.slice(0, length), resultFor(call("a"))]]) {
        expect(repairHistory(next, model)).toEqual(repairHistory(next, { ...model }));
      }
    }
  });
  fc.assert(property, { seed: 1, numRuns: 400 });
});
