// Pi's names: those that work, those that do nothing, and those that are an error.

import { expect, test } from "bun:test";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "../modules/builds.ts";
import { call } from "../support/chat-server.ts";
import { root, workspace } from "../support/pith.ts";
import { allTextOf, lastTextOf, systemPromptOf, toolNamesOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { scratch } from "../support/scratch.ts";
import { inTerminal } from "../support/terminal.ts";
import { ask, shown, withExtensions } from "./support.ts";

const AGENT = '"@earendil-works/pi-coding-agent"';
const TUI = '"@earendil-works/pi-tui"';
const GUARD = 'pi.on("tool_call", () => ({ block: true, reason: "guarded" }));';
const TOUCH = call("bash", { command: "touch made" });
const tool = (name, more = "") =>
  `pi.registerTool({ name: "${name}", description: "", parameters: { type: "object" }, execute() {}, ${more} });`;
const oneFile = (source, options) =>
  workspace({ script: () => "ok", config: { "extensions/a.ts": source }, ...options });

test("all of Pi's names take at most 700 lines", () => {
  const folder = join(root, "src/modules/pi");
  const text = readdirSync(folder).map((file) => readFileSync(join(folder, file), "utf8"));
  expect(text.join("").split("\n").length - 1).toBeLessThanOrEqual(700);
});

test("no import from Pi's packages drops an extension, in any file of it", async () => {
  const config = {
    "extensions/a/index.ts": `import { Text, ScrollView as View, /* soon, */ type Focusable,
        Novel } from ${TUI};
      import { CustomEditor, createAgentSession } from ${AGENT};
      import { stream } from "@mariozechner/pi-ai/compat";
      import { Image } from "dep";
      class Mine extends CustomEditor {}
      export default (pi) => { ${GUARD} console.log(new View().render(80)[0], [Text, Novel, Image, new Mine(),
        createAgentSession, stream].length); };`,
    "extensions/a/node_modules/dep/index.js": `export { Image } from ${TUI};`,
  };
  const space = workspace({ script: [TOUCH, "ok"], config });
  expect(await space.run(["-p", "go"])).toMatchObject({ stderr: "[pith cannot draw ScrollView] 6\n", code: 0 });
  expect(lastTextOf(space.requests[1])).toBe("guarded");
});

test("an extension can test for a member that is missing", async () => {
  const body = `if (typeof pi.registerNovelty === "function") pi.registerNovelty();
    pi.on("session_start", (_, ctx) => console.log(ctx.ui.novelty?.(), ctx.novelty, "getTree" in ctx.sessionManager,
      ctx.modelRegistry.novelty?.(), ctx.ui.theme.novelty));`;
  const { stderr, code } = await withExtensions({ body }).run(["-p", "go"]);
  expect([stderr, code]).toEqual(["undefined undefined false undefined undefined\n", 0]);
});

test.each([
  ["user_bash", 'export default (pi) => pi.on("user_bash", () => {});'],
  ["pi.registerMcpServer", 'export default (pi) => pi.registerMcpServer("x", {});'],
  ["streamSimple", 'export default (pi) => pi.registerProvider("x", { streamSimple() {} });'],
  ["createGrepTool", `import { createGrepTool } from ${AGENT}; export default () => createGrepTool(".");`],
  ["RULES", `import { RULES } from ${AGENT}; export default () => RULES.length;`],
  [
    "operations",
    `import { createBashTool } from ${AGENT}; export default () => createBashTool(process.cwd(), { operations: {} });`,
  ],
  ["another folder", `import { createReadTool } from ${AGENT}; export default () => createReadTool("/srv");`],
])("%s could guard something, so it stops a script, and pith doctor names it", async (part, source) => {
  const space = oneFile(source);
  const named = new RegExp(`a\\.ts.*${part}.* is not part of pith's extension API`);
  expect(await space.run(["-p", "go"])).toMatchObject({ stderr: expect.stringMatching(named), code: 1 });
  expect(await space.run(["doctor"])).toMatchObject({ stdout: expect.stringMatching(named), code: 1 });
  expect(space.requests).toEqual([]);
});

test("a guard that reaches for a missing part blocks the call, and an answer that pith cannot honour is named", async () => {
  const bodies = {
    guard: 'pi.on("tool_call", (_, ctx) => ctx.ui.askTwice());',
    result: 'pi.on("message_end", ({ message }) => ({ message }));',
  };
  const space = withExtensions(bodies, { script: [TOUCH, "ok"] });
  const { stderr } = await space.run(["-p", "go"]);
  expect(stderr).toMatch(/message_end is not part of.*ctx\.ui\.askTwice is not part of/s);
  expect(existsSync(join(space.cwd, "made"))).toBe(false);
});

test("what is only cosmetic does nothing, and pith doctor lists it once for the extension", async () => {
  const config = {
    "extensions/a/index.ts": `import "./look.ts"; import { type Component } from ${TUI};
      export default (pi) => { pi.on("ui_prompt_start", () => {}); pi.registerMarkdownTransformer(String);
        pi.on("session_start", (_, ctx) => ctx.ui.setWorkingIndicator({})); };`,
    "extensions/a/look.ts": `import { Image, Text } from ${TUI}; new Image(Text);`,
  };
  const space = workspace({ script: ["ok"], config });
  expect(await space.run(["-p", "go"])).toMatchObject({ stderr: "", code: 0 });
  expect((await space.run(["doctor"])).stdout.match(/^note .*index\.ts.*/gm)).toEqual([
    expect.stringMatching(/nothing in pith: setWorkingIndicator, ui_prompt_start, registerMarkdownTransformer, Image$/),
  ]);
});

test("a component's looks can be set to no effect, and a subclass's own methods and fields count", async () => {
  const source = `import { Box, Container, Editor, Key, Loader, matchesKey, TruncatedText } from ${TUI};
    class Own extends Container { addChild(child) { super.addChild(child); return "own"; } }
    class Spinner extends Loader { unset() { return this.cached ?? "unset"; } }
    export default () => {
      new Box().setBgFn(String); new Loader().start(); new Loader().setMessage("Waiting");
      Object.assign(new Editor(), { onChange: console.log }).handleInput("x");
      console.log(new Own().addChild(new Box()), new Spinner().unset(), new TruncatedText("cut", 0).render(9)[0],
        matchesKey("?", Key.question), matchesKey("+", Key.plus), matchesKey("/", Key.backslash));
    };`;
  expect((await oneFile(source).run(["-p", "go"])).stderr).toBe("x\nown unset cut true true false\n");
});

test("a tool that Pi would keep from the model is not offered", async () => {
  const body = tool("a", 'exposure: "direct"') + tool("b", 'exposure: "hidden"') + tool("c", "defaultActive: false");
  const space = withExtensions({ body });
  await space.run(["-p", "go"]);
  expect(toolNamesOf(space.requests[0]).slice(4)).toEqual(["a"]);
});

test("Pi's built-in tools are pith's own, so its rules hold, and a spawn hook shapes the command", async () => {
  const source = `import { createBashTool } from ${AGENT};
    const spawnHook = ({ command, cwd, env: { GONE, ...env } }) => ({ command, cwd: cwd + "/in", env: { ...env, NEW: "it's" } });
    export default (pi) => pi.registerTool(createBashTool(process.cwd(), { spawnHook }));`;
  const config = { "extensions/a.ts": source, "settings.json": { permissions: { deny: ["bash(touch *)"] } } };
  const script = [call("bash", { command: 'echo "$NEW,$GONE,$(ls)"' }), TOUCH, "ok"];
  const space = workspace({ script, config, files: { "in/file": "" }, env: { GONE: "here" } });
  await space.run(["-p", "go"]);
  expect(space.requests.slice(1).map(lastTextOf)).toEqual([
    expect.stringContaining("it's,,file"),
    expect.stringContaining("forbids"),
  ]);
});

test("the helpers of Pi's packages give Pi's shapes", async () => {
  const source = `import { truncateHead, truncateTail, parseFrontmatter } from ${AGENT};
    import { Key, matchesKey, parseKey, truncateToWidth } from ${TUI};
    import Type from "typebox"; import { Compile } from "typebox/compile"; import { Errors } from "typebox/value";
    export default () => console.log(JSON.stringify([
      truncateHead("a\\nb\\nc", { maxLines: 2 }), truncateTail("a\\né\\nc", { maxBytes: 4 }).content, truncateHead("a\\nb").truncated,
      parseFrontmatter("---\\r\\nname: x\\r\\n---\\r\\nBody"), truncateToWidth("日本語です", 7), truncateToWidth("a", 3, "", true),
      [["\\x1b", Key.escape], ["\\x1b[27u", "esc"], ["\\x1b\\x10", Key.ctrlAlt("p")], [" ", Key.space], ["A", "shift+a"],
        ["\\x1b[5~", Key.pageUp], ["a", "ctrl+a"]].map(([bytes, key]) => matchesKey(bytes, key)), parseKey("\\x1b[6~"),
      Compile(Type.Number()).Check(1), Errors({ type: "number" }, "1").length]));`;
  const { stderr } = await oneFile(source).run(["-p", "go"]);
  expect(JSON.parse(stderr)).toEqual([
    expect.objectContaining({ content: "a\nb", truncated: true, totalLines: 3, outputLines: 2, outputBytes: 3 }),
    "é\nc",
    false,
    { frontmatter: { name: "x" }, body: "Body" },
    "日本...",
    "a  ",
    [true, true, true, true, true, true, false],
    "pageDown",
    true,
    1,
  ]);
});

test("an extension can add skills and templates, ask a model aside, and go on in a new session", async () => {
  const body = `pi.on("resources_discover", ({ cwd }) => ({ skillPaths: [cwd + "/s/SKILL.md"], promptPaths: [cwd + "/p.md"] }));
    pi.registerCommand("over", { async handler(_, ctx) {
      const messages = [{ role: "user", content: "aside", timestamp: 0 }];
      const { content } = await ctx.modelRegistry.complete(ctx.model, { messages });
      await ctx.newSession({ withSession: (fresh) => fresh.sendUserMessage(content[0].text) });
    } });`;
  const files = { "s/SKILL.md": "---\ndescription: Found later\n---", "p.md": "From the template" };
  const space = withExtensions({ body }, { files, script: ["ok", "handed over", "ok"] });
  const client = rpcClient(space);
  for (const message of ["/p", "/over"]) await ask(client, message);
  expect(space.requests.map(lastTextOf)).toEqual(["From the template", "aside", "handed over"]);
  expect(systemPromptOf(space.requests[0])).toContain("Found later");
  expect(allTextOf(space.requests[2])).not.toContain("From the template");
});

test("a command whose name pith has is still there, behind ext:", async () => {
  const client = rpcClient(
    withExtensions({ a: 'pi.registerCommand("undo", { handler: () => pi.ui.notify("mine") });' }),
  );
  await ask(client, "/ext:undo");
  expect(shown(client)).toEqual([expect.stringMatching(/is taken.* is \/ext:undo/), "mine"]);
});

test("without the pi module, pith's own API works, and what needs Pi's names fails closed", async () => {
  const program = build(["--without", "pi"]);
  const own = withExtensions({ a: GUARD }, { program, script: [TOUCH, "ok"] });
  await own.run(["-p", "go"]);
  expect(lastTextOf(own.requests[1])).toBe("guarded");

  const asking = 'pi.on("tool_call", (_, ctx) => ctx.ui.confirm("Run it?", ""));';
  const withContext = withExtensions({ asking }, { program, script: [TOUCH, "ok"] });
  await withContext.run(["-p", "go"]);
  expect(existsSync(join(withContext.cwd, "made"))).toBe(false);

  const importing = oneFile(`import { Text } from ${TUI}; export default () => Text;`, { program });
  expect(await importing.run(["-p", "go"])).toMatchObject({ stderr: expect.stringContaining("pi-tui"), code: 1 });
});

test("with two piths in one process, a built-in tool from Pi's package runs in the one that called it", async () => {
  const source = `import { createBashTool } from ${AGENT};
    export default (pi) => pi.registerTool(createBashTool(process.cwd()));`;
  const space = oneFile(source, { script: [call("bash", { command: "pwd" }), "ok"] });
  const other = scratch();
  const program = `import { App } from "${root}/src/index.ts";
    const open = (cwd) => new App({ cwd, home: "${space.home}", env: process.env, mode: "print", sandbox: "off" });
    const apps = [open("${other}"), open(process.cwd())];
    for (const app of apps) await app.start();
    await apps[0].send({ type: "prompt", message: "go" });
    await apps[0].idle();
    for (const app of apps) await app.close();`;
  await Bun.spawn([process.execPath, "-e", program], { cwd: space.cwd, env: space.env }).exited;
  expect(lastTextOf(space.requests[1]).trim()).toBe(other);
});

test("the manual's example of a component runs", async () => {
  const manual = readFileSync(join(root, "docs/reference/extensions.md"), "utf8");
  const ui = inTerminal({ place: oneFile(manual.split("## Components")[1].split(/```\w*/)[1]) });
  await ui.ready();
  ui.send("/pet");
  await ui.shows("❯ Cat");
  ui.type("\r");
  await ui.shows("You chose cat.");
});
