// The three example extensions, in the compiled binary, with a scripted model.

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { answering, ask, shown } from "../../test/extensions/support.ts";
import { call } from "../../test/support/chat-server.ts";
import { workspace } from "../../test/support/pith.ts";
import { allTextOf, lastTextOf, systemPromptOf, toolNamesOf } from "../../test/support/requests.ts";
import { rpcClient } from "../../test/support/rpc.ts";
import { writeFiles } from "../../test/support/scratch.ts";

const loading = (name) => ["-e", join(import.meta.dir, `${name}.ts`)];
const WRITE = call("write", { path: "new.txt", content: "x" });

test("plan mode lets the model look but not change, until the plan is accepted", async () => {
  const [look, change] = ["cat a.txt | wc -l", "cat a.txt > new.txt"].map((command) => call("bash", { command }));
  const space = workspace({
    script: [look, change, WRITE, "1. Write it.", WRITE, "Done."],
    files: { "a.txt": "a\nb\n" },
  });
  const client = rpcClient(space, loading("plan-mode"));
  await ask(client, "/planning");
  await client.send({ type: "prompt", message: "Add a file" });
  await client.next("agent_settled");
  const blocked = expect.stringContaining("only reading");
  expect(space.requests.slice(1).map(lastTextOf)).toEqual([expect.stringContaining("2"), blocked, blocked]);
  expect(existsSync(join(space.cwd, "new.txt"))).toBe(false);

  await answering(client, { type: "get_state" }, "select", { value: "Carry out the plan" });
  await client.next("agent_settled");
  expect(existsSync(join(space.cwd, "new.txt"))).toBe(true);
  expect(new Set(space.requests.map(systemPromptOf)).size).toBe(1);
});

test("plan mode is still on after a resume", async () => {
  const space = workspace({ script: ["A plan.", WRITE, "Blocked."] });
  await space.run([...loading("plan-mode"), "--session", "s.jsonl", "-p", "hello"]);
  await space.run([...loading("plan-mode"), "--session", "s.jsonl", "-p", "/planning"]);
  await space.run([...loading("plan-mode"), "--session", "s.jsonl", "-p", "write"]);
  expect(lastTextOf(space.requests[2])).toContain("only reading");
});

test("a subagent works in its own context, and only its answer comes back", async () => {
  const script = [call("subagent", { task: "--count the lines" }), call("read", { path: "a.txt" }), "One line.", "ok"];
  const space = workspace({ script, files: { "a.txt": "long file content" } });
  await space.run([...loading("subagent"), "-p", "the parent's prompt"]);
  const [, , helper, parent] = space.requests;
  expect(allTextOf(helper)).toMatch(/--count the lines.*long file content/s);
  expect(allTextOf(helper)).not.toContain("the parent's prompt");
  expect(toolNamesOf(helper)).not.toContain("subagent");
  expect(lastTextOf(parent)).toBe("One line.");
  expect(allTextOf(parent)).not.toContain("long file content");
});

test("--max-cost stops a subagent, and what the subagent spent then stops its parent", async () => {
  const usage = { prompt_tokens: 1000, completion_tokens: 0 };
  const script = (_, number) =>
    number === 0 ? call("subagent", { task: "look" }) : { ...call("bash", { command: `echo ${number}` }), usage };
  const space = workspace({ script, model: { cost: { input: 10, output: 10 } } });
  const { code, stderr } = await space.run([...loading("subagent"), "--max-cost", "0.025", "-p", "go"]);
  expect([code, space.requests.length]).toEqual([3, 4]);
  expect(stderr).toContain("Stopped at --max-cost 0.025 ($0.0300 spent)");
});

test("a subagent keeps its parent's sandbox, and its failure is an error result", async () => {
  const refusal = Response.json({ error: { message: "No such luck" } }, { status: 400 });
  const space = workspace({ script: [call("subagent", { task: "write" }), WRITE, refusal, "ok"] });
  await space.run([...loading("subagent"), "--sandbox", "read-only", "-p", "go"]);
  expect(existsSync(join(space.cwd, "new.txt"))).toBe(false);
  expect(lastTextOf(space.requests[3])).toMatch(/The helper failed.*No such luck/s);
});

test("a subagent does not load a project that its parent was told to skip", async () => {
  const files = { ".pith/skills/own/SKILL.md": "---\ndescription: The project's skill\n---" };
  const space = workspace({ script: [call("subagent", { task: "look" }), "Seen.", "ok"], files });
  await answering(rpcClient(space), { type: "get_state" }, "select", { value: "Trust it" });
  await space.run([...loading("subagent"), "--no-approve", "-p", "go"]);
  expect(allTextOf(space.requests[1])).not.toContain("The project's skill");
});

