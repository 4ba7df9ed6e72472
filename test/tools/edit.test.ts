import { expect, test } from "bun:test";
import { applyPatch } from "diff";
import fc from "fast-check";
import { planEdits } from "../../src/core/tools/files/change.ts";
import { describeChange } from "../../src/core/tools/files/diff.ts";
import { decodeFile } from "../../src/core/tools/files/encoding.ts";
import { findMatch } from "../../src/modules/loose-edits/match.ts";
import { inOwnProcess, toolbox } from "./toolbox.ts";

const bytesOf = (text) => Buffer.from(text, "latin1");

test.each([
  ["Latin-1", (word) => bytesOf(`caf\xe9 = ${word}\r\n\xff\n`)],
  ["GBK", (word) => bytesOf(`\xd6\xd0\xce\xc4\x81\x5c = ${word}\n`)],
  ["UTF-8 with a BOM", (word) => Buffer.from(`\ufeff字 = ${word}`)],
  ["UTF-16LE with half an emoji", (word) => Buffer.from(`\ufeff字\ud83d = ${word}\r\n`, "utf16le")],
  ["UTF-16BE", (word) => Buffer.from(`\ufeff字 = ${word}\r\n`, "utf16le").swap16()],
])("an edit in %s leaves every other byte", async (_, content) => {
  const { replace, bytes } = toolbox({ a: content("old") });
  await replace("a", "= old", "= newer");
  expect(bytes("a")).toEqual(content("newer"));
});

test("other characters than ASCII are not written into a file of unknown encoding", async () => {
  const { replace, bytes } = toolbox({ a: bytesOf("caf\xe9 old\n") });
  await expect(replace("a", "old", "süß")).rejects.toThrow("not UTF-8");
  await expect(replace("a", "caf\ufffd old", "caf\ufffd new")).rejects.toThrow("not UTF-8");
  expect(bytes("a")).toEqual(bytesOf("caf\xe9 old\n"));
});

test.each([
  ["CRLF", "a\r\nb\r\nc", "a\nb", "a\nnew\nb", "a\r\nnew\r\nb\r\nc"],
  ["mixed endings", "a\r\nb\nc\r\nd\n", "a\nb\nc\nd", "A\nb\nnew\nc\nD", "A\r\nb\nnew\nc\r\nD\n"],
  ["a last line without an ending", "a\r\nb", "b", "b\nc", "a\r\nb\r\nc"],
  ["a deleted line", "a\r\nb\r\nc\r\n", "b\n", "", "a\r\nc\r\n"],
  ["CRLF from the model", "a\nb\n", "a\r\nb", "a\r\nc", "a\nc\n"],
  ["dollar signs", "a = 1", "1", "$& $$ $' $` $1", "a = $& $$ $' $` $1"],
  ["an empty file", "", "", "first\n", "first\n"],
])("an exact edit handles %s", async (_, before, oldText, newText, after) => {
  const { replace, text } = toolbox({ a: before });
  expect((await replace("a", oldText, newText)).text).not.toContain("loose");
  expect(text("a")).toBe(after);
});

