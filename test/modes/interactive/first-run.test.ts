import { expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { afterTest, scratch } from "../../support/scratch.ts";
import { ctrl, inTerminal, KEYS } from "../../support/terminal.ts";

function firstRun(servers = "") {
  const HOME = scratch();
  const env = { PATH: process.env.PATH, HOME, TMPDIR: scratch(), PITH_LOCAL_SERVERS: servers };
  return inTerminal({ place: { cwd: scratch(), home: join(HOME, ".pith"), env } });
}

test("a first run offers the demo, which then runs in the same terminal", async () => {
  const ui = firstRun();
  await ui.shows("Welcome to pith");
  ui.type("demo\r");
  await ui.shows("M price.sh");
  ui.type("still typing");
  await ui.draftIs("still typing");
  expect(ui.text().match(/shows the way around/g)).toHaveLength(1);
});

test("the demo can be undone, and names no session to go on with, since its folder is deleted", async () => {
  const ui = inTerminal({ args: ["--demo"] });
  await ui.shows("M price.sh");
  ui.send("/undo --yes");
  await ui.shows("Restored 1 file");
  await ui.draftIs("Fix the failing test.");
  ui.type(ctrl("u"));
  ui.send("/quit");
  await ui.child.exited;
  await ui.waitFor(ui.isRestored);
  expect(ui.text()).not.toContain("--session");
});

test("a first run takes a key without showing it, and then has a model", async () => {
  const ui = firstRun();
  await ui.shows("❯ Enter an API key");
  ui.type(KEYS.enter);
  await ui.shows("Type to search");
  ui.type("anthropic\r");
  await ui.shows("Enter done");
  ui.send("made-up-secret");
  await ui.ready();
  expect(ui.bytes()).not.toContain("made-up-secret");
  expect(readFileSync(join(ui.home, "auth.json"), "utf8")).toContain("made-up-secret");
});

test("a first run offers the local model that it found, and remembers the choice", async () => {
  const models = { "/v1/models": Response.json({ data: [{ id: "tiny", max_model_len: 32_000 }] }) };
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, routes: models });
  afterTest(() => server.stop(true));
  const ui = firstRun(server.url.origin);
  await ui.shows(/❯ \S+\/tiny/);
  ui.type(KEYS.enter);
  await ui.ready();
  ui.send("/quit");
  await ui.child.exited;
  expect(JSON.parse(readFileSync(join(ui.home, "settings.json"), "utf8")).defaultModel).toBe("tiny");
});
