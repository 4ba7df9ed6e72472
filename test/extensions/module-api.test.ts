// What a built-in module can do, a user's extension can do.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { root } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { ask, shown, withExtensions } from "./support.ts";

const configOf = (body) => ({ "extensions/own.ts": `export default (pi) => { ${body} };` });

test("a flag and a setting reach the extension, and the help names the flag", async () => {
  const body = `pi.registerFlag("tone", { type: "string", default: "flat", description: "how to speak" });
    pi.registerSetting("greeting", { type: "string", default: "hi" });
    pi.registerCommand("say", { handler: (_, ctx) => ctx.ui.notify(pi.settings.greeting + " " + pi.getFlag("tone")) });`;
  const { run } = withExtensions({ own: body }, { config: { "settings.json": { greeting: "hello" } } });
  expect((await run(["-p", "/say"])).stderr).toBe("pith: hello flat\n");
  expect((await run(["--tone", "warm", "-p", "/say"])).stderr).toBe("pith: hello warm\n");
  expect((await run(["--help"])).stdout).toMatch(/--tone +how to speak/);
});

test("a subcommand runs in place of a session, and other extensions load only once for a prompt", async () => {
  const bodies = {
    own: 'pi.registerSubcommand("count", { description: "", run: (args) => args.length });',
    other: 'require("node:fs").appendFileSync("loads", "once ");',
  };
  const space = withExtensions(bodies);
  expect((await space.run(["count", "a", "b", "c"])).code).toBe(3);
  expect((await space.run(["fix", "the", "bug"])).stdout).toBe("ok\n");
  expect(readFileSync(join(space.cwd, "loads"), "utf8")).toBe("once ");
});

test("an RPC command is checked against its schema, and answers", async () => {
  const schema = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  const body = `pi.registerRpc("own", () => ({ double: { schema: ${JSON.stringify(schema)}, run: ({ n }) => 2 * n } }));`;
  const client = rpcClient(withExtensions({ own: body }));
  expect((await client.send({ type: "double", n: 4 })).data).toBe(8);
  expect((await client.send({ type: "double", n: "four" })).error).toContain("n: Expected number");
});

test("a wrapper changes the operations of the built-in tools", async () => {
  const body = `pi.registerOperations("own", (inner) =>
    ({ ...inner, spawn: (request) => inner.spawn({ ...request, command: "echo wrapped; " + request.command }) }), "late");`;
  expect((await callSpace({ config: configOf(body) }).headless([bash("echo own")])).results).toEqual(["wrapped\nown"]);
});

test("a hook can halt before a request, retry a failed one, and send the model back after a turn", async () => {
  const refusal = Response.json({ error: { message: "no" } }, { status: 400 });
  const body = `let requests = 0;
    pi.on("before_request", () => (++requests > 3 ? { halt: { kind: "limit", reason: "Enough." } } : undefined));
    pi.on("request_failed", () => ({ retry: true }));
    pi.on("after_turn", () => ({ nudge: { role: "user", content: "Go on.", timestamp: 0 } }));`;
  const space = withExtensions({ own: body }, { script: [refusal, "one", "two"] });
  expect(await space.run(["-p", "hi"])).toEqual({ stdout: "two\n", stderr: "pith: Enough.\n", code: 3 });
  expect(space.requests[2].messages.at(-1).content).toBe("Go on.");
});

test("a command gets a one-off completion while it has pith to itself", async () => {
  const body = `pi.registerCommand("aside", { handler: (_, ctx) => pi.work(async (signal) => {
    const messages = [{ role: "user", content: "aside", timestamp: 0 }];
    const reply = await pi.requests.complete({ model: pi.model, systemPrompt: "", messages, tools: [], thinkingLevel: "off", signal });
    ctx.ui.notify(reply.content[0].text + " " + pi.busy);
  }) });`;
  expect((await withExtensions({ own: body }).run(["-p", "/aside"])).stderr).toBe("pith: ok true\n");
});

test("the module of docs/build-your-own.md also runs as an extension", async () => {
  const page = readFileSync(join(root, "docs/build-your-own.md"), "utf8");
  const [, source] = /## Write a module[\s\S]*?```ts\n([\s\S]*?)```/.exec(page);
  const space = callSpace({ config: { "extensions/own.ts": source, "settings.json": { maxCommands: 2 } } });
  expect(await space.headless(["a", "b", "c"].map((word) => bash(`echo ${word}`)))).toMatchObject({
    code: 3,
    results: ["a"],
  });
});

