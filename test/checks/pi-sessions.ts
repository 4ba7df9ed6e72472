// Passes one session Pi → pith → Pi, and compares what each sends to the model.
// bun test/checks/pi-sessions.ts NODE_MODULES, where that folder holds @earendil-works/pi-coding-agent and node (22+).

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { cleanUp, scratch } from "../support/scratch.ts";

const [modules] = process.argv.slice(2);
if (!modules) throw new Error("Usage: bun test/checks/pi-sessions.ts NODE_MODULES");

/** `details` is for a display, and no model gets it. */
const withoutDetails = (key, value) => (key === "details" ? undefined : value);
/** Every text that matters is a mark, such as `@pi-1`. The prompt `@x` gets a call, the result `@x-out` and `@x-done`. */
const marksIn = (value) => JSON.stringify(value, withoutDetails).match(/@(pi|pith|summary)-[\w-]+/g) ?? [];
let summaries = 0;
function answer(body) {
  const last = body.messages.at(-1);
  // Pi asks for a summary without tools, and pith at the end of the conversation.
  if (!body.tools?.length || JSON.stringify(last).includes("Write one summary")) return `@summary-${++summaries}`;
  const mark = marksIn(last).at(-1);
  if (last.role === "tool") return `${mark.replace("-out", "-done")} ${"padding ".repeat(100)}`;
  return call("bash", { command: `printf '@%s' ${mark.slice(1)}-out` });
}

const space = workspace({ script: answer });
const file = join(scratch(), "shared.jsonl");
const piHome = scratch({
  "models.json": readFileSync(join(space.home, "models.json"), "utf8"),
  "settings.json": { compaction: { keepRecentTokens: 300 } },
  "extensions/move.ts": `export default (pi) => pi.registerCommand("move", { handler: (id, ctx) => ctx.navigateTree(id) });`,
});
const piSpace = {
  spawn: (args, options) =>
    Bun.spawn([resolve(modules, ".bin/node"), resolve(modules, ".bin/pi"), ...args], {
      cwd: space.cwd,
      env: { ...space.env, PI_CODING_AGENT_DIR: piHome, PI_OFFLINE: "1" },
      ...options,
    }),
};

async function using(program, work) {
  const client = rpcClient(program, ["--model", "mock/m", "--session", file]);
  async function send(type, fields) {
    const response = await client.send({ type, ...fields });
    assert(response.success, `${type}: ${response.error}`);
    return response.data;
  }
  async function ask(message) {
    await send("prompt", { message });
    await client.next("agent_settled");
    return (await send("get_entries")).leafId;
  }
  async function view() {
    const { sessionFile, sessionId, contextUsage, totalMessages, ...totals } = await send("get_session_stats");
    const { messages } = await send("get_messages");
    return { context: marksIn(messages), name: (await send("get_state")).sessionName, totals };
  }
  try {
    const found = await view();
    await work({ send, ask });
    return { found, left: await view() };
  } finally {
    client.child.stdin.end();
    await client.child.exited;
  }
}

function handOver(title, from, to) {
  assert.deepEqual(to.found, from.left);
  console.log(`${title}: same name, totals and context (${to.found.context.join(" ")})`);
}

try {
  const first = await using(piSpace, async ({ send, ask }) => {
    await send("set_session_name", { name: "Shared" });
    const fork = await ask("@pi-1");
    await ask("@pi-abandoned");
    await send("prompt", { message: `/move ${fork}` });
    await ask("@pi-2");
    await ask("@pi-3");
    await send("compact");
    await ask("@pi-4");
  });
  const second = await using(space, async ({ send, ask }) => {
    await ask("@pith-1");
    await send("prompt", { message: "/pin @pith-pin" });
    await ask("@pith-2");
    await send("compact");
    const entryId = await ask("@pith-3");
    await ask("@pith-abandoned");
    await send("navigate_tree", { entryId });
  });
  handOver("Pi → pith", first, second);
  const third = await using(piSpace, ({ ask }) => ask("@pi-5"));
  handOver("pith → Pi", second, third);

  const sent = marksIn(space.requests.at(-1));
  assert.deepEqual(sent, [...second.left.context, "@pi-5", "@pi-5-out"]);
  assert(["@pi-1", "@pith-pin"].every((mark) => sent.includes(mark)) && !sent.join().includes("abandoned"));
  console.log("Pi's request has the first prompt and the pin, and neither abandoned branch");
  handOver("Pi → pith again", third, await using(space, ({ ask }) => ask("@pith-4")));
} finally {
  await cleanUp();
}
