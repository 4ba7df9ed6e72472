import { expect, jest, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ApprovalDialog } from "../../../src/modules/tui/terminal/approval-dialog.ts";
import { keyOf } from "../../../src/shared/terminal/foreign.ts";
import { Keymap } from "../../../src/shared/terminal/keymap.ts";
import { call } from "../../support/chat-server.ts";
import { afterTest } from "../../support/scratch.ts";
import { ctrl, inTerminal, KEYS } from "../../support/terminal.ts";

const ASKS = { "settings.json": { permissions: { ask: ["bash"] } } };
const touch = (name) => call("bash", { command: `touch ${name}` });
const made = (ui, name = "made") => existsSync(join(ui.cwd, name));
const isRemembered = (ui) => existsSync(join(ui.home, "approvals.json"));

async function asked(script = [touch("made"), "done!"], options = {}) {
  const ui = inTerminal({ config: ASKS, script, ...options });
  ui.send("go");
  await ui.shows(options.env?.TERM === "dumb" ? "A number" : "Enter choose");
  return ui;
}

const CHOICES = [
  { label: "Yes", kind: "allow_once" },
  { label: "Always", detail: "This exact command, while you work in this folder.", kind: "allow_always" },
  { label: "No", kind: "reject_once" },
];

/** The dialog alone. */
function dialogOf(hasDraft = false) {
  const verdicts = [];
  const view = { title: "Run it?", why: "", body: () => Array(9).fill("step"), choices: CHOICES, takesReason: true };
  const dialog = new ApprovalDialog(view, { keymap: new Keymap(), hasDraft }, (verdict) => verdicts.push(verdict));
  const press = (...keys) => keys.map((bytes) => dialog.handleKey(keyOf(bytes)));
  const shown = (width, height) => Bun.stripANSI(dialog.render(width, height).join("\n")).replace("\0", "");
  return { press, shown, verdicts };
}

test.each([
  ["y\r", true],
  ["1\r", true],
  ["\r", true],
  ["yes\r", true],
  ["n\r", false],
  ["no\r", false],
  [KEYS.escape, false],
])("%j answers an approval", async (keys, isAllowed) => {
  const ui = await asked();
  ui.type(keys);
  await ui.shows("done!");
  expect(made(ui)).toBe(isAllowed);
  expect(isRemembered(ui)).toBe(false);
});

test.each(["wait", "yarn is what we use", "2 files only", "always"])("%j is a reason for no", async (words) => {
  const ui = await asked();
  // In the Kitty protocol each letter is a key of its own, also when they arrive together.
  ui.type([...words].map((letter) => `\x1b[${letter.charCodeAt(0)}u`).join(""));
  await ui.shows(`▌   ${words}\n`);
  ui.type(KEYS.enter);
  await ui.shows("done!");
  expect([made(ui), isRemembered(ui)]).toEqual([false, false]);
  expect(ui.requests[1].messages.at(-1).content).toContain(words);
});

test("the start of a reason is no answer, however long the rest takes", () => {
  jest.useFakeTimers();
  afterTest(() => jest.useRealTimers());
  for (const [first, rest] of [
    ["y", "arn is what we use"],
    ["2", " files are wrong"],
  ]) {
    const { press, shown, verdicts } = dialogOf();
    press(first);
    jest.advanceTimersByTime(60_000);
    expect(verdicts).toEqual([]);
    expect(shown(80, 24)).toContain(`${first}  Enter confirms`);
    press(rest, "\r");
    expect(verdicts).toEqual([{ choice: CHOICES[2], reason: first + rest }]);
  }
});

test("the last key of a draft and its Enter only select a choice", () => {
  const { press, shown, verdicts } = dialogOf(true);
  press("2", "\r");
  expect(verdicts).toEqual([]);
  expect(shown(80, 24)).toContain("❯ 2. Always");
  press("\r");
  expect(verdicts).toEqual([{ choice: CHOICES[1] }]);
});

test.each([
  [30, 6],
  [20, 3],
])("%d by %d cells show the question, that there is more, and the selected choice", (width, height) => {
  const { press, shown } = dialogOf();
  expect(shown(width, height)).toMatch(/Run it\?[\s\S]*Lines 1-[\s\S]*❯ 1\. Yes/);
  press(KEYS.down);
  expect(shown(width, height)).toMatch(/Run it\?[\s\S]*❯ 2\. Always/);
  expect(shown(width, height).split("\n").length).toBeLessThanOrEqual(height);
});

