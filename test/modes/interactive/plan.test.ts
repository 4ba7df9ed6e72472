import { expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { build } from "../../modules/builds.ts";
import { hasSandbox } from "../../sandbox/support.ts";
import { bash, callSpace } from "../../support/calls.ts";
import { call } from "../../support/chat-server.ts";
import { lastTextOf } from "../../support/requests.ts";
import { inTerminal, KEYS, paste } from "../../support/terminal.ts";

const ALLOWS_ALL = { "settings.json": { permissions: { allow: ["bash", "write"] } } };
const withSandbox = test.skipIf(!hasSandbox);
const write = call("write", { path: "by-tool", content: "" });

withSandbox("nothing writes in the project until the plan is accepted, and the request only grows", async () => {
  const tries = [bash("cat notes; touch by-command"), bash("touch unconfined", { unsandboxed: true }), write];
  const script = ["hello", ...tries, "Plan one.", "Plan two.", bash("touch by-command"), write, "done!"];
  const ui = inTerminal({ script, files: { notes: "readable" }, config: ALLOWS_ALL });
  const made = () => ["by-command", "by-tool", "unconfined"].filter((name) => existsSync(join(ui.cwd, name)));
  ui.send("hi");
  await ui.shows("hello");
  ui.send("/plan");
  await ui.shows(/128k · plan mode/);
  ui.send("make files");
  await ui.shows(/Plan one[\s\S]*Carry out this plan\?/);
  expect(made()).toEqual([]);
  expect(ui.requests[2].messages.at(-1).content).toContain("readable");
  ui.type("yet another way\r");
  await ui.shows(/Plan two[\s\S]*Carry out this plan\?/);
  expect(ui.requests[5].messages.at(-1).content).toBe("yet another way");
  ui.type(KEYS.enter);
  await ui.shows("done!");
  await ui.hides("· plan mode");
  expect(made()).toEqual(["by-command", "by-tool"]);
  for (const [index, { messages, tools }] of ui.requests.slice(0, -1).entries()) {
    expect(ui.requests[index + 1].messages.slice(0, messages.length)).toEqual(messages);
    expect(ui.requests[index + 1].tools).toEqual(tools);
  }
  expect(JSON.stringify(ui.requests.at(-1)).match(/Plan mode is o(n\. |ff)/g)).toHaveLength(2);
});

withSandbox("an answer to a plan keeps its lines and attaches files, and a command is not sent", async () => {
  const ui = inTerminal({ script: ["Plan one.", "Plan two."], files: { "a.txt": "attached words" } });
  ui.send("/plan it");
  await ui.shows("Carry out this plan?");
  ui.type(`see @a.txt ${paste("def f():\r    return 1")}`);
  await ui.shows("return 1");
  ui.type(KEYS.enter);
  await ui.shows(/Plan two[\s\S]*Carry out this plan\?/);
  expect(lastTextOf(ui.requests[1])).toMatch(/def f\(\):\n {4}return 1.*attached words/s);
  ui.type("/diff all\r");
  await ui.draftIs("/diff all");
  expect(ui.requests).toHaveLength(2);
});

withSandbox("a script can ask for a plan, and a later run is told that the mode is off", async () => {
  const space = callSpace();
  space.queue(write, "The plan.");
  expect(await space.run(["-p", "/plan make a file"])).toMatchObject({ stdout: "The plan.\n", code: 0 });
  expect(existsSync(join(space.cwd, "by-tool"))).toBe(false);
  await space.run(["-c", "-p", "go"]);
  expect(JSON.stringify(space.requests.at(-1).messages.at(-1))).toContain("Plan mode is off");
});

withSandbox.each([
  ["with the sandbox off", ["--sandbox", "off"], {}],
  ["without the watcher", [], { PITH_WATCH: "off" }],
])("%s, commands still cannot write", async (_, args, env) => {
  const space = callSpace({ env, files: { kept: "old" } });
  space.queue(bash("echo new > kept; mkdir made; mv kept moved; rm -f kept; cat kept"));
  await space.run(["-p", ...args, "/plan go"]);
  expect(space.requests[1].messages.at(-1).content).toContain("\nold");
  expect(readdirSync(space.cwd)).toEqual(["kept"]);
});

withSandbox("a tool that declares no effects needs a yes", async () => {
  const tool = `{ name: "deploy", description: "d", parameters: { type: "object" }, execute: async () => ({ content: [] }) }`;
  const space = callSpace({ config: { "extensions/tool.ts": `export default (pith) => pith.registerTool(${tool});` } });
  space.queue(call("deploy", {}));
  expect((await space.run(["-p", "/plan go"])).stderr).toContain("Plan mode is on, and this tool may change things");
});

test("without the sandbox, plan mode is refused and the task is not sent", async () => {
  const space = callSpace({ program: build(["--without", "sandbox"]) });
  const { code, stderr } = await space.run(["-p", "/plan make a file"]);
  expect([code, space.requests]).toEqual([1, []]);
  expect(stderr).toContain("Plan mode needs the sandbox");
});
