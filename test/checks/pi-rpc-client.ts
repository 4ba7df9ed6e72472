// Drives the compiled pith with Pi's own RpcClient. FOLDER has @earendil-works/pi-coding-agent installed.
//
//   bun test/checks/pi-rpc-client.ts FOLDER

import { deepEqual, equal, match, ok } from "node:assert/strict";
import { join, resolve } from "node:path";
import { call } from "../support/chat-server.ts";
import { binary, workspace } from "../support/pith.ts";
import { cleanUp, scratch } from "../support/scratch.ts";

const pi = resolve(process.argv[2] ?? ".", "node_modules/@earendil-works/pi-coding-agent");
const { RpcClient } = await import(join(pi, "dist/modes/rpc/rpc-client.js"));

const script = (_, number) => (number === 0 ? call("bash", { command: "echo hi" }) : `reply ${"word ".repeat(900)}`);
const pith = workspace({ script, model: { reasoning: true } });
// The client can only start a Node script, and hands it this process's environment.
const launcher = `
  const { spawn } = require("node:child_process");
  const child = spawn(${JSON.stringify(binary())}, process.argv.slice(2), { stdio: "inherit", env: ${JSON.stringify(pith.env)} });
  process.on("SIGTERM", () => child.kill());
  child.on("exit", process.exit);`;
const client = new RpcClient({ cliPath: join(scratch({ "pith.cjs": launcher }), "pith.cjs"), cwd: pith.cwd });

try {
  await client.start();
  equal((await client.getState()).model.id, "m");
  equal((await client.setModel("mock", "m")).provider, "mock");
  deepEqual(
    (await client.getAvailableModels()).map((model) => model.id),
    ["m"],
  );
  await client.setThinkingLevel("high");
  equal((await client.getState()).thinkingLevel, "high");

  const events = await client.promptAndWait("first");
  ok(events.some((event) => event.type === "tool_execution_end" && !event.isError));
  match(await client.getLastAssistantText(), /^reply/);
  await client.steer("a");
  await client.followUp("b");
  const { steering, followUp } = await client.clearQueue();
  deepEqual([steering, followUp], [["a"], ["b"]]);
  equal((await client.bash("echo mine")).output.trim(), "mine");
  await client.promptAndWait("second");
  equal((await client.getSessionStats()).userMessages, 2);
  match((await client.compact()).summary, /reply/);

  await client.setSessionName("named");
  const { sessionFile } = await client.getState();
  const { entries, leafId } = await client.getEntries();
  equal(entries.at(-1).id, leafId);
  equal((await client.getTree()).tree[0].entry.id, entries[0].id);
  equal((await client.fork((await client.getForkMessages())[1].entryId)).text, "second");
  equal((await client.newSession()).cancelled, false);
  deepEqual(await client.getMessages(), []);
  await client.switchSession(sessionFile);
  equal((await client.getState()).sessionName, "named");
  ok(await Bun.file((await client.exportHtml()).path).exists());
  ok((await client.getCommands()).some((command) => command.name === "pin"));
  await client.abort();
  console.log("Pi's RpcClient drove pith through prompts, queues, models, compaction, sessions and the tree.");
} finally {
  await client.stop();
  await cleanUp();
}
