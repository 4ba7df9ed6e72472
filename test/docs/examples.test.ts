// The manual's output and programs are taken from its pages and tried. Its extension and its module are tried in test/extensions.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { root, workspace } from "../support/pith.ts";
import { inTerminal } from "../support/terminal.ts";

function blockOf(page, words) {
  const blocks = readFileSync(join(root, "docs", page), "utf8").matchAll(/^```\w*\n(.*?)^```/gms);
  return [...blocks].map(([, text]) => text).find((text) => text.includes(words));
}

/** Runs a program of the page about the library, with its imports pointed at this source tree. */
function runProgram(words, script) {
  const source = blockOf("build-your-own.md", words)
    .replace('"pith"', JSON.stringify(join(root, "src/index.ts")))
    .replace('"@sinclair/typebox"', JSON.stringify(Bun.resolveSync("@sinclair/typebox", root)));
  return workspace({ script, files: { "program.ts": source }, program: process.execPath }).run(["program.ts"]);
}

test("the program on App calls its own tool", async () => {
  const repeatResult = ({ messages }) => messages.at(-1).content;
  const { stdout } = await runProgram("new App", [call("ticket", { number: 7 }), repeatResult]);
  expect(stdout).toBe("Ticket 7 is about a slow login.\n");
});

test("the program on Agent runs its script", async () => {
  expect((await runProgram("new Agent")).stdout).toContain("It says hello.");
});

test("the first session shows what the page says", async () => {
  const ui = inTerminal({ args: ["--demo"], columns: 120, rows: 50 });
  await ui.shows(blockOf("first-session.md", "This is a scripted demo").trimEnd());
  await ui.idle();
  ui.send("/undo");
  const [_lineWithDate, ...question] = blockOf("first-session.md", "revert").trimEnd().split("\n");
  await ui.shows(question.join("\n"));
});
