import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import fc from "fast-check";
import { estimatePromptTokens } from "../../src/core/model/budget.ts";
import { specOf } from "../../src/core/model/messages.ts";
import { addQuotes, fitQuotes } from "../../src/core/session/compaction/quotes.ts";
import { chooseTail } from "../../src/core/session/compaction/tail.ts";
import { toolCallsOf } from "../../src/index.ts";
import { workspace } from "../support/pith.ts";
import { scratch, until } from "../support/scratch.ts";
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

const SMALL = { model: { contextWindow: 8192, maxTokens: 1024 }, stubs: false };
const VAGUE = "Work is under way.";
const OVERFLOW = { failure: { kind: "overflow" }, errorMessage: "Too long." };
const chat = (request) => (isSummaryRequest(request) ? VAGUE : "Fine.");
const lastSent = (pith) => sentText(pith.requests.at(-1));
const compactions = (pith) => pith.all("compaction_end").filter((event) => event.result);
const paste = (tag, bytes) => `${tag} `.padEnd(bytes, "pasted text ");

/** Makes `turns` batches of calls, then answers. It refuses a request over `limit` tokens. */
function worker(turns, { calls = (turn) => [fill(2000, turn)], limit = 8192, usage } = {}) {
  let turn = 0;
  return (request) => {
    if (estimatePromptTokens(request) > limit) return OVERFLOW;
    if (isSummaryRequest(request)) return VAGUE;
    return ++turn % (turns + 1) === 0 ? "Done." : { calls: calls(turn), usage };
  };
}

test("an early constraint, a pin and the current request outlast ten compactions, a restart and a vague summariser", async () => {
  const first = await start(worker(8), SMALL);
  await first.ask("Hello.", "Show me the plan first, and never touch X.", "/pin Keep the API stable");
  await first.app.close();
  const pith = await start(worker(120), { ...SMALL, ...first.place, continue: true });
  expect(await pith.ask("Now port the parser to Zig.")).toBeUndefined();
  expect(compactions(pith).length).toBeGreaterThanOrEqual(10);
  for (const words of [
    "Show me the plan first, and never touch X.",
    "Keep the API stable",
    "Now port the parser to Zig.",
  ]) {
    expect(lastSent(pith).split(words)).toHaveLength(2);
  }
  expect(pith.requests.at(-1).systemPrompt).toBe(first.requests[0].systemPrompt);
});

test.each([
  ["reports usage", undefined],
  ["reports zero usage", { input: 0, output: 0 }],
  ["reports far too little", { input: 10, output: 1 }],
])("with a server that %s, the threshold acts in mid-run before any request overflows", async (_name, usage) => {
  const pith = await start(worker(30, { usage }), SMALL);
  expect(await pith.ask("Go.")).toBeUndefined();
  expect(new Set(compactions(pith).map((event) => event.reason))).toEqual(new Set(["threshold"]));
  expect(compactions(pith).length).toBeLessThan(8);
});

test("a count far above the estimate, as with hidden reasoning, does not shrink what is carried", async () => {
  const request = paste("never touch X", 3000);
  const pith = await start([{ text: "Fine.", usage: { input: 1000, output: 120_000 } }, VAGUE, "Fine."]);
  await pith.ask(request, "Go on.");
  expect(compactions(pith)[0].result.details).toMatchObject({ narrative: VAGUE, quotes: [{ text: request }] });
});

test("a batch of results larger than the window is clipped in the context, and stays whole in the file", async () => {
  const calls = (turn) => Array.from({ length: 10 }, (_, index) => fill(4000, `result-${turn}-${index}`));
  const pith = await start(worker(2, { calls }), SMALL);
  expect(await pith.ask("Go.")).toBeUndefined();
  expect(lastSent(pith).match(/result-2-\d/g)).toHaveLength(10);
  const stored = recordsOf(await pith.file()).filter((entry) => entry.message?.role === "toolResult");
  expect(stored.map((entry) => entry.message.content[0].text.length)).toEqual(Array(20).fill(4000));
});

test("a cut never parts a call from its result", () => {
  const batch = fc.array(fc.nat(3000), { maxLength: 4 });
  const property = fc.property(fc.array(batch), fc.nat(3000), (batches, wanted) => {
    const messages = batches.flatMap((sizes, turn) => {
      const ids = sizes.map((_, index) => `${turn}.${index}`);
      if (ids.length === 0) return [user("next")];
      return [reply(ids.map((id) => toolCall(id))), ...ids.map((id, index) => result(id, "x".repeat(sizes[index])))];
    });
    const tail = chooseTail(
      messages.map((message) => ({ message })),
      wanted,
      wanted * 2,
    ).map((item) => item.message);
    const called = tail.flatMap((message) => (message.role === "assistant" ? toolCallsOf(message) : []));
    expect(tail.flatMap((message) => message.toolCallId ?? [])).toEqual(called.map((call) => call.id));
  });
  fc.assert(property, { seed: 4 });
});

