import { expect, test } from "bun:test";
import { existsSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { scratch } from "../support/scratch.ts";
import { fileOf, fill, isSummaryRequest, recordsOf, reply, sentText, start, textsOf, user } from "./harness.ts";

const echo = (request) => (isSummaryRequest(request) ? "The summary." : `re: ${textsOf(request.messages).at(-1)}`);
const idOf = async (pith, preview) => (await pith.send("get_tree_rows")).rows.find((row) => row.preview === preview).id;

async function conversation(options) {
  const pith = await start(echo, options);
  await pith.ask("one", "two");
  return pith;
}

test("a move to a user message hands back its text, and the next prompt starts a branch", async () => {
  const pith = await conversation();
  const moved = await pith.send("navigate_tree", { entryId: await idOf(pith, "two") });
  expect(moved).toEqual({ cancelled: false, editorText: "two" });
  await pith.send("set_label", { entryId: await idOf(pith, "re: one"), label: "good" });
  await pith.ask("other");
  expect(sentText(pith.requests.at(-1))).toBe("one\nre: one\nother");
  const { rows, leafId } = await pith.send("get_tree_rows");
  const parentOf = (row) => rows.find(({ id }) => id === row.parentId)?.preview;
  expect(rows.map((row) => [row.preview, parentOf(row), row.active, row.label])).toEqual([
    ["one", undefined, true, undefined],
    ["re: one", "one", true, "good"],
    ["two", "re: one", false, undefined],
    ["re: two", "two", false, undefined],
    ["other", "re: one", true, undefined],
    ["re: other", "other", true, undefined],
  ]);
  expect(leafId).toBe(rows.at(-1).id);
});

test("a move may bring a summary of the branch left, and stays put if that fails", async () => {
  const pith = await start(["a", "b", { text: "" }, "Tried two."]);
  await pith.ask("one", "two");
  const move = { entryId: await idOf(pith, "a"), summarize: true, customInstructions: "Be short." };
  await expect(pith.send("navigate_tree", move)).rejects.toThrow("empty summary");
  expect(await pith.context()).toEqual(["one", "a", "two", "b"]);
  await pith.send("navigate_tree", move);
  expect(sentText(pith.requests.at(-1))).toMatch(/^<transcript>\n\[user\] two\n\n\[assistant\] b\n.*Be short\./s);
  expect(await pith.context()).toEqual(["one", "a", "Tried two."]);
});

test("a fork ends before its user message, a clone has it all, and the original is untouched", async () => {
  const pith = await conversation();
  const original = await pith.file();
  const before = readFileSync(original, "utf8");
  await pith.send("clone");
  expect(await pith.context()).toEqual(["one", "re: one", "two", "re: two"]);
  expect(recordsOf(await pith.file())[0].parentSession).toBe(original);
  const { messages } = await pith.send("get_fork_messages");
  expect(await pith.send("fork", { entryId: messages[1].entryId })).toEqual({ text: "two", cancelled: false });
  await pith.ask("three");
  expect(await pith.context()).toEqual(["one", "re: one", "three", "re: three"]);
  expect(readFileSync(original, "utf8")).toBe(before);
});

test("switching to a file that cannot be opened keeps the current session", async () => {
  const pith = await conversation({ cwd: scratch({ "notes.md": "# Notes" }) });
  const first = await pith.file();
  await expect(pith.send("switch_session", { sessionPath: "notes.md" })).rejects.toThrow("not a session file");
  await expect(pith.send("switch_session", { sessionPath: "gone.jsonl" })).rejects.toThrow("no session file");
  await pith.send("switch_session", { sessionPath: first });
  await pith.ask("three");
  await pith.send("new_session");
  expect(await pith.context()).toEqual([]);
  await pith.send("switch_session", { sessionPath: first });
  expect([await pith.file(), (await pith.context()).at(-1)]).toEqual([first, "re: three"]);
});

test("entries, the nested tree and the transcript include compacted history", async () => {
  const pith = await conversation();
  const { leafId } = await pith.send("get_entries");
  await pith.send("compact");
  expect((await pith.send("get_entries", { since: leafId })).entries).toMatchObject([{ type: "compaction" }]);
  await expect(pith.send("get_entries", { since: "nope" })).rejects.toThrow("no entry nope");
  expect(JSON.stringify((await pith.send("get_tree")).tree)).toContain("re: one");
  const { messages } = await pith.send("get_transcript");
  expect(textsOf(messages)).toEqual(["one", "re: one", "two", "re: two", expect.stringContaining("The summary.")]);
});

test("a tree too deep for nested JSON is refused with the way out", async () => {
  const pith = await start(echo, { session: fileOf(Array(6000).fill(reply("again"))) });
  await expect(pith.send("get_tree")).rejects.toThrow("Use get_tree_rows");
  expect((await pith.send("get_tree_rows")).rows).toHaveLength(6000);
});

test("totals cover every branch, and are the same after a resume", async () => {
  const usage = { input: 1000, output: 10, cacheRead: 500 };
  const model = { cost: { input: 1000, output: 0, cacheRead: 0, cacheWrite: 0 } };
  const pith = await start(
    [
      { calls: [fill(10, "a")], usage },
      { text: "a", usage },
      { text: "b", usage },
    ],
    { model },
  );
  await pith.ask("one");
  await pith.send("navigate_tree", { entryId: await idOf(pith, "one") });
  await pith.ask("two");
  const stats = await pith.send("get_session_stats");
  expect(stats).toMatchObject({ userMessages: 2, assistantMessages: 3, toolCalls: 1, toolResults: 1, cost: 3 });
  expect(stats).toMatchObject({
    tokens: { input: 3000, cacheRead: 1500, total: 4530 },
    contextUsage: { tokens: 1510 },
  });
  await pith.app.close();
  expect(await (await start([], { ...pith.place, model, continue: true })).send("get_session_stats")).toEqual(stats);
});

test("sessions are listed newest first with their names, searched by their text, and deleted", async () => {
  const pith = await conversation();
  await pith.send("set_session_name", { name: "Parser\nwork" });
  await pith.ask('about "Quokkas" '.padEnd(100_000, "x"));
  const named = await pith.file();
  utimesSync(named, 1, 1);
  writeFileSync(join(dirname(named), "empty.jsonl"), "");
  utimesSync(join(dirname(named), "empty.jsonl"), 0, 0);
  await pith.send("new_session");
  await pith.ask("later");
  const list = async (fields) =>
    (await pith.send("list_sessions", fields)).sessions.map((each) => each.name ?? each.firstMessage);
  expect(await list()).toEqual(["later", "Parser work", ""]);
  expect(await list({ query: 'parser "quokkas"' })).toEqual(["Parser work"]);
  expect(await list({ query: "assistant" })).toEqual([]);
  for (const name of ["Named", ""]) await pith.send("set_session_name", { name });
  await pith.ask("more");
  await expect(pith.send("delete_session", { sessionPath: await pith.file() })).rejects.toThrow("open session");
  await pith.send("delete_session", { sessionPath: named });
  expect(await list()).toEqual(["later", ""]);
});

test("only a session that no one has open can be deleted", async () => {
  const live = await conversation();
  const pith = await start(echo, { home: live.place.home, cwd: scratch({ "data.jsonl": '{"a":1}\n' }) });
  await expect(pith.send("delete_session", { sessionPath: await live.file() })).rejects.toThrow("another pith");
  await expect(pith.send("delete_session", { sessionPath: "data.jsonl" })).rejects.toThrow("not a session file");
});

test("after its project is renamed, a session is still listed and opens by the start of its id", async () => {
  const old = await conversation();
  const { sessionId } = await old.send("get_state");
  await old.app.close();
  const cwd = join(scratch(), "renamed");
  renameSync(old.place.cwd, cwd);
  const pith = await start(echo, { home: old.place.home, cwd, session: sessionId.slice(0, 8) });
  expect([(await pith.context()).length, pith.notices()]).toEqual([4, expect.stringContaining(old.place.cwd)]);
  expect((await pith.send("list_sessions", { all: true })).sessions).toMatchObject([{ id: sessionId }]);
  await expect(start(echo, { session: "abc123" })).rejects.toThrow('No session has the id "abc123"');
});

test("--fork copies every branch, --name names it, and --no-session writes nothing", async () => {
  const source = fileOf([user("a"), reply("old"), { type: "message", message: reply("new"), parentId: "e1" }]);
  const before = readFileSync(source, "utf8");
  const fork = await conversation({ fork: source, name: "Copy" });
  expect((await fork.send("get_tree_rows")).rows).toHaveLength(7);
  expect(await fork.send("get_state")).toMatchObject({ sessionName: "Copy", messageCount: 6 });
  expect(recordsOf(await fork.file()).filter((record) => record.type === "session")).toMatchObject([
    { parentSession: source },
  ]);

  const unsaved = await conversation({ session: source, noSession: true });
  await unsaved.send("clone");
  expect([await unsaved.file(), (await unsaved.context()).length]).toEqual([undefined, 6]);
  expect([existsSync(join(unsaved.place.home, "sessions")), readFileSync(source, "utf8")]).toEqual([false, before]);
});

test("a stored image that the provider rejects gives way to a note, with one retry", async () => {
  const picky = (request) =>
    JSON.stringify(request.messages).includes("AAAA") ? { failure: { kind: "image" } } : "Fine.";
  const pith = await start(picky, {
    session: fileOf([user([{ type: "image", mimeType: "image/png", data: "AAAA" }]), reply("ok")]),
  });
  expect(await pith.ask("one", "two")).toBeUndefined();
  expect([pith.requests.length, sentText(pith.requests[2])]).toEqual([
    3,
    expect.stringContaining("image was left out"),
  ]);
});
