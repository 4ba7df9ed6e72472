// Runs labs/mini-agent.ts in a terminal, on the scripted model and on a server.

import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../test/support/chat-server.ts";
import { workspace } from "../test/support/pith.ts";
import { ctrl, inTerminal } from "../test/support/terminal.ts";

const file = join(import.meta.dir, "mini-agent.ts");

function onServer(options, more = {}) {
  const place = workspace(options);
  Object.assign(place.env, { OPENAI_BASE_URL: place.baseUrl, OPENAI_API_KEY: "made-up-key", OPENAI_MODEL: "m" }, more);
  return place;
}

async function start(place) {
  const ui = inTerminal({ place, command: [process.execPath, file] });
  await ui.shows("] >");
  return ui;
}

async function quit(ui) {
  await ui.hides("working");
  ui.type(ctrl("c"));
  expect(await ui.child.exited).toBe(0);
}

test("it has at most 120 lines, and imports only the core", () => {
  const source = readFileSync(file, "utf8");
  expect(source.trimEnd().split("\n").length).toBeLessThanOrEqual(120);
  const paths = [...source.matchAll(/from "(.+)";/g)].map(([, path]) => path);
  expect(paths.filter((path) => !path.startsWith("../src/core/"))).toEqual(["node:os"]);
});

test("without a key, a scripted model answers", async () => {
  const ui = await start(workspace());
  ui.type("hello\r");
  await ui.shows(/> hello\n\* read .*\nI am a script/);
  await quit(ui);
});

test("it fixes a bug with all four tools, keeps its key from commands, and goes on after a restart", async () => {
  let authorization;
  const script = [
    call("read", { path: "sum.sh" }),
    call("edit", { path: "sum.sh", edits: [{ oldText: "2 - 3", newText: "2 + 3" }] }),
    call("write", { path: "check.sh", content: 'echo "sum=$(sh sum.sh) key=$OPENAI_API_KEY."' }),
    call("bash", { command: "sh check.sh" }),
    (_body, _number, request) => {
      authorization = request.headers.get("authorization");
      return "Fixed.";
    },
    "Still here.",
  ];
  const place = onServer({ script, files: { "sum.sh": "echo $((2 - 3))\n" } });
  const first = await start(place);
  first.type("fix the sum\r");
  await first.shows("Fixed.");
  await quit(first);
  expect([place.requests[4].messages.at(-1).content, authorization]).toEqual(["sum=5 key=.", "Bearer made-up-key"]);

  const second = await start(place);
  await second.shows("(going on from");
  second.type("again\r");
  await second.shows("Still here.");
  expect(place.requests[5].messages.slice(0, -2)).toEqual(place.requests[4].messages);
});

test("a line that is typed while it works steers the next turn, and Ctrl+C interrupts", async () => {
  const hold = Promise.withResolvers();
  const never = new Promise(() => {});
  const script = [
    { text: "Starting.", hold: hold.promise, ...call("read", { path: "." }) },
    { text: "Ok", hold: never },
  ];
  const ui = await start(onServer({ script }));
  ui.type("go\r");
  await ui.shows("Starting.");
  ui.type("use tabs\rx");
  await ui.shows("steer] > x");
  hold.resolve();
  await ui.shows("Ok");
  expect(ui.requests[1].messages.slice(-2)).toMatchObject([{ role: "tool" }, { role: "user", content: "use tabs" }]);
  ui.type("yz\r");
  ui.type(ctrl("c"));
  await ui.shows(/Interrupted\.\n.*\] > xyz/);
});

test("a draft that is wider than the screen wraps, and Ctrl+D quits", async () => {
  const ui = await start(workspace());
  ui.type(`${"word ".repeat(40)}last`);
  await ui.shows(/word.*\n.*word last/);
  ui.type(ctrl("d"));
  expect(await ui.child.exited).toBe(0);
});

test("it compacts when the context nears the window, and keeps the user's words", async () => {
  let reads = 0;
  function script({ tools }) {
    if (!tools) return "A short summary.";
    return reads++ < 12 ? call("read", { path: "long.txt" }) : "Read it all.";
  }
  const place = onServer({ script, files: { "long.txt": "some words\n".repeat(300) } }, { CONTEXT_WINDOW: "8000" });
  const ui = await start(place);
  ui.type("never touch the lock file\r");
  await ui.shows(/\(compacted\)[\s\S]*Read it all/);
  expect(place.requests.at(-1).messages[1].content).toMatch(/A short summary[\s\S]*never touch the lock file/);
  expect(readFileSync(join(place.cwd, "mini-agent.jsonl"), "utf8")).toContain('"retainedTail"');
});
