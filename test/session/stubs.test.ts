import { expect, test } from "bun:test";
import { estimatePromptTokens } from "../../src/core/model/budget.ts";
import {
  fileOf,
  fill,
  isSummaryRequest,
  recordsOf,
  reply,
  result,
  sentText,
  start,
  toolCall,
  user,
} from "./harness.ts";

const MODEL = { contextWindow: 32_000, maxTokens: 1024 };
const STUB = /\[Old output, removed to save room\. It began: (\d+) lorem.*…\]/g;
const compactions = (pith) => pith.all("compaction_end").map((event) => event.reason);

function worker(turns, { limit = MODEL.contextWindow, text } = {}) {
  let turn = 0;
  return (request) => {
    if (estimatePromptTokens(request) > limit) return { failure: { kind: "overflow" }, errorMessage: "Too long." };
    if (isSummaryRequest(request)) return "A summary.";
    return ++turn > turns ? "Done." : { text, calls: [fill(8000, turn)] };
  };
}

test("a full window turns old results into stubs in one large step, without asking the model", async () => {
  const pith = await start(worker(16), { model: MODEL });
  expect(await pith.ask("never touch X")).toBeUndefined();
  expect(compactions(pith)).toEqual(["threshold"]);
  expect(pith.requests).toHaveLength(17);

  const last = pith.requests.at(-1);
  const stubbed = [...sentText(last).matchAll(STUB)].map(([, turn]) => Number(turn));
  expect(stubbed.length).toBeGreaterThanOrEqual(8);
  expect(stubbed).toEqual(stubbed.map((_, index) => index + 1));
  expect(last.messages).toHaveLength(1 + 16 * 2);
  expect(sentText(last)).toStartWith("never touch X");
  expect(last.messages.at(-1).content[0].text).toHaveLength(8000);

  const stored = recordsOf(await pith.file()).filter((entry) => entry.message?.role === "toolResult");
  expect(stored.map((entry) => entry.message.content[0].text.length)).toEqual(Array(16).fill(8000));
});

test("a resumed session sends the same stubs, and reads no entry from before them", async () => {
  const first = await start(worker(16), { model: MODEL });
  await first.ask("Go.");
  await first.app.close();
  const pith = await start(worker(0), { model: MODEL, ...first.place, continue: true });
  await pith.ask("And now?");
  expect(sentText(pith.requests[0])).toStartWith(sentText(first.requests.at(-1)));
  expect(pith.app.session.recent[0].type).toBe("compaction");
});

test("an overflow is answered with stubs first", async () => {
  const pith = await start(worker(12, { limit: 20_000 }));
  expect(await pith.ask("Go.")).toBeUndefined();
  expect(compactions(pith)).toEqual(["overflow"]);
  expect(pith.requests.filter(isSummaryRequest)).toEqual([]);
});

test("when stubs would free too little, the summary is written from the whole results", async () => {
  const pith = await start(worker(6, { text: "I think aloud. ".repeat(900) }), { model: MODEL });
  expect(await pith.ask("Go.")).toBeUndefined();
  const [question] = pith.requests.filter(isSummaryRequest);
  expect(sentText(question)).toContain("1 ".padEnd(8000, "lorem ipsum "));
  expect(sentText(pith.requests.at(-1))).toContain("A summary.");
});

test("stubs and summaries take turns without losing or repeating a pin or the user's words", async () => {
  const pith = await start(worker(300, { text: "I think aloud. ".repeat(40) }), { model: MODEL });
  expect(await pith.ask("/pin Keep the API stable", "never touch X")).toBeUndefined();
  const summaries = pith.requests.filter(isSummaryRequest);
  expect(summaries.length).toBeGreaterThan(1);
  expect(compactions(pith).length).toBeGreaterThan(summaries.length * 3);
  for (const request of pith.requests) {
    expect(sentText(request).match(/never touch X|Keep the API stable/g)).toHaveLength(2);
  }
});

test("a stub keeps how a command ended, but not where a page goes on", async () => {
  const turn = (id, ending) => [reply([toolCall(id)]), result(id, `${"text ".repeat(10_000)}\n${ending}`)];
  const turns = [...turn("a", "[Ended with exit code 3.]"), ...turn("b", "[Lines 1-9. Continue with offset=10.]")];
  const session = fileOf([user("Go."), ...turns, ...turn("c", ""), reply("Done.")]);
  const pith = await start(worker(0), { model: MODEL, session });
  await pith.ask("And now?");
  expect(sentText(pith.requests[0]).match(/…\].*/g)).toEqual(["…] [Ended with exit code 3.]", "…]", "…]"]);
});
