import { expect, test } from "bun:test";
import { FileIndex } from "../../../src/modules/tui/file-index.ts";
import { scratch } from "../../support/scratch.ts";
import { ctrl, inTerminal, KEYS, paste } from "../../support/terminal.ts";

const lastPrompt = (ui) => JSON.stringify(ui.requests.at(-1).messages.at(-1).content);

test("the real cursor sits at the caret, in the editor and in a dialog", async () => {
  const ui = inTerminal();
  await ui.ready();
  ui.type("日本語x\x1b[D\x1b[D");
  await ui.waitFor(() => ui.cursor().line === "┃ 日本語x" && ui.cursor().column === 6);
  ui.type(ctrl("c"));
  ui.send("/name");
  await ui.shows("Name this session");
  ui.type("名前");
  await ui.waitFor(() => ui.cursor().line === "┃ 名前" && ui.cursor().column === 6);
});

test("a paste split across reads is one draft that waits for Enter, and the model gets its text", async () => {
  const ui = inTerminal({ script: ["ok!"] });
  await ui.ready();
  const text = Array.from({ length: 3000 }, (_, n) => `line ${n}`).join("\r");
  ui.type(`see ${paste(text)}`);
  await ui.draftIs("see [pasted 3000 lines]");
  expect(ui.requests).toHaveLength(0);
  ui.type(KEYS.enter);
  await ui.shows("ok!");
  expect(lastPrompt(ui)).toContain(JSON.stringify(`see ${text.replaceAll("\r", "\n")}`));
});

test.each([2, 14])("a pasted log of %i lines that begins with ! goes to the model, and does not run", async (lines) => {
  const ui = inTerminal({ script: ["ok!"] });
  await ui.ready();
  ui.type(paste(`! Undefined control sequence.${"\rtouch ran".repeat(lines - 1)}`));
  await ui.shows(/touch ran|pasted 14 lines/);
  ui.type(KEYS.enter);
  await ui.shows("ok!");
  expect(lastPrompt(ui)).toContain("! Undefined control sequence.\\ntouch ran");
  expect(await Bun.file(`${ui.cwd}/ran`).exists()).toBe(false);
});

test("@ completes a file that is not ignored, and attaches it", async () => {
  const files = { ".gitignore": "out/\n", "out/my notes.txt": "", "docs/my notes.txt": "the content" };
  const ui = inTerminal({ files, script: ["ok!"] });
  await ui.ready();
  ui.type("read @mnts");
  await ui.shows("❯ docs/my notes.txt");
  expect(ui.text()).not.toContain("out/");
  ui.type("\t");
  await ui.draftIs('read @"docs/my notes.txt"');
  ui.type(KEYS.enter);
  await ui.shows("┃ + docs/my notes.txt");
  await ui.shows("ok!");
  expect(lastPrompt(ui)).toContain("the content");
});

test("a search of many files lets other work run, and prefers a match in the name", async () => {
  const names = Array.from({ length: 4100 }, (_, n) => [`needle/${n}.txt`, ""]);
  const index = new FileIndex(scratch({ ...Object.fromEntries(names), "deep/er/needle.ts": "" }));
  await index.complete;
  let turns = 0;
  let searching = true;
  const count = () => searching && ++turns && setImmediate(count);
  setImmediate(count);
  const found = await index.search("needle", new AbortController().signal);
  searching = false;
  expect(found.slice(0, 2)).toEqual(["needle/", "deep/er/needle.ts"]);
  expect(turns).toBeGreaterThan(1);
});

test("prompts of an earlier run come back with Up and with Ctrl+R", async () => {
  const first = inTerminal({ script: ["one!", "two!"] });
  first.send("apples");
  await first.shows("one!");
  first.send("pears");
  await first.shows("two!");
  const ui = inTerminal({ place: first });
  await ui.ready();
  ui.type(KEYS.up);
  await ui.draftIs("pears");
  ui.type(ctrl("u") + ctrl("r"));
  await ui.shows("Earlier prompts");
  ui.type("app\r");
  await ui.draftIs("apples");
});

test("Ctrl+G hands the draft and the keyboard to $EDITOR", async () => {
  const ui = inTerminal({
    files: { "ed.sh": 'echo editing; read word; echo " $word" >> "$1"' },
    env: { EDITOR: "sh ed.sh" },
  });
  await ui.ready();
  ui.type(`hello${ctrl("g")}`);
  await ui.shows("editing");
  await ui.waitFor(ui.isRestored);
  ui.type("world\r");
  await ui.draftIs("hello world");
  ui.type(ctrl("g"));
  await ui.shows(/editing.*editing/s);
  ui.type(ctrl("c"));
  await ui.shows("the draft is unchanged");
  await ui.draftIs("hello world");
});

test("keybindings.json changes keys, with a BOM and comments, and a mistake in it is named", async () => {
  const keys =
    '\ufeff{\r\n// mine\r\n"tui.input.submit": "ctrl+s", "tui.input.newLine": ["enter"], "app.nope": "f1",\r\n}';
  const ui = inTerminal({ config: { "keybindings.json": keys }, script: ["ok!"] });
  await ui.ready();
  await ui.shows("app.nope");
  ui.type(`${paste("a")}\rb${ctrl("s")}`);
  await ui.shows("ok!");
  expect(lastPrompt(ui)).toContain("a\\nb");
});

test("the editor takes text while an extension is still loading", async () => {
  const slow = "await new Promise(() => {}); export default () => {};";
  const ui = inTerminal({ config: { "extensions/slow.ts": slow } });
  ui.type("early");
  await ui.draftIs("early");
  await ui.shows("Starting");
  ui.type(ctrl("c") + ctrl("c"));
  expect(await ui.child.exited).toBe(0);
  await ui.waitFor(ui.isRestored);
});