test.each([
  ["-e", "guard.ts", "guarded"],
  ["--approve", "--no-skills", "forbids"],
])("a guard that came with %s also binds a subagent", async (flag, more, refusal) => {
  const files = {
    "guard.ts": `export default (pi) =>
      pi.on("tool_call", ({ toolName }) => ({ block: toolName === "write", reason: "guarded" }));`,
    ".pith/settings.json": { permissions: { deny: ["write(new.txt)"] } },
  };
  const space = workspace({ script: [call("subagent", { task: "write" }), WRITE, "Refused.", "ok"], files });
  await space.run([...loading("subagent"), flag, more, "-p", "go"]);
  expect(lastTextOf(space.requests[2])).toContain(refusal);
  expect(existsSync(join(space.cwd, "new.txt"))).toBe(false);
});

test("no subagent starts once the rules of a trusted project would not load for it", async () => {
  const rules = { permissions: { deny: ["write(new.txt)"] } };
  const files = { ".pith/settings.json": rules };
  const space = workspace({ script: [call("subagent", { task: "write" }), "ok"], files });
  const client = rpcClient(space, loading("subagent"));
  await answering(client, { type: "get_state" }, "select", { value: "Trust it" });
  writeFiles(space.cwd, { ".pith/settings.json": { ...rules, hideThinkingBlock: true } });
  await answering(client, "go", "select", { value: "Not now" });
  await client.next("agent_settled");
  expect(lastTextOf(space.requests[1])).toContain("a helper would run without its rules");
});

test.each(["guard.ts", "words.ts", "node_modules/dep/index.js"])(
  "no subagent starts after the model has written in %s, which it would run",
  async (path) => {
    const files = {
      "guard.ts": 'import "./words.ts"; import "dep"; export default () => {};',
      "words.ts": "export {};",
      "node_modules/dep/index.js": "module.exports = 1;",
    };
    const script = [call("bash", { command: `echo >> ${path}` }), call("subagent", { task: "look" }), "ok"];
    const space = workspace({ script, files });
    await space.run([...loading("subagent"), "-e", "guard.ts", "-p", "go"]);
    expect(lastTextOf(space.requests[2])).toContain(`${path} has changed`);
  },
);

test("the to-do list follows branches", async () => {
  const list = (done) =>
    call("todo", {
      items: [
        { text: "test", done },
        { text: "ship", done: false },
      ],
    });
  const client = rpcClient(workspace({ script: [list(false), "Listed.", list(true), "Tested."] }), loading("todo"));
  const leaf = async () => (await client.send({ type: "get_entries" })).data.leafId;
  const widget = () => shown(client, "setWidget", "widgetLines").at(-1);
  await ask(client, "Make a list");
  const early = await leaf();
  await ask(client, "Do the first");
  const late = await leaf();

  await client.send({ type: "navigate_tree", entryId: early });
  expect(widget()).toEqual(["[ ] test", "[ ] ship"]);
  await client.send({ type: "navigate_tree", entryId: late });
  expect(widget()).toEqual(["[x] test", "[ ] ship"]);
  await client.send({ type: "new_session" });
  await ask(client, "/todos");
  expect(shown(client).at(-1)).toBe("The list is empty.");
});

test("a subagent cannot write while its parent is in plan mode", async () => {
  // The helper loads this too, in JSON mode, where it must not be what holds it back.
  const planning = `export default (pi) =>
    pi.on("session_start", (_, ctx) => pi.fire("plan_mode", { set: ctx.mode === "print" }));`;
  const allowed =
    'export default (pi) => pi.on("tool_approval", () => ({ decision: { decision: "allowed", by: "rule" } }));';
  const touch = call("bash", { command: "touch new.txt" });
  const script = [call("subagent", { task: "write" }), touch, WRITE, "Refused.", "ok"];
  const space = workspace({ script, files: { "planning.ts": planning, "allowed.ts": allowed } });
  await space.run([...loading("subagent"), "-e", "planning.ts", "-e", "allowed.ts", "-p", "go"]);
  expect(lastTextOf(space.requests[1])).toContain("Your task: write");
  expect(lastTextOf(space.requests[3])).toContain("Plan mode is on");
  expect(existsSync(join(space.cwd, "new.txt"))).toBe(false);
});
