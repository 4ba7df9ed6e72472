import { expect, test } from "bun:test";
import { appendFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { CARET } from "../../src/core/renderer/renderer.ts";
import { History } from "../../src/modules/tui/terminal/history.ts";
import { Editor } from "../../src/shared/terminal/editor.ts";
import { Keymap } from "../../src/shared/terminal/keymap.ts";
import { scratch } from "../support/scratch.ts";

function editorWith(text, width = 40, options = {}) {
  const editor = new Editor(new Keymap(), options);
  editor.draft.set(text);
  const shown = (height = 10) => editor.render(width, height).map((row) => Bun.stripANSI(row.replace(CARET, "|")));
  shown();
  const press = (names) => names.split(" ").map((name) => editor.handleKey({ name }));
  return { editor, shown, press };
}

test.each([
  ["a👨‍👩‍👧", "backspace", ["a|"]],
  ["a❤️", "backspace", ["a|"]],
  ["ae\u0301", "backspace", ["a|"]],
  ["ที่", "backspace", ["ที|"]],
  ["कि", "backspace", ["क|"]],
  ["e\u0301🇩🇪", "left left delete", ["|🇩🇪"]],
  ["one two three", "ctrl+w ctrl+w ctrl+a ctrl+y", ["two three|one "]],
  ["one two", "alt+b ctrl+k", ["one |"]],
  ["one two", "ctrl+a alt+f alt+d", ["one|"]],
  ["one\ntwo", "ctrl+u ctrl+u", ["one|"]],
  ["one two", "ctrl+u ctrl+-", ["one two|"]],
  ["one", "ctrl+j", ["one", "|"]],
  ["long line\nx\nlong line", "left up up", ["long lin|e", "x", "long line"]],
  ["日本語\nabcd", "up", ["日本|語", "abcd"]],
])("%j after %s", (text, keys, expected) => {
  const { shown, press } = editorWith(text);
  press(keys);
  expect(shown()).toEqual(expected);
});

test("Up moves through wrapped rows, and declines on the first", () => {
  const { shown, press } = editorWith("aaaa bbbb cccc dd", 11);
  expect(press("up up")).toEqual([true, false]);
  expect(shown()).toEqual(["aaaa bb|bb ", "cccc dd"]);
});

test("a tall draft scrolls to keep the caret in view", () => {
  const { shown, press } = editorWith(Array.from({ length: 10_000 }, (_, n) => n).join("\n"));
  expect(shown(2)).toEqual(["9998", "9999|"]);
  press("up up");
  expect(shown(2)).toEqual(["9997|", "9998"]);
});

test("a big paste is one piece that can be deleted, brought back and opened, and its label is never the value", () => {
  const { editor, shown, press } = editorWith("see ");
  const text = "line\n".repeat(50);
  editor.handleKey({ name: "paste", text });
  expect(shown()).toEqual(["see [pasted 50 lines]|"]);
  press("backspace");
  expect(editor.draft.value).toBe("see ");
  press("ctrl+-");
  expect(editor.draft.value).toBe(`see ${text}`);
  press("tab");
  expect(editor.draft.text).toBe(`see ${text}`);
});

test("a secret is never shown", () => {
  expect(editorWith("key", 40, { secret: true }).shown()).toEqual(["•••|"]);
});

test("history outlives the run, keeps the draft, is private and survives a damaged line", () => {
  const path = join(scratch(), "home/history.jsonl");
  new History(path).add("first\nprompt");
  appendFileSync(path, '"torn\n');
  const history = new History(path);
  history.add("second");
  expect([history.step(1, "draft"), history.step(1, "second"), history.step(1, "first\nprompt")]).toEqual([
    "second",
    "first\nprompt",
    undefined,
  ]);
  expect([history.step(-1, "first\nprompt"), history.step(-1, "second")]).toEqual(["second", "draft"]);
  expect(statSync(path).mode & 0o777).toBe(0o600);
});
