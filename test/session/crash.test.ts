// The compiled binary, killed and resumed.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { readLines } from "../../src/core/io/lines.ts";
import { binary, workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { until } from "../support/scratch.ts";
import { fileOf, linesOf, recordsOf, reply, result, toolCall, user } from "./harness.ts";

const bash = (command) => ({ name: "bash", args: { command } });

test("the prompt is on disk before its request goes out", async () => {
  const pith = workspace({ script: [() => recordsOf(join(pith.cwd, "s.jsonl")).at(-1).message.content[0].text] });
  expect((await pith.run(["-p", "--session", "s.jsonl", "saved first"])).stdout).toBe("saved first\n");
});

test("a result is kept while its batch still runs, and resume names the open call without running it again", async () => {
  const slow = "echo run >> runs; sleep 600";
  const pith = workspace({ script: [{ calls: [bash("echo quick-$((1+1))"), bash(slow)] }, "Resumed."] });
  const [path, runs] = [join(pith.cwd, "s.jsonl"), join(pith.cwd, "runs")];
  const child = pith.spawn(["-p", "--session", path, "go"]);
  await until(() => existsSync(runs) && readFileSync(runs, "utf8") && readFileSync(path, "utf8").includes("quick-2"));
  child.kill("SIGKILL");
  await child.exited;

  const { stderr, code } = await pith.run(["-p", "--session", path, "go on"]);
  expect([code, stderr]).toEqual([0, expect.stringContaining(`interrupted during: bash ${slow}`)]);
  const results = pith.requests[1].messages.filter((message) => message.role === "tool");
  expect(results.map((message) => message.content)).toEqual([
    expect.stringContaining("quick-2"),
    expect.stringContaining("effect is unknown"),
  ]);
  expect(readFileSync(runs, "utf8")).toBe("run\n");
});

test("a second process on a live session gets a fork and a notice", async () => {
  const { promise: hold, resolve } = Promise.withResolvers();
  const pith = workspace({ script: [{ text: "first answer", hold }, "second answer"] });
  const first = pith.run(["-p", "first prompt"]);
  await until(() => pith.requests.length === 1);
  expect((await pith.run(["-p", "-c", "second prompt"])).stderr).toContain("open in another pith. Going on in a fork");
  resolve();
  await first;
  const files = [...new Bun.Glob("sessions/*/*.jsonl").scanSync({ cwd: pith.home, absolute: true })].sort();
  expect(files.map((path) => readFileSync(path, "utf8").match(/(first|second) (prompt|answer)/g))).toEqual([
    ["first prompt", "first answer"],
    ["first prompt", "second prompt", "second answer"],
  ]);
});

test("killed at 200 random points, it resumes each time with all that it had acknowledged", async () => {
  let made = 0;
  const script = (body) => {
    if (!body.tools) return "A summary.";
    if (JSON.stringify(body.messages.at(-1)).includes("finish now")) return "Finished.";
    const mark = () => bash(`echo ${++made} >> runs; seq 300`);
    return { text: `reply ${made}`, calls: [mark(), mark()] };
  };
  const pith = workspace({ script, model: { contextWindow: 8192 } });
  const keyOf = (message) => message.toolCallId ?? JSON.stringify(message.content);
  const wholeRecords = (lines) => lines.flatMap((line) => Bun.JSONL.parseChunk(line).values);

  /** Returns what the process had reported as done by the time it died. */
  async function killAfter(events, args) {
    const child = pith.spawn(["--mode", "json", ...args]);
    const seen = [];
    for await (const lines of readLines(child.stdout)) {
      if (seen.push(...wholeRecords(lines)) >= events) child.kill("SIGKILL");
    }
    await child.exited;
    expect(child.signalCode).toBe("SIGKILL");
    const messages = seen.filter((event) => event.type === "message_end" && event.message.role !== "custom");
    const results = seen.filter((event) => event.type === "tool_execution_end");
    return [...messages.map((event) => keyOf(event.message)), ...results.map(keyOf)];
  }

  async function killOneSessionOften(seed) {
    const path = join(pith.cwd, `${seed}.jsonl`);
    const points = fc.sample(fc.noBias(fc.integer({ min: 1, max: 45 })), { seed, numRuns: 50 });
    const acknowledged = [];
    for (const [round, events] of points.entries()) {
      acknowledged.push(...(await killAfter(events, ["--session", path, `prompt ${round}`])));
    }
    expect(await pith.run(["-p", "--session", path, "finish now"])).toMatchObject({ stdout: "Finished.\n", code: 0 });
    const entries = wholeRecords(linesOf(path));
    const stored = new Set(entries.flatMap((entry) => (entry.message ? keyOf(entry.message) : [])));
    expect(acknowledged.length).toBeGreaterThan(50);
    expect(acknowledged.filter((key) => !stored.has(key))).toEqual([]);
    expect(entries.map((entry) => entry.type)).toContain("compaction");
  }

  await Promise.all([1, 2, 3, 4].map(killOneSessionOften));
  const runs = linesOf(join(pith.cwd, "runs"));
  expect(new Set(runs).size).toBe(runs.length);
}, 180_000);

test("stored history that a provider would reject is repaired for the request, and for its summary", async () => {
  const broken = [
    user("half an emoji \ud83c"),
    result("no-call", "orphan"),
    reply([toolCall("open")]),
    user("x".repeat(900)),
    reply("ok"),
  ];
  const pith = workspace({ script: () => "Fine." });
  const client = rpcClient(pith, ["--session", fileOf(broken)]);
  await client.send({ type: "prompt", message: "go on" });
  await client.next("agent_settled");
  expect((await client.send({ type: "compact" })).success).toBe(true);
  const [turn, summary] = pith.requests.map((request) => request.messages);
  expect(turn.filter((message) => message.role === "tool")).toMatchObject([{ tool_call_id: "open" }]);
  for (const messages of [turn, summary]) expect(JSON.stringify(messages)).toContain("half an emoji \ufffd");
});

test("a message that was queued when pith was killed is handed back once, and a delivered one is not", async () => {
  const first = Promise.withResolvers();
  const space = workspace({ script: [() => first.promise, () => new Promise(() => {}), "Resumed."] });
  const pith = rpcClient(space);
  await pith.send({ type: "prompt", message: "go" });
  await until(() => space.requests.length === 1);
  await pith.send({ type: "steer", message: "delivered" });
  await pith.send({ type: "follow_up", message: "still waiting" });
  first.resolve("One.");
  await until(() => space.requests.length === 2);
  pith.child.kill("SIGKILL");
  await pith.child.exited;

  const resumed = rpcClient(space, ["-c"]);
  expect((await resumed.next((record) => record.method === "set_editor_text")).text).toBe("still waiting");
  resumed.child.stdin.end();
  await resumed.child.exited;
  expect((await space.run(["-c", "-p", "on"])).stderr).not.toContain("still waiting");
  expect(JSON.stringify(space.requests)).not.toContain("still waiting");
});

const canTrace = Bun.which("strace") && Bun.spawnSync(["strace", "true"]).success;

test.skipIf(!canTrace)("the file is synced to disk while pith waits for the model", async () => {
  const space = workspace({ script: [() => until(() => trace().includes("s.jsonl")).then(() => "Synced.")] });
  const trace = () => readFileSync(join(space.cwd, "trace"), "utf8");
  const command = ["strace", "-fyo", "trace", "-e", "fdatasync", binary(), "-p", "--session", "s.jsonl", "go"];
  expect(await Bun.spawn(command, { cwd: space.cwd, env: space.env }).stdout.text()).toBe("Synced.\n");
});

test("a first prompt that an extension was holding up when pith was killed is handed back", async () => {
  const config = { "extensions/hold.ts": 'export default (pi) => pi.on("before_agent_start", () => Bun.sleep(1e6));' };
  const space = workspace({ config });
  const [path, pith] = [join(space.cwd, "s.jsonl"), rpcClient(space, ["--session", "s.jsonl"])];
  await pith.send({ type: "prompt", message: "held up" });
  await until(() => existsSync(path) && readFileSync(path, "utf8").includes("held up"));
  pith.child.kill("SIGKILL");
  await pith.child.exited;
  const resumed = rpcClient(space, ["--session", "s.jsonl"]);
  expect((await resumed.next((record) => record.method === "set_editor_text")).text).toBe("held up");
});
