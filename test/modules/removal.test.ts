// Any module can be left out or deleted, and pith is never less careful for it in silence.

import { expect, test } from "bun:test";
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expectMainJob } from "../install/main-job.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { root, workspace } from "../support/pith.ts";
import { inTerminal } from "../support/terminal.ts";
import { build, copyOfSource, MODULES } from "./builds.ts";

const list = (source) => join(source, "src/modules/index.ts");

test("the list has one line for each folder", () => {
  const named = [...readFileSync(list(root), "utf8").matchAll(/^export .* from "\.\/(.+)\/index\.ts";$/gm)];
  expect(named.map(([, name]) => name).sort()).toEqual(MODULES.toSorted());
});

test.each(MODULES)("without %s, pith does its main job", (name) => expectMainJob([build(["--without", name])]));

test.each([...MODULES.map((name) => [name, [name]]), ["every module", MODULES]])(
  "deleting %s leaves a tree that type-checks",
  (_, names) => {
    const copy = copyOfSource();
    for (const name of names) rmSync(join(copy, "src/modules", name), { recursive: true });
    const lines = readFileSync(list(copy), "utf8").split("\n");
    writeFileSync(list(copy), lines.filter((line) => !names.some((name) => line.includes(`"./${name}/`))).join("\n"));
    const { stdout, exitCode } = Bun.spawnSync([join(root, "node_modules/.bin/tsc")], { cwd: copy });
    expect([stdout.toString(), exitCode]).toEqual(["", 0]);
  },
);

test("the library type-checks without the executable's own files, as in a program that imports it", () => {
  const copy = copyOfSource();
  writeFileSync(join(copy, "library.json"), JSON.stringify({ extends: "./tsconfig.json", include: ["src/index.ts"] }));
  const { stdout, exitCode } = Bun.spawnSync([join(root, "node_modules/.bin/tsc"), "-p", "library.json"], {
    cwd: copy,
  });
  expect([stdout.toString(), exitCode]).toEqual(["", 0]);
});

test("the core alone fixes a bug, saves its session, resumes it and compacts", async () => {
  const program = build(["--modules", "none"]);
  await expectMainJob([program]);

  let reads = 0;
  function script({ tools, messages }) {
    if (!tools) return "A short summary.";
    if (messages.at(-1).content === "keep the tabs") return "Noted.";
    return reads++ < 12 ? call("read", { path: "long.txt" }) : "Read it all.";
  }
  const files = { "long.txt": "some words\n".repeat(300) };
  const { run, requests } = workspace({ program, script, files, model: { contextWindow: 8000 } });
  expect(await run(["-p", "keep the tabs"])).toMatchObject({ stdout: "Noted.\n", code: 0 });
  expect(await run(["-c", "-p", "read on"])).toMatchObject({ stdout: "Read it all.\n", code: 0 });
  expect(requests[1].messages.slice(1).map(({ content }) => content)).toEqual(["keep the tabs", "Noted.", "read on"]);
  expect(requests.at(-1).messages[1].content).toMatch(/A short summary[\s\S]*keep the tabs/);
});

test("--modules keeps only the modules that it names, and names those that it knows", async () => {
  const { stdout } = await workspace({ program: build(["--modules", "undo,audit"]) }).run(["--help"]);
  expect(stdout.match(/^ {2}pith \w+/gm).map((line) => line.trim())).toEqual(["pith audit", "pith undo"]);
  const { stderr, exitCode } = Bun.spawnSync([process.execPath, "build.ts", "--without", "unod"], { cwd: root });
  expect([stderr.toString(), exitCode]).toEqual([expect.stringMatching(/Unknown module "unod".* undo/), 1]);
});

test("without approvals, nothing that needs one runs, also where a client could answer or a rule allows it", async () => {
  const program = build(["--without", "approvals"]);
  const space = callSpace({ program });
  const outside = join(space.userHome, "outside");
  const calls = [call("write", { path: outside, content: "" }), bash(`touch ${outside}`, { unsandboxed: true })];
  const refused = calls.map(() => expect.stringContaining("needs approval"));
  expect(await space.headless(calls)).toMatchObject({ code: 1, results: refused });
  expect(await space.attended().play(calls)).toEqual(refused);
  expect(existsSync(outside)).toBe(false);

  const ruled = callSpace({ program, settings: { permissions: { deny: ["bash(touch *)"] } } });
  expect((await ruled.headless([bash("touch made")])).results).toEqual(refused.slice(1));
});

test("without the sandbox, pith says so, and refuses a mode that it cannot give", async () => {
  const program = build(["--without", "sandbox"]);
  expect((await callSpace({ program }).headless([])).stderr).toContain("has no sandbox");
  const flagged = callSpace({ program });
  expect(await flagged.headless([], ["--sandbox", "read-only"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no sandbox"),
  });
  expect(flagged.requests).toEqual([]);

  const configured = callSpace({ program, settings: { sandbox: "read-only" } });
  expect(await configured.headless([bash("touch made")])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no sandbox"),
  });
  expect(existsSync(join(configured.cwd, "made"))).toBe(false);
});

test("without trust, a project's extension loads only with --approve", async () => {
  const files = { ".pith/extensions/own.ts": 'export default () => console.log("loaded");' };
  const space = callSpace({ program: build(["--without", "trust"]), files });
  expect((await space.headless([])).stderr).toMatch(/^pith: .* skipped .*\.pith\. Pass --approve to load it\.\n$/);
  expect((await space.headless([], ["--approve"])).stderr).toBe("loaded\n");
});

test("without extensions, pith says that it skipped the user's", async () => {
  const config = { "extensions/guard.ts": "export default () => {};" };
  const { stderr } = await callSpace({ program: build(["--without", "extensions"]), config }).headless([]);
  expect(stderr).toMatch(/has no extensions, so it skipped .*extensions/);
});

test("the terminal alone offers only what it can do", async () => {
  const ui = inTerminal({ place: workspace(), command: [build(["--modules", "tui"])] });
  await ui.shows(/Ask anything.*\/ commands *$/m);
  ui.type("/help\r");
  await ui.shows("/quit");
  await ui.hides("!command");
});

test("the order of the modules changes neither the request nor what is refused", async () => {
  const copy = copyOfSource();
  const main = join(copy, "src/main.ts");
  const source = readFileSync(main, "utf8");
  expect(source).toContain("Object.values(modules)");
  writeFileSync(main, source.replace("Object.values(modules)", "$&.reverse()"));
  const settings = { permissions: { deny: ["bash(touch *)"], ask: ["read(AGENTS.md)"] } };
  const calls = [bash("touch a"), bash("echo made-up-test-key"), call("read", { path: "AGENTS.md" })];
  const seen = [];
  for (const program of [undefined, build([], copy)]) {
    const space = callSpace({ program, settings, files: { "AGENTS.md": "Use tabs." } });
    await space.headless([...calls, call("write", { path: "b", content: "[masked key 000000]" })]);
    const request = JSON.stringify(space.requests.at(-1)).replaceAll(space.cwd, ".").replaceAll(space.userHome, "~");
    // Each home folder has masks of its own.
    seen.push(request.replace(/masked key \w+/g, "masked key"));
  }
  expect(seen[1]).toBe(seen[0]);
  expect(seen[0]).toMatch(/Use tabs.*forbids it.*masked key/);
});