test("over their budget, the first and the latest words win and big pastes are clipped", () => {
  const texts = ["never touch X", paste("log", 50_000), ...Array.from({ length: 200 }, (_, index) => `step ${index}`)];
  const quotes = fitQuotes(
    addQuotes(
      [],
      [...texts, paste("request", 1900)].map((text) => user(text)),
    ),
    500,
  );
  expect([quotes[0].text, quotes.at(-2).text, quotes.at(-1).text]).toEqual([
    texts[0],
    "step 199",
    paste("request", 1900),
  ]);
  expect(quotes[1].text).toMatch(/^log .*characters left out/s);
  expect(quotes.map((quote) => quote.text).join("").length).toBeLessThan(4000);
});

test("work that the user cancelled is carried over as cancelled", async () => {
  const pith = await start([{ text: "Starting", stopReason: "aborted" }, "Fine.", "Fine.", VAGUE, "Fine."]);
  await pith.ask("Rewrite it in Rust.", "Forget that.", paste("other", 2000));
  await pith.send("compact");
  await pith.ask("Go on.");
  expect(lastSent(pith)).toMatch(/interrupted this work">Rewrite it in Rust\..*Forget that\./s);
});

test("the summary is asked for at the end of the cached conversation", async () => {
  const pith = await start(worker(3, { calls: (turn) => [fill(9000, turn)], limit: Infinity }));
  await pith.ask("Go.");
  await pith.send("compact");
  const [lastTurn, question] = pith.requests.slice(-2);
  expect(isSummaryRequest(question)).toBe(true);
  expect(question.messages.slice(0, lastTurn.messages.length)).toEqual(lastTurn.messages);
  expect([question.systemPrompt, question.thinkingLevel]).toEqual([lastTurn.systemPrompt, lastTurn.thinkingLevel]);
  expect(JSON.stringify(question.tools.map(specOf))).toBe(JSON.stringify(lastTurn.tools.map(specOf)));
});

test("a model that answers with a call gets a transcript, which holds whole results while there is room", async () => {
  const work = worker(3, { calls: (turn) => [fill(9000, turn)], limit: Infinity });
  const keepsWorking = (request) => isSummaryRequest(request) && request.tools.length > 0;
  const pith = await start((request) => (keepsWorking(request) ? { calls: [fill(1, "again")] } : work(request)));
  await pith.ask("Go.");
  expect((await pith.send("compact")).summary).toStartWith(VAGUE);
  expect(lastSent(pith)).toContain("1 ".padEnd(9000, "lorem ipsum "));
  expect(pith.all("tool_execution_start")).toHaveLength(3);
});

test("a page that compaction clips no longer says where to go on", async () => {
  const cwd = scratch({ "long.txt": "a line of text\n".repeat(3000) });
  const read = { name: "read", args: { path: "long.txt" } };
  const pith = await start(worker(1, { calls: () => Array(10).fill(read) }), { ...SMALL, cwd, tools: ["read"] });
  expect(await pith.ask("Go.")).toBeUndefined();
  expect(pith.all("tool_execution_end")[0].result.content[0].text).toContain("offset=");
  expect(lastSent(pith).match(/Clipped to fit/g)).toHaveLength(10);
  expect(lastSent(pith)).not.toContain("offset=");
});

test("a checkpoint records its tail, files, tokens and cost, and the instructions reach the summariser", async () => {
  const calls = [
    toolCall("a", "read", { path: "a.ts" }),
    toolCall("b", "edit", { path: "b.ts" }),
    toolCall("c", "write", { path: "c.ts" }),
  ];
  const results = [result("a", paste("a", 9000), { toolName: "read" }), result("b", "ok", { toolName: "edit" })];
  const failed = result("c", "denied", { toolName: "write", isError: true });
  const session = fileOf([user("Fix it."), reply(calls), ...results, failed, reply("Fixed.")]);
  const pith = await start([{ text: VAGUE, usage: { input: 700, output: 5 } }], { session });
  const { tokensBefore, estimatedTokensAfter } = await pith.send("compact", { customInstructions: "Mind the tests." });
  expect(lastSent(pith)).toContain("Mind the tests.");
  expect(estimatedTokensAfter).toBeLessThan(tokensBefore / 5);
  expect(recordsOf(session).at(-1)).toMatchObject({
    firstKeptEntryId: "e6",
    retainedTail: [{ content: [{ text: "Fixed." }] }],
    details: { readFiles: ["a.ts"], modifiedFiles: ["b.ts"] },
    tokensBefore,
    tokensAfter: estimatedTokensAfter,
  });
  expect((await pith.send("get_session_stats")).tokens.input).toBe(720);
});

test("after Pi has compacted a session of pith's, the next request has the pins and the user's words, once", async () => {
  const pins = { type: "custom", customType: "pith.pins", data: ["use tabs"] };
  const checkpoint = { type: "compaction", summary: "By Pi.", tokensBefore: 1, firstKeptEntryId: "e4" };
  const entries = [user("never touch X"), pins, reply("ok"), user("second"), reply("ok"), checkpoint];
  const pith = await start(chat, { session: fileOf(entries, { pithVersion: 1 }) });
  await pith.ask("third", "fourth");
  expect(lastSent(pith).match(/never touch X|use tabs|third/g)).toEqual(["never touch X", "use tabs", "third"]);
});

test("the user's words from behind Pi's checkpoint are carried from pith's first one", async () => {
  const checkpoint = { type: "compaction", summary: "By Pi.", tokensBefore: 1, firstKeptEntryId: "e3" };
  const session = fileOf([
    user("never touch X"),
    reply("ok"),
    user("second"),
    checkpoint,
    reply(paste("a", 900)),
    user("third"),
    reply("b"),
  ]);
  const pith = await start(chat, { session });
  const { summary } = await pith.send("compact");
  expect(lastSent(pith)).toContain("By Pi.");
  expect(summary).toContain('<user n="1">never touch X</user>\n<user n="2">second</user>');
});

test.each([
  ["empty", { text: " " }, "empty summary"],
  ["cut off", { text: "Half a", stopReason: "length" }, "cut off"],
  ["failed", { failure: { kind: "refused" }, errorMessage: "No." }, "summary failed: No."],
  ["cancelled", { text: "Half a", stopReason: "aborted" }, "cancelled"],
])("a summary that is %s changes nothing", async (_name, summary, message) => {
  const pith = await start(["a", "b", summary, summary]);
  await pith.ask("one", "two");
  const snapshot = async () => [readFileSync(await pith.file(), "utf8"), await pith.context()];
  const before = await snapshot();
  await expect(pith.send("compact")).rejects.toThrow(message);
  expect(await snapshot()).toEqual(before);
  expect(pith.all("compaction_end")).toHaveLength(1);
});

test("a summary that fails at the threshold lets the run go on, and is not tried before every request", async () => {
  const work = worker(24, { calls: (turn) => [fill(1000, turn)] });
  const pith = await start((request) => (isSummaryRequest(request) ? { text: "" } : work(request)), SMALL);
  expect(await pith.ask("Go.")).toBeUndefined();
  expect(pith.requests.filter(isSummaryRequest)).toHaveLength(1);
});

test("a message typed during a compaction is delivered once, and an abort hands it back", async () => {
  let held = Promise.withResolvers();
  const pith = await start((request) => (isSummaryRequest(request) ? held.promise : "Fine."));
  const typeDuringCompaction = async (message) => {
    const before = pith.requests.length;
    const outcome = pith.send("compact").then(() => "done", String);
    await until(() => pith.requests.length > before);
    await pith.send("prompt", { message, streamingBehavior: "steer" });
    return { outcome };
  };
  await pith.ask("one", "two");
  const first = await typeDuringCompaction("typed meanwhile");
  held.resolve(VAGUE);
  expect(await first.outcome).toBe("done");
  await pith.send("wait_for_idle");
  expect(lastSent(pith).split("typed meanwhile")).toHaveLength(2);

  held = Promise.withResolvers();
  const second = await typeDuringCompaction("typed again");
  pith.requests.at(-1).signal.addEventListener("abort", () => held.resolve(VAGUE));
  await pith.send("abort");
  expect(await second.outcome).toContain("cancelled");
  expect((await pith.send("clear_queue")).steering).toEqual(["typed again"]);
  expect(compactions(pith)).toHaveLength(1);
});

test("a server with a smaller window than declared is survived by compacting on overflow", async () => {
  const pith = await start(worker(40, { limit: 5000 }));
  expect(await pith.ask("never touch X")).toBeUndefined();
  expect(compactions(pith)[0]).toMatchObject({ reason: "overflow", willRetry: true });
  expect(lastSent(pith)).toContain("never touch X");
});

test("a rate limit that mentions tokens starts no compaction, nor does anything once it is off", async () => {
  const limited = { failure: { kind: "rateLimit", delayMs: 1 }, errorMessage: "Too many tokens per minute." };
  const pith = await start(["a", limited, "b", OVERFLOW]);
  await pith.ask("one", "two");
  await pith.send("set_auto_compaction", { enabled: false });
  expect(await pith.ask("three")).toMatchObject({ reason: "Too long." });
  expect(pith.all("compaction_start")).toEqual([]);
});

test("after a switch from a huge window to a small one, history is summarised in pieces that fit", async () => {
  const turns = Array.from({ length: 30 }, (_, turn) => [
    user(`question-${turn}`),
    reply(paste(`answer-${turn}`, 6000)),
  ]);
  const pith = await start(worker(0), { ...SMALL, session: fileOf(turns.flat()) });
  expect(await pith.ask("Go on.")).toBeUndefined();
  const pieces = pith.requests.filter(isSummaryRequest).map(sentText);
  expect(pieces.join("").match(/answer-\d+/g)).toHaveLength(30);
  expect(pieces.slice(1).every((piece) => piece.includes(VAGUE))).toBe(true);
  expect(Math.max(...pith.requests.map(estimatePromptTokens))).toBeLessThan(8192 - 1024);
});

test("when the summariser takes no piece at all, history is trimmed without it", async () => {
  const work = worker(20);
  const pith = await start((request) => (isSummaryRequest(request) ? OVERFLOW : work(request)), SMALL);
  expect(await pith.ask("never touch X")).toBeUndefined();
  expect(lastSent(pith)).toMatch(/could not be summarized.*never touch X/s);
});

test("a system prompt that overflows alone stops the run with its cause, before any request", async () => {
  const pith = await start(chat, { ...SMALL, appendSystemPrompt: paste("rules", 40_000) });
  expect((await pith.ask("Hello.")).reason).toContain("The system prompt and tools take about");
  expect(pith.requests).toEqual([]);
});

test("an overflow that compaction cannot cure stops soon and says why", async () => {
  const pith = await start((request) => (isSummaryRequest(request) ? VAGUE : OVERFLOW), {
    session: fileOf([user("a"), reply("b")]),
  });
  expect((await pith.ask("Hello.")).reason).toContain("Too long. Compaction frees no more");
  expect(pith.requests.length).toBeLessThanOrEqual(4);
});

test("a prompt larger than the window is refused unclipped, and the next one works", async () => {
  const pith = await start(worker(0), SMALL);
  expect((await pith.ask(paste("huge", 60_000))).reason).toContain("The latest message takes about");
  expect(await pith.ask("A small one, then.")).toBeUndefined();
  expect(lastSent(pith)).toContain("A small one, then.");
});

test("a prompt followed by more command output than fits is still compacted", async () => {
  const ran = (_, index) => ({
    role: "bashExecution",
    command: `cat ${index}`,
    output: paste("out", 4000),
    exitCode: 0,
  });
  const pith = await start(chat, {
    ...SMALL,
    session: fileOf([user("never touch X"), ...Array.from({ length: 20 }, ran)]),
  });
  const { summary, estimatedTokensAfter } = await pith.send("compact");
  expect([summary, estimatedTokensAfter < 3000]).toEqual([expect.stringContaining("never touch X"), true]);
});

test("a pin can be removed, and one that cannot fit is refused", async () => {
  const pith = await start(chat, SMALL);
  await pith.ask("one", "/pin first rule", "/pin second rule", paste("two", 2000));
  await expect(pith.ask(`/pin ${paste("big", 20_000)}`)).rejects.toThrow("Pin less");
  const review = pith.ask("/pin");
  const dialog = await until(() => pith.all("extension_ui_request").find((event) => event.method === "select"));
  await pith.send("extension_ui_response", { id: dialog.id, value: dialog.options[0] });
  await review;
  expect((await pith.send("compact")).summary.match(/<pinned>.*/g)).toEqual(["<pinned>second rule</pinned>"]);
});

test("200 tool turns finish on an 8k window that the server enforces, with tokens denser than estimated", async () => {
  let turn = 0;
  const script = (body) => {
    const tokens = Math.ceil(JSON.stringify(body).length / 3);
    if (tokens + (body.max_tokens ?? body.max_completion_tokens ?? 0) > 8192) {
      const message = `This model's maximum context length is 8192 tokens. However, you requested ${tokens} tokens.`;
      return Response.json({ error: { message, code: "context_length_exceeded" } }, { status: 400 });
    }
    const usage = { prompt_tokens: tokens, completion_tokens: 20 };
    if (isSummaryRequest(body)) return { text: VAGUE, usage };
    return ++turn > 200
      ? "All done."
      : { calls: [{ name: "bash", args: { command: `seq ${turn} ${turn * 9}` } }], usage };
  };
  const pith = workspace({ script, model: { contextWindow: 8192 } });
  expect(await pith.run(["-p", "Count, and never touch X."])).toMatchObject({ stdout: "All done.\n", code: 0 });
  expect(JSON.stringify(pith.requests.at(-1))).toContain("Count, and never touch X.");
});
