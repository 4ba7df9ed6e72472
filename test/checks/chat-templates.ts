// Takes the compiled binary through one awkward conversation under each chat template in a folder. A scripted model
// chooses the replies, but the real llama-server first reads each request, and its refusal is what pith gets.
// The check moves into a network namespace of its own (Linux).
//
//   micromamba create -p /tmp/llama -c conda-forge llama.cpp
//   bun test/checks/chat-templates.ts /tmp/llama/bin/llama-server LLAMA_CPP_SOURCE/models/templates [PITH]

import { equal, ok } from "node:assert/strict";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { binary, workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, cleanUp, scratch, until } from "../support/scratch.ts";
import { tinyGguf } from "./tiny-gguf.ts";

const [llamaServer, folder, program = binary(), inside] = process.argv.slice(2);
if (!folder) throw new Error("Give the path of llama-server, and a folder of templates.");
if (inside !== "--inside") {
  const again = [process.execPath, import.meta.path, llamaServer, folder, program, "--inside"];
  const isolated = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh", ...again];
  process.exit(Bun.spawnSync(isolated, { stdio: ["ignore", "inherit", "inherit"] }).exitCode);
}

const LLAMA = "http://127.0.0.1:8080";
const WEIGHTS = tinyGguf(32_768, "Fine.");
const render = (body) => fetch(`${LLAMA}/apply-template`, { method: "POST", body: JSON.stringify(body) });

/** False when this llama-server cannot load the template, or render a first prompt with a tool. */
async function serve(template) {
  const model = join(scratch({ "tiny.gguf": WEIGHTS }), "tiny.gguf");
  const flags = ["-m", model, "-np", "1", "--jinja", "--chat-template-file", template, "--port", "8080"];
  const child = Bun.spawn([llamaServer, ...flags], { env: {}, stdout: "ignore", stderr: "ignore" });
  afterTest(() => {
    child.kill("SIGKILL");
    return child.exited;
  });
  const hasEnded = () => child.exitCode !== null || child.signalCode !== null;
  await until(async () => hasEnded() || (await fetch(`${LLAMA}/health`).catch(() => {}))?.ok, "llama-server starts");
  const parameters = { type: "object", properties: { path: { type: "string", description: "A file" } } };
  const tools = [{ type: "function", function: { name: "read", description: "Reads", parameters } }];
  return !hasEnded() && (await render({ messages: [{ role: "user", content: "Hello" }], tools })).ok;
}

/** Returns what pith said it changed. */
async function converse() {
  const replies = [];
  const accepted = [];
  async function script(body) {
    const rendered = await render(body);
    if (!rendered.ok) return new Response(await rendered.text(), { status: rendered.status });
    accepted.push(JSON.stringify(body));
    const next = replies.shift() ?? "Fine.";
    return typeof next === "function" ? next() : next;
  }
  const files = { "a.txt": "A", "b.txt": "B", "web/AGENTS.md": "Rules of the web folder", "web/c.txt": "C" };
  const config = { "settings.json": { retry: { enabled: false } } };
  const rpc = rpcClient(workspace({ script, files, config, program, model: { contextWindow: 16_000 } }));

  async function step(name, scripted, expected) {
    replies.push(...scripted);
    await rpc.send({ type: "prompt", message: `Now ${name}` });
    const { halt } = await rpc.next("agent_settled");
    equal(halt?.kind, expected, `after ${name}: ${halt?.reason}`);
    equal(replies.length, 0, `after ${name}: a request is missing`);
  }
  const read = (path) => ({ name: "read", args: { path } });
  const wasSent = (words) =>
    ok(
      accepted.some((body) => body.includes(words)),
      `"${words}" was never sent`,
    );

  await step("a call", [{ thinking: "Hm", text: "Looking.", calls: [read("a.txt")] }, "Done."]);
  await step("parallel calls", [{ calls: [read("a.txt"), read("b.txt")] }, "Done."]);
  await step("a failed call", [call("read", { path: "missing.txt" }), "Done."]);
  await step("a failure", [new Response("No", { status: 400 })], "error");
  await step("a failure after a call", [call("read", { path: "a.txt" }), new Response("No", { status: 400 })], "error");
  const abort = async () => {
    void rpc
      .next((event) => event.assistantMessageEvent?.delta === "Cut short")
      .then(() => rpc.send({ type: "abort" }));
    return { text: "Cut short", hold: new Promise(() => {}) };
  };
  await step("an abort", [abort], "aborted");
  const steer = () => rpc.send({ type: "steer", message: "Be quick" }).then(() => call("read", { path: "b.txt" }));
  await step("steering", [steer, "Done."]);
  wasSent("Be quick");
  await step("a subfolder's rules", [call("read", { path: "web/c.txt" }), "Done."]);
  wasSent("Rules of the web folder");
  const job = call("bash", { command: "until [ -e go ]; do sleep 0.01; done; echo $((6 * 7))th", background: true });
  await step("a job's end", [job, call("bash", { command: "touch go; sleep 0.3" }), "Done."]);
  await step(`a long prompt. ${"More words. ".repeat(1500)}`, ["Done."]);
  const compacted = await rpc.send({ type: "compact" });
  ok(compacted.success, `in compaction: ${compacted.error}`);
  await step("a call after compaction", [call("read", { path: "a.txt" }), "Done."]);
  return rpc.records.flatMap((record) => record.message?.match?.(/Trying again (.*)\./)?.[1] ?? []);
}

const templates = readdirSync(folder).filter((name) => name.endsWith(".jinja"));
const counts = { passed: 0, failed: 0, unusable: 0 };
for (const name of templates.sort()) {
  try {
    const changes = (await serve(join(folder, name))) && (await converse());
    counts[changes ? "passed" : "unusable"]++;
    console.log(changes ? `ok    ${name}  ${changes.join("; ")}` : `skip  ${name}  llama-server cannot use it`);
  } catch (error) {
    counts.failed++;
    console.log(`FAIL  ${name}  ${error.message.split("\n")[0]}`);
  }
  await cleanUp();
}
console.log(
  `${counts.passed} of ${counts.passed + counts.failed} templates; llama-server cannot use ${counts.unusable} more`,
);
process.exit(counts.failed > 0 ? 1 : 0);
