import { expect, test } from "bun:test";
import fc from "fast-check";
import { Keymap } from "../../src/shared/terminal/keymap.ts";
import { KeyDecoder } from "../../src/shared/terminal/keys.ts";

function decode(...reads) {
  const decoder = new KeyDecoder();
  return [...reads.flatMap((read) => decoder.feed(read)), ...decoder.flush()];
}
const describeKeys = (keys) =>
  keys.map((key) => (key.name === "text" ? key.text : `<${key.name}${key.text ?? ""}>`)).join("");

const CASES = [
  ["Enter", "\r", "<enter>"],
  ["the newline key of any terminal", "\n", "<ctrl+j>"],
  ["Alt+Enter", "\x1b\r", "<alt+enter>"],
  ["a control letter", "\x01", "<ctrl+a>"],
  ["undo", "\x1f", "<ctrl+->"],
  ["Alt+Backspace", "\x1b\x7f", "<alt+backspace>"],
  ["Alt and a letter", "\x1bb", "<alt+b>"],
  ["cursor keys in both modes", "\x1b[A\x1bOB", "<up><down>"],
  ["modified cursor keys", "\x1b[1;5C\x1b\x1b[A", "<ctrl+right><alt+up>"],
  ["Shift+Tab, Delete and F5", "\x1b[Z\x1b[3~\x1b[15~", "<shift+tab><delete><f5>"],
  ["text from dead keys, AltGr and an IME", "é@€日本😀", "é@€日本😀"],
  ["xterm's Shift+Enter", "\x1b[27;2;13~", "<shift+enter>"],
  ["xterm's shifted letter and space", "\x1b[27;2;65~\x1b[27;2;32~", "A "],
  ["xterm's Ctrl+C", "\x1b[27;5;99~", "<ctrl+c>"],
  ["Kitty's Escape", "\x1b[27u", "<escape>"],
  ["tmux's Shift+Enter", "\x1b[13;2u", "<shift+enter>"],
  ["Ctrl+C on a Cyrillic layout", "\x1b[1089::99;5u", "<ctrl+c>"],
  ["Ctrl+J on Dvorak, where the key is C on a US board", "\x1b[106::99;5u", "<ctrl+j>"],
  ["a shortcut with Caps Lock and Num Lock on", "\x1b[97;197u\x1b[1;129A", "<ctrl+a><up>"],
  ["the keypad", "\x1b[57400u\x1b[57414u\x1b[57419u\x1bOr\x1bOM", "1<enter><up>2<enter>"],
  ["a release and a lone modifier, which are nothing", "\x1b[97;1:3u\x1b[57441;2u", ""],
  ["a paste", "\x1b[200~a\r\nb\x1b[A\r\x1b[201~", "<pastea\nb\x1b[A\n>"],
];

test.each(CASES)("decodes %s", (_, bytes, expected) => {
  expect(describeKeys(decode(bytes))).toBe(expected);
});

test("keys mean the same wherever the reads split them", () => {
  const property = fc.property(
    fc.array(fc.constantFrom(...CASES.slice(2)), { maxLength: 8 }),
    fc.integer({ min: 1, max: 7 }),
    (cases, size) => {
      const reads =
        cases
          .map(([, bytes]) => bytes)
          .join("")
          .match(new RegExp(`.{1,${size}}`, "gsu")) ?? [];
      expect(describeKeys(decode(...reads))).toBe(cases.map(([, , expected]) => expected).join(""));
    },
  );
  fc.assert(property, { seed: 5, numRuns: 500 });
});

test("Escape alone waits a moment and is then the Escape key", () => {
  const decoder = new KeyDecoder();
  expect(decoder.feed("\x1b")).toEqual([]);
  expect(decoder.flush()).toEqual([{ name: "escape", bytes: "\x1b" }]);
  expect(decoder.waitMs).toBeUndefined();
});

test("lines that arrive in one read without paste marks are a paste, not Enter", () => {
  expect(decode("one\rtwo\r")).toMatchObject([{ name: "paste", text: "one\ntwo\n" }]);
});

test("a rebound key leaves its old action, and mistakes are named", () => {
  const keymap = new Keymap();
  const problems = keymap.configure({ "app.editor.external": "Ctrl+A", nothing: "x", "tui.input.tab": "hyper+q" });
  const handlers = { "tui.editor.cursorLineStart": () => expect.unreachable(), "app.editor.external": () => {} };
  expect(keymap.dispatch({ name: "ctrl+a" }, handlers)).toBe(true);
  expect(keymap.dispatch({ name: "ctrl+g" }, handlers)).toBe(false);
  expect(problems).toEqual([expect.stringContaining('"nothing"'), expect.stringContaining("hyper+q")]);
});
