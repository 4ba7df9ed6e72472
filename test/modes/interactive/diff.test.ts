import { expect, test } from "bun:test";
import { diffLines } from "../../../src/modules/tui/views/diff.ts";

const shown = (diff) => diffLines(diff, 60).map((line) => Bun.stripANSI(line));

test("lines are numbered across hunks and files, and a removed `-- ` line is no file header", () => {
  const diff =
    "--- a\n@@ -9,2 +9 @@\n same\r\n--- comment\n@@ -20,0 +20 @@\n+new\n\\ No newline at end of file\n--- b\n";
  expect(shown(diff)).toEqual(["--- a", " 9   same", "10 - -- comment", "⋮", "20 + new", "--- b"]);
});

test("a command that looks like a diff loses none of its text", () => {
  expect(shown("@@ -1 +1 @@; one\n\\ ; two\n\x1b[8mthree").join()).toMatch(/one.*two.*\\u\{1b\}\[8mthree/);
  expect(shown("@@ -0,0 +1 @@\n+a\u200bb")).toEqual(["1 + a\\u{200b}b"]);
});