test("a long command starts at its top, says that there is more, and can be read to its end", async () => {
  const command = `${Array.from({ length: 60 }, (_, n) => `: step${n}.`).join("\n")}\ntouch made # \x1b]0;x\x07`;
  const ui = await asked([call("bash", { command }), "done!"]);
  const seen = new Set();
  for (let last = 0; last < 64; ui.type("\x1b[6~")) {
    last = await ui.waitFor(() => [Number(/Lines \d+-(\d+) of 64/.exec(ui.text())?.[1])].find((end) => end > last));
    for (const step of ui.text().match(/step\d+\./g)) seen.add(step);
  }
  expect(seen.size).toBe(60);
  expect(ui.text()).toContain("touch made # \\u{1b}]0;x\\u{7}");
  ui.type(ctrl("o"));
  await ui.shows("q close");
  ui.type("q");
  await ui.shows("Enter choose");
  ui.type(KEYS.enter);
  await ui.shows("done!");
  expect(made(ui)).toBe(true);
});

test("keys for the draft do not answer, and neither does the Enter that was to send it", async () => {
  const { promise: hold, resolve } = Promise.withResolvers();
  const ui = inTerminal({ config: ASKS, script: [{ text: "busy", hold, ...touch("made") }, "done!"] });
  ui.send("go");
  await ui.shows("busy");
  ui.type("wh");
  await ui.draftIs("wh");
  resolve();
  await ui.shows("○ $ touch made");
  ui.type("y");
  await ui.shows("Enter choose");
  ui.type(KEYS.enter);
  ui.type(KEYS.escape);
  await ui.shows("done!");
  await ui.draftIs("why");
  expect(made(ui)).toBe(false);
});

test("an Enter that is pressed twice answers one approval", async () => {
  const ui = await asked([touch("first"), touch("second"), "done!"]);
  ui.type(KEYS.enter);
  await ui.shows("○ $ touch second");
  ui.type(KEYS.enter);
  await ui.shows(/▌ .*touch second/);
  ui.type(KEYS.escape);
  await ui.shows("done!");
  expect([made(ui, "first"), made(ui, "second")]).toEqual([true, false]);
});

test("only a command that ran outside the sandbox is marked, and a refusal is in the user's words", async () => {
  const outside = (command, more) => call("bash", { command, unsandboxed: true, ...more });
  const script = [outside(": invalid", { timeout: "never" }), outside(": refused"), outside(": allowed"), "done!"];
  const ui = await asked(script, { config: {} });
  ui.type(KEYS.escape);
  await ui.shows("▌ $ : allowed");
  ui.type(KEYS.enter);
  await ui.shows("done!");
  expect(ui.text().match(/.* outside the sandbox$/gm)).toEqual([expect.stringContaining("● $ : allowed")]);
  expect(ui.text()).toContain("you said no");
  expect(ui.text()).not.toContain("another way");
});

test("on a small screen the command and every choice are in view", async () => {
  const ui = await asked(undefined, { columns: 50, rows: 14 });
  expect(ui.screen().join("\n")).toMatch(/Run this command[\s\S]*\$ touch made[\s\S]*1\. Yes[\s\S]*\d\. No/);
});

test("an extension's own question is no search either, and a long title is paged", async () => {
  const ask = `ui.select("Danger:\\n" + "line\\n".repeat(50), ["Allow", "Always allow", "Block"])`;
  const guard = `export default (pi) => pi.on("tool_call", async (_, { ui }) => ({ block: (await ${ask}) === "Block" }));`;
  const ui = await asked(undefined, { config: { "extensions/guard.ts": guard } });
  expect(ui.screen().join("\n")).toMatch(/Danger:[\s\S]*Lines 1-\d+ of 5\d/);
  ui.type("away\r");
  await ui.shows("done!");
  expect(made(ui)).toBe(false);
});

test("in the line mode too, words are no search", async () => {
  const ui = await asked(undefined, { env: { TERM: "dumb" } });
  ui.type("wait\r");
  await ui.shows("done!");
  expect([made(ui), isRemembered(ui)]).toEqual([false, false]);
});
