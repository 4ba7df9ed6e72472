import { expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { binary, workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { until } from "../support/scratch.ts";

const NEVER = new Promise(() => {});
const isDelta = (record) => record.assistantMessageEvent?.type === "text_delta";
const busy = (headers) => () => Response.json({ error: { message: "Slow down" } }, { status: 429, headers });
const lastText = (request) => JSON.stringify(request.messages.at(-1).content);

test("a bad line gets an error response, and the process lives on", async () => {
  const rpc = rpcClient(workspace());
  for (const line of ["{nope", "[]", "null", ""]) rpc.write(line);
  expect(await rpc.send({ type: "constructor" })).toMatchObject({
    success: false,
    error: "Unknown command: constructor",
  });
  expect((await rpc.send({ type: "prompt", message: 3 })).error).toContain("message: Expected string");
  expect((await rpc.send({ type: "get_state" })).data).toMatchObject({ model: { id: "m" }, isStreaming: false });
  expect(rpc.records.filter((record) => record.command === "parse" && !record.success)).toHaveLength(3);
});

test("the response to a prompt comes before the events of its run", async () => {
  const rpc = rpcClient(workspace({ script: ["one"] }));
  await rpc.send({ type: "prompt", message: "first" });
  await rpc.next("agent_settled");
  expect(rpc.records.map(({ type }) => type).join(" ")).toContain("response agent_start");
});

test("steering and follow-ups queue while the agent works, and arrive in that order", async () => {
  const hold = Promise.withResolvers();
  const pith = workspace({ script: [{ text: "one", hold: hold.promise }, "two", "three"] });
  const rpc = rpcClient(pith);
  expect((await rpc.send({ type: "prompt", message: "first" })).data).toEqual({ disposition: "started" });
  await rpc.next(isDelta);
  expect((await rpc.send({ type: "prompt", message: "rude" })).error).toContain("streamingBehavior");
  await rpc.send({ type: "follow_up", message: "later" });
  await rpc.send({ type: "prompt", message: "now", streamingBehavior: "steer" });
  await rpc.next((record) => record.steering?.[0] === "now" && record.followUp[0] === "later");
  hold.resolve();
  await rpc.next("agent_settled");
  expect(pith.requests.map(lastText)).toEqual(["first", "now", "later"].map(expect.stringContaining));
  expect((await rpc.send({ type: "get_last_assistant_text" })).data).toEqual({ text: "three" });
});

test("abort keeps the queue, and clear_queue gives back what was typed", async () => {
  const rpc = rpcClient(workspace({ script: [{ text: "one", hold: NEVER }], files: { "a.txt": "text" } }));
  await rpc.send({ type: "prompt", message: "first" });
  await rpc.next(isDelta);
  await rpc.send({ type: "steer", message: "see @a.txt", attach: true });
  await rpc.send({ type: "abort" });
  expect(await rpc.next("agent_settled")).toMatchObject({ aborted: true });
  expect((await rpc.send({ type: "clear_queue" })).data).toMatchObject({ steering: ["see @a.txt"], followUp: [] });
});

test("what was queued in one session is given back, and does not run in the next", async () => {
  const pith = workspace({ script: [{ text: "one", hold: NEVER }, "two"] });
  const rpc = rpcClient(pith);
  await rpc.send({ type: "prompt", message: "task A" });
  await rpc.next(isDelta);
  await rpc.send({ type: "follow_up", message: "then commit it" });
  await rpc.send({ type: "new_session" });
  expect((await rpc.next((record) => record.method === "set_editor_text")).text).toBe("then commit it");
  await rpc.send({ type: "prompt", message: "task B" });
  await rpc.send({ type: "wait_for_idle" });
  expect(pith.requests.map(lastText)).toEqual(["task A", "task B"].map(expect.stringContaining));
});

test("after a run that failed, the last text is not an earlier prompt's answer", async () => {
  const refuse = () => Response.json({ error: { message: "Bad key" } }, { status: 401 });
  const replies = ["one"];
  const rpc = rpcClient(workspace({ script: () => replies.shift() ?? refuse() }));
  for (const text of ["one", null]) {
    await rpc.send({ type: "prompt", message: "go" });
    await rpc.next("agent_settled");
    expect((await rpc.send({ type: "get_last_assistant_text" })).data).toEqual({ text });
  }
});

test("an answer that is none of the options is an error, and allows nothing", async () => {
  const pith = workspace({ script: [call("bash", { command: "touch ran", unsandboxed: true }), "Stopped."] });
  const rpc = rpcClient(pith);
  await rpc.send({ type: "prompt", message: "go" });
  const { id, options } = await rpc.next((record) => record.method === "select");
  rpc.write({ type: "extension_ui_response", id, value: "yes" });
  expect((await rpc.next((record) => record.command === "extension_ui_response")).error).toContain(options[0]);
  await rpc.next("agent_settled");
  expect(await Bun.file(join(pith.cwd, "ran")).exists()).toBe(false);
});

test("what an abort held back starts no run by itself", async () => {
  const pith = workspace({ script: [{ text: "one", hold: NEVER }] });
  const rpc = rpcClient(pith);
  await rpc.send({ type: "prompt", message: "first" });
  await rpc.next(isDelta);
  await rpc.send({ type: "follow_up", message: "then delete it" });
  await rpc.send({ type: "abort" });
  await rpc.send({ type: "new_session" });
  await rpc.send({ type: "wait_for_idle" });
  expect(pith.requests).toHaveLength(1);
});

test("an abort right behind a prompt stops it, and the prompt is kept", async () => {
  const rpc = rpcClient(workspace({ script: [{ hold: NEVER }] }));
  await Promise.all([rpc.send({ type: "prompt", message: "first" }), rpc.send({ type: "abort" })]);
  expect((await rpc.send({ type: "get_state" })).data.isStreaming).toBe(false);
  expect((await rpc.send({ type: "get_messages" })).data.messages[0].content[0].text).toBe("first");
});

test("a retry is announced, and a message typed during it arrives once", async () => {
  const pith = workspace({ script: [busy({ "retry-after-ms": "50" }), "one", "two"] });
  const rpc = rpcClient(pith);
  await rpc.send({ type: "prompt", message: "first" });
  expect(await rpc.next("auto_retry_start")).toMatchObject({ attempt: 1, delayMs: 50 });
  await rpc.send({ type: "prompt", message: "second", streamingBehavior: "steer" });
  await rpc.send({ type: "wait_for_idle" });
  expect(await rpc.next("auto_retry_end")).toMatchObject({ success: true, attempt: 1 });
  expect(JSON.stringify(pith.requests.at(-1).messages).match(/"second"/g)).toHaveLength(1);
});

test.each(["abort", "abort_retry"])("%s cuts the wait for a retry short", async (type) => {
  const pith = workspace({ script: busy({ "retry-after": "55" }) });
  const rpc = rpcClient(pith);
  await rpc.send({ type: "prompt", message: "first" });
  await rpc.next("auto_retry_start");
  await rpc.send({ type });
  await rpc.next("agent_settled");
  expect(await rpc.next("auto_retry_end")).toMatchObject({ success: false });
  expect(pith.requests).toHaveLength(1);
});

test("switching the model ends the wait for a retry", async () => {
  const pith = workspace({ script: [busy({ "retry-after": "55" }), "ok"] });
  const providers = { mock: { baseUrl: pith.baseUrl, models: [{ id: "m" }, { id: "other" }] } };
  writeFileSync(join(pith.home, "models.json"), JSON.stringify({ providers }));
  const rpc = rpcClient(pith, ["--model", "mock/m"]);
  await rpc.send({ type: "prompt", message: "first" });
  await rpc.next("auto_retry_start");
  await rpc.send({ type: "set_model", provider: "mock", modelId: "other" });
  await rpc.next("agent_settled");
  expect(pith.requests.map(({ model }) => model)).toEqual(["m", "other"]);
});

test("a script that pipes commands in and closes stdin gets its whole run", async () => {
  const stdin = Buffer.from('{"type":"prompt","message":"a\u2028b"}\r\n');
  const { stdout, code } = await workspace({ script: ["ok"] }).run(["--mode", "rpc"], { stdin });
  expect([code, Bun.JSONL.parse(stdout).at(-1).type]).toEqual([0, "agent_settled"]);
});

test("a reader that does not read holds the agent back, and loses nothing", async () => {
  const reply = { text: "word ".repeat(40_000), ...call("bash", { command: "echo the tool ran >> log" }) };
  const pith = workspace({ script: [reply, "done"] });
  // The reader waits for the file `go`. Were there no backpressure, the tool would run before that.
  const line = `echo '{"type":"prompt","message":"hi"}' | "$0" --mode rpc |
    (head -c 100000 >/dev/null; touch stalled; until [ -e go ]; do sleep 0.01; done; echo reading >> log; tail -n 1)`;
  const shell = Bun.spawn(["sh", "-c", line, binary()], { cwd: pith.cwd, env: pith.env });
  await until(() => Bun.file(join(pith.cwd, "stalled")).exists());
  // Time enough for another pith to do the same work from start to end.
  await workspace({ script: [reply, "done"] }).run(["--mode", "json", "hi"]);
  writeFileSync(join(pith.cwd, "go"), "");
  expect(JSON.parse(await shell.stdout.text()).type).toBe("agent_settled");
  expect(await Bun.file(join(pith.cwd, "log")).text()).toBe("reading\nthe tool ran\n");
});

test("get_context shows what the next request holds", async () => {
  const pith = workspace({ script: ["ok"] });
  const rpc = rpcClient(pith);
  const { data } = await rpc.send({ type: "get_context" });
  await rpc.send({ type: "prompt", message: "hi" });
  await rpc.next("agent_settled");
  expect(pith.requests[0].messages[0].content).toBe(data.systemPrompt.text);
  expect(pith.requests[0].tools.map((tool) => tool.function)).toEqual(data.tools.map(({ tool }) => tool));
});

test("a piped prompt waits for the change of session before it", async () => {
  const slow = 'export default (pi) => pi.on("session_before_switch", () => Bun.sleep(50));';
  const pith = workspace({ script: () => "ok", config: { "extensions/slow.ts": slow } });
  await pith.run(["-p", "old"]);
  const stdin = new Blob(['{"type":"new_session"}\n{"type":"prompt","message":"new"}\n']);
  await pith.run(["-c", "--mode", "rpc"], { stdin });
  expect(pith.requests[1].messages.slice(1)).toEqual([{ role: "user", content: "new" }]);
});

test("a prompt that began with a skill is listed as it was typed", async () => {
  const config = { "skills/ship/SKILL.md": "---\nname: ship\ndescription: Ships.\n---\nTag it." };
  const rpc = rpcClient(workspace({ script: ["ok"], config }));
  await rpc.send({ type: "prompt", message: "/skill:ship 2.1" });
  await rpc.next("agent_settled");
  expect((await rpc.send({ type: "list_sessions" })).data.sessions[0].firstMessage).toBe("/skill:ship 2.1");
});