test.each([
  ["curly quotes", "say(“hi”, 1) // it’s\n", 'say("hi", 1)', 'say("hi", 2)', "say(“hi”, 2) // it’s\n"],
  ["trailing blanks", "a  \nb \nc \n", "a\nb\n", "a\nB\n", "a  \nB\nc \n"],
  [
    "tabs for spaces",
    "\tif a:\n\t\tb\n",
    "    if a:\n        b",
    "    if a:\n        if c:\n            b\n    d",
    "\tif a:\n\t\tif c:\n\t\t\tb\n\td\n",
  ],
  ["one tab", "x\n\tgo()\r\n", "  go()", "  if a:\n    go()", "x\n\tif a:\r\n\t\tgo()\r\n"],
  ["a missing level", "    a\n    b\n", "a\nb", "a\nif c:\n  b", "    a\n    if c:\n      b\n"],
  [
    "half an indent",
    "if a:\n        b()\nd\n",
    "    b()\n",
    "    b()\n    c()\n",
    "if a:\n        b()\n        c()\nd\n",
  ],
  ["half an indent that is deleted", "if a:\n        b()\nd\n", "    b()\n", "", "if a:\nd\n"],
  ["a curly quote between two changes", "a = “it’s” + b\n", `a = "it's" + b`, `x = "it's" + y`, "x = “it’s” + y\n"],
  ["a dash in a changed line", "\tone – two\n", "  one - two", "  1 - 2", "\t1 – 2\n"],
  ["a plain quote that the model curled", "a 'q' b\n", "a ‘q’ b", "x ‘q’ y", "x 'q' y\n"],
  ["a missing last newline", "a\nb", "b\n", "c\n", "a\nc"],
])("a loose match allows for %s, fits the new text, and says so", async (_, before, oldText, newText, after) => {
  const { replace, text } = toolbox({ a: before });
  expect((await replace("a", oldText, newText)).text).toContain("loose");
  expect(text("a")).toBe(after);
});

test("text that is nested differently is no match", async () => {
  await expect(toolbox({ a: "if a:\n  b\nc\n" }).replace("a", "if a:\n  b\n  c", "x")).rejects.toThrow(
    "not in the file",
  );
});

test("no match shows the nearest lines", async () => {
  const filler = "const other = 0;\n".repeat(50);
  const { replace } = toolbox({ a: `${filler}function total(items) {\n  return sum(items);\n}\n${filler}` });
  const failed = replace("a", "function total(list) {\n  return sum(list);", "x");
  await expect(failed).rejects.toThrow("51|function total(items) {\n52|  return sum(items);");
});

test("two matches show both places, exact or loose", async () => {
  const { replace } = toolbox({ a: "one\n\tgo()\n\n\ntwo\n\tgo()\n" });
  for (const oldText of ["go()", "  go()"]) {
    await expect(replace("a", oldText, "x")).rejects.toThrow(/more than one place.*1\|one\n2\|\tgo.*5\|two\n6\|\tgo/s);
  }
});

test("a batch is all or nothing", async () => {
  const { edit, text } = toolbox({ a: "one two three" });
  const batch = (...pairs) => edit({ path: "a", edits: pairs.map(([oldText, newText]) => ({ oldText, newText })) });
  await expect(batch(["one", "1"], ["four", "4"])).rejects.toThrow("edits[1]");
  await expect(batch(["one two", "12"], ["two three", "23"])).rejects.toThrow("overlap");
  await expect(batch(["one", "one!"], ["one", "one!"])).rejects.toThrow("overlap");
  await expect(batch(["", "x"])).rejects.toThrow("empty");
  await expect(batch(["one", "one"])).rejects.toThrow("already holds");
  expect(text("a")).toBe("one two three");
  await batch(["three", "one"], ["one", "three"]);
  expect(text("a")).toBe("three two one");
});

test("details hold the diff", async () => {
  const { details } = await toolbox({ a: "1\n2\n3\n4\n5\n6\n7\n8\n9\n10\n" }).replace("a", "6", "six");
  expect(details).toEqual({
    diff: "@@ -3,7 +3,7 @@\n 3\n 4\n 5\n-6\n+six\n 7\n 8\n 9",
    added: 1,
    removed: 1,
    firstChangedLine: 6,
  });
});

test("the diff of a huge line is cut short", async () => {
  const { details } = await toolbox({ a: `${"x".repeat(1e6)}old` }).replace("a", "old", "new");
  expect(details.diff.length).toBeLessThan(70_000);
  expect(details).toMatchObject({ diff: expect.stringMatching(/left out$/), added: 1, removed: 1 });
});

