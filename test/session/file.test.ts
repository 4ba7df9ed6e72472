import { expect, test } from "bun:test";
import { appendFileSync, existsSync, readFileSync, rmSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import fc from "fast-check";
import { linesFromEnd, linesFromStart } from "../../src/core/io/file-lines.ts";
import { withFile } from "../../src/core/session/file.ts";
import { scratch } from "../support/scratch.ts";
import { contextOf, fileOf, linesOf, newPath, open, recordsOf, reopen, reply, result, say, user } from "./harness.ts";

function saved(...texts) {
  const session = open(newPath());
  say(session, ...texts);
  session.close();
  return session.file;
}

function replaceLine(path, index, text) {
  writeFileSync(path, `${linesOf(path).with(index, text).join("\n")}\n`);
}

test("a file and its folder are private, and appear only with the first message", () => {
  const path = join(scratch(), "new", "session.jsonl");
  const session = open(path);
  session.append({ type: "model_change", provider: "mock", modelId: "m" });
  expect(existsSync(path)).toBe(false);
  say(session, "hello");
  expect(recordsOf(path).map((record) => record.type)).toEqual(["session", "model_change", "message"]);
  expect([statSync(path).mode & 0o777, statSync(dirname(path)).mode & 0o777]).toEqual([0o600, 0o700]);
});

test("a file cut at any byte resumes with every whole entry, and takes more", () => {
  const source = open(newPath());
  const contexts = [[], []];
  const steps = [
    () => say(source, "héllo 🌍"),
    () => source.appendMessage(reply("hi")),
    () => source.moveTo(source.recent[0].id),
    () => source.append({ type: "compaction", summary: "sum", tokensBefore: 1, retainedTail: [user("héllo 🌍")] }),
    () => say(source, "more"),
  ];
  for (const step of steps) {
    step();
    contexts.push(contextOf(source));
  }
  const bytes = readFileSync(source.file);
  const path = newPath();
  for (let length = 0; length <= bytes.length; length++) {
    writeFileSync(path, bytes.subarray(0, length));
    const wholeLines = bytes.subarray(0, length + 1).filter((byte) => byte === 10).length;
    const session = open(path);
    expect(contextOf(session)).toEqual(contexts[wholeLines]);
    say(session, "after");
    const resumed = reopen(session);
    expect(contextOf(resumed)).toEqual([...contexts[wholeLines], "after"]);
    resumed.close();
  }
});

test.each([
  ["garbage", "\0\0\0{{{"],
  [
    "a message without content",
    JSON.stringify({ type: "message", id: "x", parentId: null, message: { role: "user" } }),
  ],
  ["JSON that is no entry", "[1]"],
])("%s in the middle loses only that line, is reported once, and stays in the file", (_name, damage) => {
  const path = saved("one", "two", "three");
  replaceLine(path, 2, damage);
  const warnings = [];
  const session = open(path, warnings);
  say(session, "four");
  expect(contextOf(session)).toEqual(["one", "three", "four"]);
  expect(session.branch()).toHaveLength(3);
  expect(warnings).toEqual([expect.stringContaining("damaged line at byte")]);
  expect(linesOf(path)[2]).toBe(damage);
});

test("a lost branching point does not join its two branches", () => {
  const session = open(newPath());
  const [, fork] = say(session, "root", "fork", "old");
  session.moveTo(fork);
  say(session, "new");
  session.close();
  replaceLine(session.file, 2, "lost");
  const resumed = open(session.file);
  expect(contextOf(resumed)).toEqual(["root", "new"]);
  expect(resumed.branch().map((entry) => entry.message.content)).toEqual(["root", "new"]);
});

test("whichever lines are damaged, the header too, the others are all read", () => {
  const texts = ["a", "b", "c", "d", "e", "f"];
  const property = fc.property(fc.subarray([0, 1, 2, 3, 4, 5, 6], { maxLength: 6 }), (lost) => {
    const path = saved(...texts);
    for (const index of lost) replaceLine(path, index, "???");
    expect(contextOf(open(path))).toEqual(texts.filter((_, index) => !lost.includes(index + 1)));
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
});

test("parents that form a circle, and repeated lines, do not hang", () => {
  const path = fileOf([{ type: "message", message: user("a"), parentId: "e2" }, user("b")]);
  appendFileSync(path, `${linesOf(path)[2]}\n`);
  const session = open(path);
  expect([contextOf(session), session.branch().length]).toEqual([["a", "b"], 2]);
});

test("a BOM, CRLF and blank lines change nothing", () => {
  const path = saved("one", "two");
  const { id } = recordsOf(path)[0];
  writeFileSync(path, `\ufeff${linesOf(path).join("\r\n\r\n")}`);
  const warnings = [];
  const session = open(path, warnings);
  say(session, "three");
  expect([contextOf(reopen(session, warnings)), session.header.id, warnings]).toEqual([
    ["one", "two", "three"],
    id,
    [],
  ]);
});

test.each([
  ["another kind of file", "# Notes\n", "is not a session file"],
  ["a session on one line", '{"type":"session","id":"x"}\r{"type":"custom","parentId":null}', "one JSON entry a line"],
  ["a newer Pi format", '{"type":"session","version":4,"id":"x"}\n', "format version 4"],
  ["a newer pith format", '{"type":"session","version":3,"pithVersion":2,"id":"x"}\n', "format version pith 2"],
])("%s is refused by name and left untouched", (_name, text, message) => {
  const path = newPath();
  writeFileSync(path, text);
  expect(() => open(path)).toThrow(message);
  expect(readFileSync(path, "utf8")).toBe(text);
});

test("a file deleted during a run is written again whole, compacted history included", () => {
  const session = open(newPath());
  say(session, "old");
  session.append({ type: "compaction", summary: "sum", tokensBefore: 1, retainedTail: [] });
  const before = linesOf(session.file);
  rmSync(dirname(session.file), { recursive: true });
  say(session, "new");
  expect(linesOf(session.file).slice(0, -1)).toEqual(before);
  expect(() => open(session.file)).toThrow("open in another pith");
  expect(contextOf(reopen(session))).toEqual(["sum", "new"]);
});

test("a file that is emptied during a run can still be resumed, from there on", () => {
  const session = open(newPath());
  say(session, "old");
  writeFileSync(session.file, "");
  say(session, "new");
  expect(contextOf(reopen(session))).toEqual(["new"]);
});

test("a result whose details are no JSON is saved without them", () => {
  const session = open(newPath());
  session.appendMessage(result("a", "kept", { details: { size: 1n } }));
  expect(contextOf(reopen(session))).toEqual(["kept"]);
});

test("a file that takes the session's name is not overwritten", () => {
  const [path, warnings] = [newPath(), []];
  const session = open(path, warnings);
  say(session, "one");
  rmSync(path);
  writeFileSync(path, "someone else's");
  say(session, "two");
  expect([readFileSync(path, "utf8"), warnings]).toEqual(["someone else's", [expect.stringContaining(session.file)]]);
  expect(contextOf(reopen(session))).toEqual(["one", "two"]);
});

test("a live session is locked under any name, and a dead owner's lock clears itself", () => {
  const path = saved("one");
  const alias = join(scratch(), "alias.jsonl");
  symlinkSync(path, alias);
  symlinkSync(String(Bun.spawnSync(["true"]).pid), `${path}.lock`);
  expect(contextOf(open(path))).toEqual(["one"]);
  expect(() => open(alias)).toThrow("open in another pith");
});

test.skipIf(!Bun.which("prlimit"))(
  "a disk that fills in mid-line gives one warning, and loses nothing once there is room",
  () => {
    const path = newPath();
    const script = `
    import { FileStore, Session } from "${import.meta.dir}/../../src/index.ts";
    process.on("SIGXFSZ", () => {});
    const limit = (bytes) => Bun.spawnSync(["prlimit", "--pid", String(process.pid), "--fsize=" + bytes + ":"]);
    const session = new Session(new FileStore("${path}", { type: "session", version: 3, id: "x" }, console.log));
    const say = (content) => session.appendMessage({ role: "user", content });
    say("one");
    limit(Bun.file("${path}").size + 30);
    say("two");
    say("three");
    console.log(session.entries().length + " entries");
    limit("unlimited");
    say("four");`;
    const output = Bun.spawnSync([process.execPath, "-e", script]).stdout.toString().trim().split("\n");
    expect(output).toEqual([expect.stringContaining("Cannot save the session"), "3 entries"]);
    expect(
      recordsOf(path)
        .slice(1)
        .map((entry) => entry.message.content),
    ).toEqual(["one", "two", "three", "four"]);
  },
);

test("a file's lines are the same from either end, wherever the reads fall", () => {
  const path = newPath();
  const line = fc.tuple(fc.constantFrom("", "a", "é", "🌍"), fc.nat(20_000)).map(([text, count]) => text.repeat(count));
  const property = fc.property(fc.array(line, { minLength: 1, maxLength: 8 }), (texts) => {
    writeFileSync(path, texts.join("\n"));
    withFile(path, ({ fd, size }) => {
      const forward = [...linesFromStart(fd, size)];
      expect(forward.map((each) => each.text)).toEqual(texts);
      expect([...linesFromEnd(fd, size)].reverse()).toEqual(forward);
    });
  });
  fc.assert(property, { seed: 4, numRuns: 50 });
});
