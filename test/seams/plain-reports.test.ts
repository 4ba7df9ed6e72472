// What pith tells the user and the model about its own state must be true and complete.

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { hasWatcher } from "../sandbox/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { until } from "../support/scratch.ts";
import { inTerminal } from "../support/terminal.ts";
import { GIT_INIT, sh } from "../undo/support.ts";

test("pith doctor names what a start would skip, each thing once", async () => {
  const space = callSpace({
    files: { ".pith/extensions/a.ts": "export default () => {};", "AGENTS.md": "See @gone.md" },
    config: { "settings.json": { steeringMode: "sideways" }, "mcp.json": { mcpServers: { broken: {} } } },
  });
  const { stdout } = await space.run(["doctor"]);
  for (const words of ["not trusted, so pith skipped .pith/extensions", "gone.md", '"broken"', "steeringMode"])
    expect(stdout.split("\n").filter((line) => line.includes(words))).toHaveLength(1);
});

test("/diff in a script prints the diff on stdout", async () => {
  const space = callSpace();
  await space.headless([call("write", { path: "a", content: "one\n" })]);
  const { stdout, stderr } = await space.run(["-p", "-c", "/diff"]);
  expect([stdout, stderr]).toEqual(["--- /dev/null\n+++ b/a\n@@ -0,0 +1,1 @@\n+one\n", ""]);
});

test("/diff marks a deleted file and a name with a space as git does, so that patch can apply it", async () => {
  const space = callSpace({ files: { "my notes": "one\n" } });
  await space.headless([bash("rm 'my notes'")]);
  const { stdout } = await space.run(["-p", "-c", "/diff"]);
  expect(stdout).toBe("--- a/my notes\t\n+++ /dev/null\n@@ -1,1 +0,0 @@\n-one\n");
});

test("/diff says when it shows another session's run", async () => {
  const space = callSpace();
  await space.headless([call("write", { path: "a", content: "one\n" })]);
  expect((await space.run(["-p", "/diff"])).stderr).toContain("another session's");
});

test("a copy of a busy session does not say that the other pith stopped", async () => {
  const space = callSpace();
  await space.attended(["--sandbox", "off"]).start([bash("touch started; sleep 60")]);
  await until(() => existsSync(join(space.cwd, "started")));
  expect((await space.headless([], ["-c"])).results).toEqual([
    expect.stringContaining("Another pith was still running"),
  ]);
});

test("the list of sessions tells a fork from its source", async () => {
  const ui = inTerminal({ script: ["One.", "Two.", "Three."] });
  for (const [prompt, reply] of [
    ["first", "One."],
    ["second", "Two."],
  ]) {
    ui.send(prompt);
    await ui.shows(reply);
    await ui.hides("Esc interrupts");
  }
  ui.send("/fork");
  await ui.shows("Fork from which prompt?");
  ui.type("\r");
  await ui.shows("Forked into a new session.");
  ui.type("\r");
  await ui.shows("Three.");
  await ui.hides("Esc interrupts");
  ui.send("/resume");
  await ui.shows(/first +current · fork\n +first +just now\n/);
});

test("the question about an edit of .env says that always covers edits", async () => {
  const ui = inTerminal({
    script: [call("edit", { path: ".env", edits: [{ oldText: "1", newText: "2" }] })],
    files: { ".env": "PORT=1\n" },
  });
  ui.send("go");
  await ui.shows("Any read or edit of this one file");
});

test.skipIf(!hasWatcher)("git status in a read-only project is not reported as denied, but git add is", async () => {
  const space = callSpace({ files: { a: "1" } });
  sh(space.cwd, `${GIT_INIT}; touch -t 200101010000 a`);
  const calls = [bash("git status -s; git diff"), bash("git add a")];
  const { results } = await space.headless(calls, ["--sandbox", "read-only"]);
  expect(results).toEqual([
    expect.not.stringContaining("denied"),
    expect.stringMatching(/sandbox.*denied.*index\.lock/),
  ]);
});