test("any diff turns the old text into the new", async () => {
  const text = fc.string({ unit: fc.constantFrom("a\n", "b\n", "\n", "c"), maxLength: 25, size: "max" });
  const property = fc.asyncProperty(text, text, text, text, async (head, a, b, tail) => {
    const [before, after] = [`${head}${a}${tail}\n`, `${head}${b}${tail}\n`];
    expect(applyPatch(before, `${(await describeChange(before, after)).diff}\n`)).toBe(after);
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test("whatever bytes surround an edit, they survive", async () => {
  const around = fc
    .array(fc.constantFrom(0, 10, 13, 32, 0x80, 0xbb, 0xbf, 0xc3, 0xef))
    .map((bytes) => Buffer.from(bytes));
  const property = fc.asyncProperty(around, around, async (head, tail) => {
    const file = (word) => Buffer.concat([head, Buffer.from(word), tail]);
    const { bytes } = planEdits(decodeFile(file("old")), [{ oldText: "old", newText: "newer" }], findMatch);
    expect(bytes).toEqual(file("newer"));
  });
  await fc.assert(property, { seed: 7, numRuns: 300 });
});

test("an error counts all the places, and names every bad edit of the call", async () => {
  const { edit } = toolbox({ a: `one two\n${"go()\n".repeat(17)}` });
  const edits = ["go()", "missing", "one", "one two", "absent"].map((oldText) => ({ oldText, newText: "x" }));
  await expect(edit({ path: "a", edits })).rejects.toThrow(
    /edits\[0\].*17 in all.*first 5.*edits\[1\].*edits\[4\].*edits\[2\] and edits\[3\] overlap/s,
  );
});

test("replaceAll changes every place, exact or loose", async () => {
  const { edit, text } = toolbox({ a: "aaa a\r\n", b: "“x” “x”\n" });
  await edit({ path: "a", edits: [{ oldText: "a", newText: "b\n", replaceAll: true }] });
  await edit({ path: "b", edits: [{ oldText: '"x"', newText: '"y"', replaceAll: true }] });
  expect(["a", "b"].map(text)).toEqual(["b\r\nb\r\nb\r\n b\r\n\r\n", "“y” “y”\n"]);
});

test("a miss in a large file takes no more memory than a hit", () => {
  const { cwd } = toolbox({ a: `${"  const value = other + 1;\n".repeat(800_000)}the last line\n` });
  const edit = (oldText) =>
    inOwnProcess(cwd, `return tools.edit({ path: "a", edits: [{ oldText: "${oldText}", newText: "x" }] })`);
  const [miss, hit] = [edit("const value = the last word"), edit("the last line")];
  expect([miss.value, hit.value]).toEqual([
    expect.stringContaining("800001|the last line"),
    expect.stringContaining("Edited"),
  ]);
  expect(miss.peakMb).toBeLessThan(hit.peakMb * 1.2);
});

test("an error says that nothing changed, names the file that was meant, and shows a short file", async () => {
  const { replace, read, write } = toolbox({ "conf/setup.ini": "a = 1\n" });
  const meant = "does not exist. Did you mean conf/setup.ini?";
  await expect(read({ path: "/wrong/place/conf/setup.ini" })).rejects.toThrow(meant);
  await expect(replace("/wrong/conf/setup.ini", "1", "2")).rejects.toThrow(meant);
  await expect(replace("conf/setup.ini", "b", "c")).rejects.toThrow(/^Error: Nothing was changed.*\na = 1\n$/);
  await expect(write({ path: ".", content: "" })).rejects.toThrow(/^Error: Nothing was changed.*file's name/);
});

test("replaceAll counts its places and changed lines truly, and leaves a million places to a command", async () => {
  const { edit, text } = toolbox({ some: "old old\nkept\n".repeat(2000), many: "old\n".repeat(1e6) });
  const edits = [{ oldText: "old", newText: "new", replaceAll: true }];
  expect((await edit({ path: "some", edits })).text).toBe("Edited some in 4000 places from line 1 (+2000 -2000).");
  expect(text("some")).toBe("new new\nkept\n".repeat(2000));
  await expect(edit({ path: "many", edits })).rejects.toThrow("over 100000 places");
});
