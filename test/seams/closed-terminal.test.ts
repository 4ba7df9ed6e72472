// A terminal that closes sends SIGHUP and ends the input, and a shell passes on a SIGHUP of its own. It is one event.

import { describe, expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { withExtensions } from "../extensions/support.ts";
import { bash } from "../support/calls.ts";
import { binary } from "../support/pith.ts";
import { isRunning, pidIn } from "../support/processes.ts";
import { afterTest, until } from "../support/scratch.ts";
import { inTerminal } from "../support/terminal.ts";

// The shutdown waits for a program, as one that has work to save would.
const WATCHER = `const { appendFileSync, writeFileSync } = require("node:fs");
  const home = process.env.HOME;
  pi.on("session_start", () => writeFileSync(home + "/pid", String(process.pid)));
  pi.on("message_update", (event) => {
    if (JSON.stringify(event).includes("half a line")) writeFileSync(home + "/streaming", "");
  });
  pi.on("session_shutdown", async ({ reason }) => {
    await pi.exec("true", []);
    appendFileSync(home + "/shutdown", reason + "\\n");
  });`;

function savedMessages({ home }) {
  const folder = join(home, "sessions");
  const name = readdirSync(folder, { recursive: true }).find((each) => each.endsWith(".jsonl"));
  return Bun.JSONL.parse(readFileSync(join(folder, name), "utf8")).flatMap(({ message }) => message ?? []);
}

describe.each([
  ["one SIGHUP", { end: (ui) => ui.child.kill("SIGHUP") }],
  ["closing the terminal", {}],
  ["closing a dumb terminal", { env: { TERM: "dumb" } }],
  ["closing the terminal of the shell that started pith", { shell: ["bash", "--norc", "-ic", '"$0" go; true'] }],
])("%s", (_what, { end = (ui) => ui.pty.close(), env, shell }) => {
  async function start(reply) {
    const place = withExtensions({ watcher: WATCHER }, { script: [reply], env });
    const ui = inTerminal({ place, args: ["go"], command: shell && [...shell, binary()] });
    const pid = await pidIn(join(ui.userHome, "pid"));
    afterTest(() => isRunning(pid) && process.kill(pid, "SIGKILL"));
    async function close() {
      end(ui);
      await until(() => !isRunning(pid), "pith ends");
      if (!shell) expect(await ui.child.exited).toBe(129);
      const file = join(ui.userHome, "shutdown");
      return existsSync(file) ? readFileSync(file, "utf8") : "";
    }
    return { ui, close };
  }

  test("in the middle of a reply saves the reply so far, and runs session_shutdown once", async () => {
    const { ui, close } = await start({ text: "half a line", hold: new Promise(() => {}) });
    await until(() => existsSync(join(ui.userHome, "streaming")));
    expect([await close(), savedMessages(ui).at(-1)]).toMatchObject([
      "quit\n",
      { role: "assistant", content: [{ text: "half a line" }], stopReason: "aborted" },
    ]);
  });

  test("during a command ends it, saves its result, and runs session_shutdown once", async () => {
    const { ui, close } = await start(bash("echo $$ > command; exec sleep 300"));
    const command = await pidIn(join(ui.cwd, "command"));
    expect([await close(), savedMessages(ui).map(({ role }) => role)]).toEqual([
      "quit\n",
      expect.arrayContaining(["toolResult"]),
    ]);
    await until(() => !isRunning(command), "the command ends");
  });

  test("while pith is idle runs session_shutdown once", async () => {
    const { ui, close } = await start("the answer");
    await ui.shows("the answer");
    expect(await close()).toBe("quit\n");
  });
});

test("closing the terminal saves the reply so far with no extension too", async () => {
  const ui = inTerminal({ args: ["go"], script: [{ text: "half a line", hold: new Promise(() => {}) }] });
  await ui.shows("half a line");
  ui.pty.close();
  await ui.child.exited;
  expect(savedMessages(ui).at(-1)).toMatchObject({ role: "assistant", content: [{ text: "half a line" }] });
});
