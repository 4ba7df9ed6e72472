// The main screens, whole. After a change that is meant, look at them and run this file with --update-snapshots.

import { expect, test } from "bun:test";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { runsWithoutWarning } from "../../sandbox/support.ts";
import { call } from "../../support/chat-server.ts";
import { workspace } from "../../support/pith.ts";
import { writeFiles } from "../../support/scratch.ts";
import { ctrl, inTerminal, KEYS } from "../../support/terminal.ts";

const SUM = Array.from({ length: 30 }, (_, n) => `export const sum${n} = (a, b) => a - b;\n`).join("");
const fix = (n) => ({ oldText: `sum${n} = (a, b) => a - b`, newText: `sum${n} = (a, b) => a + b` });
const usage = { prompt_tokens: 12_800, completion_tokens: 0 };
const RUN = [
  call("edit", { path: "sum.js", edits: [fix(1), fix(25)] }),
  call("write", { path: "words.txt", content: Array.from({ length: 30 }, (_, n) => `word ${n}\n`).join("") }),
  call("bash", { command: "seq 9" }),
  { text: "## Done\n\n1. Both **add** now:\n   ```js\n   sum1(2, 3)\n   ```\n2. 2**8 is 256.", usage },
];

/** The project lies in the home folder, so that the footer is the same each time. */
async function opened({ rows = 24, ...options } = {}) {
  const space = workspace(options);
  const cwd = writeFiles(join(space.userHome, "shop"), { "sum.js": SUM });
  const ui = inTerminal({ place: { ...space, cwd }, columns: 80, rows });
  await ui.ready();
  return ui;
}

async function expectScreen(ui, sign) {
  await ui.shows(sign);
  // A frame may arrive in pieces, and is whole when the terminal's synchronized mode ends.
  await ui.waitFor(() => !ui.terminal.modes.synchronizedOutputMode);
  const steady = (line) =>
    line
      .replace(ui.userHome, "~")
      .replace(/^pith \S+/, "pith VERSION")
      .replace(/ {2}\d+s$/, "");
  expect(`\n${ui.screen().map(steady).join("\n")}\n`).toMatchSnapshot();
}

async function afterRun(rows) {
  const ui = await opened({ script: RUN, rows });
  ui.send("fix the sums");
  await ui.shows("A words.txt");
  await ui.shows("10% of");
  await ui.idle();
  return ui;
}

test("the start", async () => expectScreen(await opened(), "Ask anything"));

test.if(runsWithoutWarning)("a finished run", async () => expectScreen(await afterRun(80), "A words.txt"));

test("the pager of /diff: its list, the next hunk and the next file", async () => {
  const ui = await afterRun();
  ui.send("/diff");
  await expectScreen(ui, "q close");
  expect(ui.cellOf("export").getFgColor()).toBe(5);
  for (const [keys, top] of [
    ["]", "━━ sum.js  +2 -2"],
    ["n", "⋮"],
    ["]", "━━ words.txt  +30 -0"],
    ["[", "━━ sum.js  +2 -2"],
  ]) {
    ui.type(keys);
    await ui.waitFor(() => ui.screen()[0] === top);
  }
});

test("the transcript's pager", async () => {
  const ui = await afterRun();
  ui.type(ctrl("o"));
  await expectScreen(ui, "q close");
});

test("going back to a prompt", async () => {
  const ui = await afterRun(12);
  ui.type(KEYS.escape + KEYS.escape);
  await expectScreen(ui, "Enter choose");
});

// A diff names its file by the whole path, which would wrap under a long temporary folder.
test.if(runsWithoutWarning && tmpdir().length <= 30).each([
  ["a command", call("bash", { command: "npm publish --dry-run" })],
  ["a long diff", RUN[1]],
])("the approval of %s", async (_, asking) => {
  const ui = await opened({
    script: [asking],
    config: { "settings.json": { permissions: { ask: ["bash", "write"] } } },
  });
  ui.send("go");
  await expectScreen(ui, "Enter choose");
});

test("the settings", async () => {
  const ui = await opened();
  ui.send("/settings retry.max");
  await expectScreen(ui, "Enter choose");
});
