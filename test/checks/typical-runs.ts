// Runs a recording executable as people run pith, for `bun build.ts --record-order`: once with `-p`, and once in a
// terminal. The model is the benchmark's, so the requests and the tools are real.
//
//   bun test/checks/typical-runs.ts RECORDER PRINT_ORDER TERMINAL_ORDER

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pith } from "../bench/contenders.ts";
import { markdown } from "../bench/fixtures.ts";
import { ModelServer } from "../bench/model-server.ts";
import { Player } from "../bench/player.ts";
import { Screen } from "../bench/screen.ts";

const CALLS = [
  { name: "bash", args: { command: "echo one > notes.txt; cat notes.txt" } },
  { name: "read", args: { path: "notes.txt" } },
  { name: "edit", args: { path: "notes.txt", edits: [{ oldText: "one", newText: "two" }] } },
  { name: "write", args: { path: "notes.txt", content: "three\n" } },
];

const [recorder, printOrder, terminalOrder] = process.argv.slice(2);
const folder = mkdtempSync(join(tmpdir(), "pith-order-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const player = new Player(pith(recorder), new ModelServer(), folder);

function workThenSay(lastWords) {
  const text = `${markdown(3000)}${lastWords}\n`;
  player.server.play((number) => (CALLS[number] ? { call: CALLS[number] } : { text }));
}

player.env.BUN_AOT_ORDER_OUT = printOrder;
workThenSay("The first run is over.");
await player.print(["Keep some notes"], "The first run is over.");

player.env.BUN_AOT_ORDER_OUT = terminalOrder;
workThenSay("The second run is over.");
// The order is written as pith exits, so a shell says when that has happened.
const command = ["sh", "-c", '"$@" --continue; echo "pith has left"', "sh", ...player.contender.interactive];
const screen = new Screen(command, { cwd: player.project, env: player.env });
await screen.shows("The first run is over.");
screen.type("Once more\r");
await screen.shows("The second run is over.");
screen.type("/quit\r");
await screen.shows("pith has left");
process.exit();