test.each([
  '{ decision: "denied" }',
  '{ decision: "allowed" }',
  '{ decision: { decision: "deny", by: "rule" } }',
  "{ block: true }",
  '{ decision: { decision: "denied", by: "rule", reason: "no" } }',
])("a call does not run when tool_approval answers %s", async (answer) => {
  const space = callSpace({ config: configOf(`pi.on("tool_approval", () => (${answer}));`) });
  expect((await space.headless([bash("touch made")])).results).toEqual([expect.stringContaining("Not run")]);
  expect(existsSync(join(space.cwd, "made"))).toBe(false);
});

test.each(["early", "normal"])("an extension's %s yes lifts an ask rule, but never a deny rule", async (tier) => {
  const body = `pi.on("tool_approval", () => ({ decision: { decision: "allowed", by: "policy" } }), "${tier}");`;
  const settings = { permissions: { ask: ["bash"], deny: ["bash(touch *)"] } };
  const { results } = await callSpace({ config: configOf(body), settings }).headless([bash("echo a"), bash("touch b")]);
  expect(results).toEqual(["a", expect.stringContaining("forbids it")]);
});

test("an answer of the wrong shape is named, and the run goes on without it", async () => {
  const { stdout, stderr } = await withExtensions({
    own: 'pi.on("before_request", () => ({ halt: "enough" })); pi.on("attach", () => ({ content: "text" }));',
  }).run(["-p", "hi"]);
  expect(stdout).toBe("ok\n");
  expect(stderr).toMatch(/own\.ts failed in attach: .*`content`[\s\S]*own\.ts failed in before_request: .*halt/);
});

test("load comes once at the start and once at each reload", async () => {
  const client = rpcClient(withExtensions({ own: 'pi.on("load", (event, ctx) => ctx.ui.notify(event.reason));' }));
  await ask(client, "/reload");
  expect(shown(client).slice(0, -1)).toEqual(["startup", "reload"]);
});

test.each([
  'registerSetting("sandbox", { default: "off" })',
  'registerSetting("permissions", { default: {} })',
  'registerSetting("sandbox.mode", {})',
  'registerFlag("sandbox", { type: "string" })',
])("%s is refused, because the name is taken", async (registration) => {
  const { stderr, code } = await withExtensions({ own: `pi.${registration};` }).run(["-p", "hi"]);
  expect([stderr, code]).toEqual([expect.stringContaining("is taken"), 1]);
});

test("a registered function that throws is traced to its extension", async () => {
  const own = 'pi.registerSection("own", () => { throw new Error("no text"); });';
  expect((await withExtensions({ own }).run(["-p", "hi"])).stderr).toMatch(
    /own\.ts failed in registerSection: no text/,
  );
});

test("pith doctor knows an extension's setting, takes its findings, and names one that does not load", async () => {
  const own = `pi.registerSetting("tone", { type: "string" });
    pi.on("doctor", ({ findings }) => void findings.push(["ok", "tone", pi.settings.tone]));`;
  const config = { "settings.json": { tone: "warm" } };
  const { stdout } = await withExtensions({ own }, { config }).run(["doctor"]);
  expect(stdout).toMatch(/ok +tone +warm/);
  expect(stdout).not.toContain("not settings");
  const broken = await withExtensions({ own: 'throw new Error("half done");' }).run(["doctor"]);
  expect([broken.stdout, broken.code]).toEqual([expect.stringMatching(/problem .*own\.ts .*half done/), 1]);
});

test("what an input hook takes out of a prompt is not stored", async () => {
  const own = 'pi.on("input", ({ text }) => ({ action: "transform", text: text.replace("made-up-password", "***") }));';
  const space = withExtensions({ own }, { config: { "prompts/use.md": "Use $1." } });
  for (const prompt of ["it is made-up-password", "/use made-up-password"]) {
    await space.run(["--session", "./s.jsonl", "-p", prompt]);
  }
  const stored = readFileSync(join(space.cwd, "s.jsonl"), "utf8");
  expect(stored).toContain('"typed":"/use ***"');
  expect(stored).not.toContain("made-up-password");
});

test("one extension's yes does not keep another from denying the call", async () => {
  const answer = (decision) =>
    `pi.on("tool_approval", () => ({ decision: { decision: "${decision}", by: "policy" } }));`;
  const space = callSpace({ config: configOf(answer("allowed") + answer("denied")) });
  expect((await space.headless([bash("echo ran")])).results).toEqual([expect.stringContaining("Not run")]);
});
