import { expect, test } from "bun:test";
import { copyFileSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { readSnapshot } from "../../src/core/session/file.ts";
import { Session } from "../../src/index.ts";
import { labelsOf, statsIn } from "../../src/shared/session-stats.ts";
import { contextOf, fileOf, linesOf, newPath, open, recordsOf, reopen, reply, say, user } from "./harness.ts";

const compaction = (fields) => ({ type: "compaction", summary: "summary", tokensBefore: 9, ...fields });
const system = (fields) => ({ role: "system", content: "", timestamp: 1, ...fields });
const tool = (name) => ({ name, description: name, parameters: {} });

test("a compaction's tail is read from firstKeptEntryId or from retainedTail", () => {
  const history = [user("old"), reply("older answer"), user("kept"), reply("kept answer")];
  const contextAfter = (fields) => contextOf(open(fileOf([...history, compaction(fields), user("new")])));
  expect(contextAfter({ firstKeptEntryId: "e3" })).toEqual(["summary", "kept", "kept answer", "new"]);
  expect(contextAfter({ retainedTail: [user("copied")] })).toEqual(["summary", "copied", "new"]);
  expect(contextAfter({ firstKeptEntryId: "e5" })).toEqual(["summary", "new"]);
});

test("an older compaction inside the kept range adds no second summary", () => {
  const older = compaction({ summary: "older", firstKeptEntryId: "e1" });
  const path = fileOf([user("gone"), user("kept"), older, user("also"), compaction({ firstKeptEntryId: "e2" })]);
  expect(contextOf(open(path))).toEqual(["summary", "kept", "also"]);
});

test("what stands behind Pi's checkpoint is fetched on demand, and counted only once", () => {
  const early = [
    { type: "thinking_level_change", thinkingLevel: "high" },
    { type: "session_info", name: "Early" },
    reply("a"),
  ];
  const session = open(fileOf([...early, user("b"), user("kept"), compaction({ firstKeptEntryId: "e5" })]));
  expect(session.recent).toHaveLength(2);
  expect(session.buildContext()).toMatchObject({ thinkingLevel: "high", model: { provider: "mock", modelId: "m" } });
  expect([statsIn(session).name, statsIn(session).totals.cost]).toEqual(["Early", 0.5]);
  say(session, "new");
  expect(recordsOf(session.file).at(-1)).toMatchObject({
    sessionName: "Early",
    totalsBefore: { cost: 0.5 },
    branchState: { thinkingLevel: "high" },
  });
  expect(statSync(session.file).mode & 0o777).toBe(0o600);
  expect(statsIn(reopen(session)).totals).toMatchObject({ cost: 0.5, userMessages: 3 });
});

test("a context edit drops or replaces its target, on its own branch only, also in a copied tail", () => {
  const edit = (targetId, content) => ({ type: "context_edit", targetId, replacement: content && { content } });
  const session = open(
    fileOf([user("a"), reply("b"), user("c"), edit("e1", null), edit("e2", "first"), edit("e2", "B")]),
  );
  expect(session.buildContext().messages.map((message) => message.content)).toEqual([
    [{ type: "text", text: "B" }],
    "c",
  ]);
  session.moveTo("e3");
  expect(contextOf(session)).toEqual(["a", "b", "c"]);
  session.append(compaction({ retainedTail: [reply("b"), user("c")], retainedIds: ["e2", "e3"] }));
  session.append(edit("e3", "C"));
  expect(contextOf(reopen(session))).toEqual(["summary", "b", "C"]);
});

test("system messages replay into the prefix and stay out of the messages", () => {
  const first = system({ sections: { a: "A", b: "B" }, toolsAdded: [tool("read"), tool("write")] });
  const second = system({ sections: { a: null, c: "C" }, toolsRemoved: [{ name: "write" }] });
  const session = open(fileOf([first, user("hi"), second]));
  expect([session.prefix, contextOf(session)]).toEqual([
    { sections: { b: "B", c: "C" }, tools: [tool("read")] },
    ["hi"],
  ]);
  const checkpoint = compaction({ firstKeptEntryId: "e1", systemMessage: system({ sections: { z: "Z" } }) });
  expect(open(fileOf([first, user("hi"), checkpoint])).prefix).toEqual({ sections: { z: "Z" }, tools: [] });
});

test("version 1 is read as it is, and upgraded in place before pith adds to it", () => {
  const messages = [user("old"), user("kept")].map((message) => ({ type: "message", message }));
  const records = [{ type: "session", id: "v1", cwd: "/project" }, ...messages, compaction({ firstKeptEntryIndex: 2 })];
  const text = `${records.map((record) => JSON.stringify(record)).join("\n")}\ntorn`;
  const path = newPath();
  writeFileSync(path, text);
  expect(contextOf(new Session(readSnapshot(path, () => {})))).toEqual(["summary", "kept"]);
  expect(readFileSync(path, "utf8")).toBe(text);
  const session = open(path);
  say(session, "new");
  expect(contextOf(reopen(session))).toEqual(["summary", "kept", "new"]);
  expect([JSON.parse(linesOf(path)[0]).version, linesOf(path)[4]]).toEqual([2, "torn"]);
});

test("version 2 calls custom messages hook messages", () => {
  const path = fileOf([{ role: "hookMessage", customType: "x", content: "note", display: true }], { version: 2 });
  expect(open(path).buildContext().messages).toMatchObject([{ role: "custom", content: "note" }]);
});

test("unknown entry types keep their place and their fields", () => {
  const session = open(fileOf([user("a"), { type: "from_the_future", answer: 42 }, user("b")]));
  expect([contextOf(session), session.entry("e2").answer]).toEqual([["a", "b"], 42]);
});

test("pith writes firstKeptEntryId beside retainedTail, and its own records as custom entries", () => {
  const session = open(newPath());
  const [, kept] = say(session, "old", "kept");
  session.append(compaction({ retainedTail: [user("kept")] }));
  session.moveTo(kept);
  expect(recordsOf(session.file).slice(-2)).toMatchObject([
    { type: "compaction", firstKeptEntryId: kept, retainedTail: [{ content: "kept" }] },
    { type: "custom", customType: "pith.move", parentId: kept },
  ]);
});

// The fixture stands for files that users keep. Never write it again: add another for each new version.
test("a session in version 1 of pith's format still opens", () => {
  const [path, warnings] = [newPath(), []];
  copyFileSync(join(import.meta.dir, "../fixtures/session-v1.jsonl"), path);
  const session = open(path, warnings);
  expect(contextOf(session)).toEqual([
    expect.stringContaining("never touch the tests"),
    "A port to Rust was considered and dropped.",
    expect.stringContaining("No new packages"),
    "Check it.",
    "",
    "export const sum = (a, b) => a + b;",
    "It is in place.",
    "Thanks.",
    "You are welcome.",
  ]);
  expect(session.buildContext()).toMatchObject({ model: { provider: "mock", modelId: "m" }, thinkingLevel: "high" });
  expect([statsIn(session).name, session.pins, session.prefix.tools.length]).toEqual([
    "Fix the sum",
    ["No new packages"],
    4,
  ]);
  expect(statsIn(session).totals).toMatchObject({ totalMessages: 16, input: 12_000 });
  expect([[...labelsOf(session).values()], warnings]).toEqual([["fixed"], []]);
});

test("totals behind Pi's checkpoint are counted while the session goes on, even if its file is deleted", async () => {
  const early = Array.from({ length: 5000 }, () => reply("x".repeat(500)));
  const session = open(fileOf([...early, compaction({ firstKeptEntryId: "e5000" })]));
  const counted = statsIn(session).count();
  rmSync(session.file);
  session.appendMessage(reply("meanwhile"));
  await counted;
  expect(statsIn(session).totals).toMatchObject({ assistantMessages: 5001 });
});

test("the name, level and pins are found far behind Pi's checkpoint, and not taken from another branch", () => {
  const filler = Array.from({ length: 300 }, (_, index) => user("é".repeat(index * 7)));
  const level = (thinkingLevel) => ({ type: "thinking_level_change", thinkingLevel });
  const left = [level("high"), { type: "custom", customType: "pith.pins", data: ["left behind"] }];
  const named = [...filler, { type: "session_info", name: "Deep" }, ...filler];
  const sibling = { type: "message", message: reply("a"), parentId: "e1" };
  const session = open(fileOf([level("low"), ...left, sibling, ...named, compaction({})]));
  expect([statsIn(session).name, session.buildContext().thinkingLevel, session.pins]).toEqual(["Deep", "low", []]);
});
