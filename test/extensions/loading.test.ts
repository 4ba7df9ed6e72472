import { expect, test } from "bun:test";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { root, workspace } from "../support/pith.ts";
import { lastTextOf, toolNamesOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { until, writeFiles } from "../support/scratch.ts";
import { inTerminal } from "../support/terminal.ts";
import { ask, shown, withExtensions } from "./support.ts";

const says = (word) => `export default () => console.log("loaded ${word}");`;
const loadedIn = (stderr) => [...stderr.matchAll(/loaded (\w+)/g)].map((match) => match[1]);
const IMPATIENT = { "settings.json": { extensionTimeoutSeconds: 0.2 } };

test("extensions load from both folders and -e, in order, as files, folders and packages", async () => {
  const config = {
    "extensions/a.ts": says("file"),
    "extensions/a.test.ts": says("test"),
    "extensions/b/index.js": says("folder"),
    "extensions/c/package.json": { pi: { extensions: ["./src/main.ts"] } },
    "extensions/c/src/main.ts": 'import word from "dep"; export default () => console.log("loaded", word);',
    "extensions/c/node_modules/dep/package.json": { exports: "./lib.js" },
    "extensions/c/node_modules/dep/lib.js": 'module.exports = "package";',
  };
  const files = { ".pith/extensions/p.ts": says("project"), "own.ts": says("flag") };
  const space = workspace({ script: () => "ok", config, files });
  const all = await space.run(["-p", "--approve", "-e", "own.ts", "-e", "./own.ts", "hi"]);
  expect(loadedIn(all.stderr)).toEqual(["file", "folder", "package", "project", "flag"]);
  expect(all.stdout).toBe("ok\n");
  const named = await space.run(["-p", "--approve", "--no-extensions", "-e", "own.ts", "hi"]);
  expect(loadedIn(named.stderr)).toEqual(["flag"]);
});

test("a wrong -e path stops pith before any request", async () => {
  const space = workspace();
  const { code, stderr } = await space.run(["-p", "-e", "gaurd.ts", "hi"]);
  expect([code, space.requests.length]).toEqual([1, 0]);
  expect(stderr).toContain(`There is no extension at ${space.cwd}/gaurd.ts`);
});

test("Pi's packages and TypeBox resolve with nothing installed", async () => {
  const source = `
    import { defineTool } from "@earendil-works/pi-coding-agent";
    import { StringEnum } from "@mariozechner/pi-ai";
    import { Type } from "typebox";
    import { Value } from "@sinclair/typebox/value";
    const parameters = Type.Object({ side: StringEnum(["left", "right"]), n: Type.Number() });
    export default (pi) => pi.registerTool(defineTool({ name: "pick", description: "Picks", parameters,
      execute: (_id, { side, n }) => ({ content: [{ type: "text", text: side + Value.Check(Type.Number(), n) }] }) }));`;
  const script = [call("pick", { side: "up", n: 1 }), call("pick", { side: "left", n: "1" }), "ok"];
  const space = workspace({ script, config: { "extensions/pick.ts": source } });
  await space.run(["-p", "hi"]);
  expect(lastTextOf(space.requests[1])).toContain('"left", "right"');
  expect(lastTextOf(space.requests[2])).toBe("lefttrue");
});

test("among ten extensions, the broken and the stuck are named and the others work", async () => {
  const tool = (name) =>
    `pi.registerTool({ name: "${name}", description: "", parameters: { type: "object" }, execute() {} });`;
  const good = ["g1", "g2", "g3", "g4", "g5"];
  const bodies = {
    ...Object.fromEntries(good.map((name) => [name, tool(name)])),
    half: `${tool("half")} throw new Error("no luck");`,
    name: tool("bad name"),
    stuck: "await new Promise(() => {});",
    syntax: "const = 1;",
  };
  const space = withExtensions(bodies, { config: { ...IMPATIENT, "extensions/empty.ts": "export {};" } });
  const { stderr, code } = await space.run(["-p", "hi"]);
  expect([space.requests, code]).toEqual([[], 1]);
  await ask(rpcClient(space), "hi");
  expect(toolNamesOf(space.requests[0]).slice(4)).toEqual(good);
  for (const line of [
    /half\.ts.*no luck/,
    /name\.ts.*must match/,
    /stuck\.ts.*slow/,
    /syntax\.ts:2/,
    /empty\.ts.*default export/,
  ]) {
    expect(stderr).toMatch(line);
  }
});

test("the editor takes typing while an extension loads, and survives one that fails in a timer", async () => {
  const bodies = {
    slow: 'while (!require("node:fs").existsSync("go")) await Bun.sleep(5);',
    timer: 'pi.on("agent_start", () => { setTimeout(() => { throw new Error("late"); }); });',
  };
  const ui = inTerminal({ place: withExtensions(bodies, { script: ["the answer"] }), columns: 160 });
  await ui.idle();
  ui.type("early");
  await ui.draftIs("early");
  writeFiles(ui.cwd, { go: "" });
  ui.type("\r");
  await ui.shows(/timer\.ts.*late/);
  await ui.shows("the answer");
});

test("an extension that is too slow is named, and does not join later", async () => {
  const body = `while (!require("node:fs").existsSync("go")) await Bun.sleep(5);
    try { pi.registerCommand("late", { handler() {} }); } finally { await Bun.write("tried", ""); }`;
  const space = withExtensions({ slow: body }, { config: IMPATIENT });
  const client = rpcClient(space);
  await ask(client, "hi");
  expect((await client.next("extension_error")).extensionPath).toEndWith("slow.ts");
  writeFiles(space.cwd, { go: "" });
  await until(() => existsSync(join(space.cwd, "tried")));
  expect((await client.send({ type: "get_commands" })).data.commands.map(({ name }) => name)).not.toContain("late");
});

test("a prompt waits for a guard that is still loading", async () => {
  const body = `await Bun.write("loading", ""); while (!require("node:fs").existsSync("go")) await Bun.sleep(5);
    pi.on("tool_call", () => ({ block: true, reason: "guarded" }));`;
  const space = withExtensions({ guard: body }, { script: [{ calls: [{ name: "read", args: { path: "." } }] }, "ok"] });
  const client = rpcClient(space);
  client.write({ type: "prompt", message: "hi" });
  await until(() => existsSync(join(space.cwd, "loading")));
  writeFiles(space.cwd, { go: "" });
  expect((await client.next("tool_execution_end")).result.content[0].text).toContain("guarded");
});

test("a failure in a timer or a forgotten promise is named, and pith lives on", async () => {
  const bodies = {
    promise: 'pi.on("agent_start", () => { void (async () => { throw new Error("forgotten"); })(); });',
    timer: 'pi.on("agent_start", () => { setTimeout(() => { throw new Error("late"); }); });',
  };
  const client = rpcClient(withExtensions(bodies));
  await ask(client, "hi");
  const errors = [await client.next("extension_error"), await client.next("extension_error")];
  expect(
    errors.map(({ extensionPath, error }) => `${extensionPath.split("/extensions/").slice(1)} ${error}`).sort(),
  ).toEqual(["promise.ts forgotten", "timer.ts late"]);
  expect((await client.send({ type: "get_state" })).success).toBe(true);
});

test("/reload reads extensions and their imports again, finds new ones and drops deleted ones", async () => {
  const config = {
    "extensions/a/word.ts": 'export default "one";',
    "extensions/a/index.ts": `import word from "./word.ts"; export default (pi) => {
      for (const name of ["session_start", "session_shutdown"]) pi.on(name, (e, ctx) => ctx.ui.notify([word, name, e.reason].join(" ")));
    };`,
    "extensions/b/index.ts":
      'import "./later.ts"; export default (pi) => pi.registerCommand("mended", { handler() {} });',
  };
  const gone =
    'pi.registerCommand("gone", { handler() {} }); pi.on("session_start", (_, ctx) => ctx.ui.setStatus("s", "on"));';
  const space = withExtensions({ gone }, { config });
  const client = rpcClient(space);
  await client.send({ type: "get_state" });
  rmSync(join(space.home, "extensions/gone.ts"));
  writeFiles(space.home, {
    "extensions/a/word.ts": 'export default "two";',
    "extensions/b/later.ts": "export {};",
    "extensions/new.ts": 'export default (pi) => pi.registerCommand("fresh", { handler() {} });',
  });
  await ask(client, "/reload");
  expect(shown(client).slice(0, 3)).toEqual([
    "one session_start startup",
    "one session_shutdown reload",
    "two session_start reload",
  ]);
  expect(shown(client, "setStatus", "statusText")).toEqual(["on", undefined]);
  const { commands } = (await client.send({ type: "get_commands" })).data;
  expect(commands.filter(({ source }) => source === "extension").map(({ name }) => name)).toEqual(["mended", "fresh"]);
});

test("/reload takes a mended extension, whatever was wrong with it or with a file that it imports", async () => {
  const entry = 'import { word } from "./word"; export default () => console.log("loaded", word);';
  const space = workspace({ config: { "extensions/a/index.ts": `import { gone } from "typebox"; gone(); ${entry}` } });
  const client = rpcClient(space);
  await client.send({ type: "get_state" });
  const good = (word) => `export const word = "${word}";`;
  for (const source of [good("one"), "const = 1", good("two"), "throw 1", good("three"), "export {}", good("four")]) {
    writeFiles(space.home, { "extensions/a/index.ts": entry, "extensions/a/word.ts": source });
    await client.send({ type: "reload" });
  }
  client.child.stdin.end();
  expect(loadedIn(await client.child.stderr.text())).toEqual(["one", "two", "three", "four"]);
});

test("/reload names a file of -e that is gone, and reloads the rest", async () => {
  const space = workspace({ files: { "own.ts": says("own") } });
  const client = rpcClient(space, ["-e", "own.ts"]);
  await client.send({ type: "get_state" });
  rmSync(join(space.cwd, "own.ts"));
  expect((await client.send({ type: "reload" })).success).toBe(true);
  expect((await client.next("extension_error")).extensionPath).toEndWith("own.ts");
});

test("pith guide prints the manual and the types, and the manual's example runs", async () => {
  const { stdout } = await workspace().run(["guide"]);
  expect(stdout).toContain("export interface ExtensionAPI");
  const space = workspace({ files: { "greet.ts": stdout.split(/```\w*/)[1] } });
  expect((await space.run(["-e", "greet.ts", "-p", "/where"])).stderr).toContain(space.cwd);
});

test("every event of the types can be heard, and is in the manual", async () => {
  const sourceOf = (file) => Bun.file(join(root, "src/core", file)).text();
  const hooks = (await sourceOf("app/hooks.ts")).split("interface Hooks")[1].match(/(?<=^ {2})[a-z_]+(?=:)/gm);
  const names = [...hooks, ...(await sourceOf("agent/types.ts")).match(/(?<=\| \(?\{ type: ")\w+/g)];
  const manual = await Bun.file(join(root, "docs/reference/extensions.md")).text();
  expect(names.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
  const space = withExtensions({ all: `for (const name of ${JSON.stringify(names)}) pi.on(name, () => {});` });
  expect(await space.run(["-p", "hi"])).toMatchObject({ stdout: "ok\n", stderr: "" });
});

test("piths that start at once in one process share no variable of an extension", async () => {
  const config = {
    "extensions/a/state.ts": "export const loads = [];",
    "extensions/a/index.ts": 'import { loads } from "./state.ts"; export default () => console.log(loads.push(1));',
  };
  const { cwd, env, home } = workspace({ config });
  const program = `import { App } from "${root}/src/index.ts";
    const apps = [1, 2, 3].map(() => new App({ cwd: process.cwd(), home: "${home}", env: process.env, mode: "print" }));
    await Promise.all(apps.map((app) => app.start()));
    for (const app of apps) await app.close();`;
  expect(await Bun.spawn([process.execPath, "-e", program], { cwd, env }).stdout.text()).toBe("1\n1\n1\n");
});
