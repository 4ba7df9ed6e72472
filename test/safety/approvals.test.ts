import { expect, test } from "bun:test";
import { existsSync, readFileSync, realpathSync, renameSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { App } from "../../src/core/app/app.ts";
import approvals from "../../src/modules/approvals/index.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const write = (path) => call("write", { path, content: "new\n" });
const outside = (command) => bash(command, { unsandboxed: true });
const NEEDS_APPROVAL = expect.stringContaining("needs approval");

function repository(options) {
  const space = callSpace(options);
  Bun.spawnSync(["git", "init", "-q"], { cwd: space.cwd, env: space.env });
  return space;
}

test("the user sees the exact command, and one yes lets out one command", async () => {
  const space = callSpace();
  const client = space.attended();
  const command = "touch ~/a # \x1b[2K\u202e";
  await client.start([outside(command), outside(command), outside("touch ~/b")]);
  const dialog = await client.answer("Yes");
  expect(dialog).toMatchObject({
    title: expect.stringContaining("outside the sandbox"),
    message: "touch ~/a # \\u{1b}[2K\\u{202e}",
  });
  await client.answer("No");
  await client.answer("No, and say why");
  await client.answer("use the project folder");
  const results = await client.finish();
  expect(results).toEqual([
    expect.stringContaining("(no output"),
    expect.stringContaining("said no"),
    expect.stringContaining("use the project folder"),
  ]);
  expect(["a", "b"].map((name) => existsSync(join(space.userHome, name)))).toEqual([true, false]);
});

test("always holds for that command in that project, in later runs too", async () => {
  const space = callSpace();
  const client = space.attended();
  await client.start([outside("echo *")]);
  await client.answer("Always");
  await client.finish();
  expect((await space.headless([outside("echo *"), outside("echo other")])).results).toEqual(["*", NEEDS_APPROVAL]);
  expect((await space.headless([outside("echo *")], [], { cwd: scratch() })).results).toEqual([NEEDS_APPROVAL]);
});

test("always for a prefix covers commands that start so, and nothing else on their line", async () => {
  const space = callSpace();
  const client = space.attended();
  await client.start([outside("echo one 1"), outside("echo one 2")]);
  const { picker } = await client.answer('Always for commands that start with "echo one"');
  expect(picker.approval.choices.map(({ kind }) => kind)).toEqual([
    "allow_once",
    "allow_always",
    "allow_always",
    "reject_once",
  ]);
  expect(await client.finish()).toEqual(["one 1", "one 2"]);
  const others = ["echo two", "echo ones", "echo one; touch a", "echo one > a", "echo one $(touch a)"];
  const { results } = await space.headless(["echo one", ...others].map(outside));
  expect(results).toEqual(["one", ...others.map(() => NEEDS_APPROVAL)]);
});

test.each(["sh -c true", "python3 -c 1", "env true", "true; false", "git push -f"])(
  "no prefix is offered for %s",
  async (command) => {
    const client = callSpace().attended();
    await client.start([outside(command)]);
    expect((await client.answer("No")).options).toEqual([
      "Yes, once",
      "Always for this project",
      "No",
      "No, and say why",
    ]);
  },
);

test("a remembered prefix does not cover a forced push", async () => {
  const space = repository({ settings: { permissions: { ask: ["bash(git push*)"] } } });
  writeFiles(space.home, { "approvals.json": { [space.cwd]: ["bash(git push *)"] } });
  const { results } = await space.headless([bash("git push nowhere"), bash("git push -f nowhere")]);
  expect(results).toEqual([expect.stringContaining("exit code"), NEEDS_APPROVAL]);
});

test("always for a folder opens it to the file tools and to commands, in later runs too, but not its hooks or secrets", async () => {
  const space = callSpace();
  const folder = writeFiles(join(space.userHome, "lib [1]"), { "src/a": "old", ".env": "A=1" });
  Bun.spawnSync(["git", "init", "-q"], { cwd: folder, env: space.env });
  const edit = (path) => call("edit", { path: `${folder}/${path}`, edits: [{ oldText: "old", newText: "new" }] });
  const client = space.attended();
  await client.start([edit("src/a"), write(`${folder}/b`), bash(`touch '${folder}/c'`)]);
  await client.answer("Always for the folder ~/lib [1]");
  await client.finish();
  const closed = [write(`${folder}/.git/hooks/pre-commit`), edit(".env"), write(`${folder}-other/a`)];
  const { results } = await space.headless([bash(`touch '${folder}/d'`), ...closed]);
  expect(results.slice(1)).toEqual(closed.map(() => NEEDS_APPROVAL));
  expect(["b", "c", "d"].filter((name) => !existsSync(join(folder, name)))).toEqual([]);
  expect(readFileSync(join(folder, "src/a"), "utf8")).toBe("new");
});

test("a reason that comes with the answer reaches the model", async () => {
  const client = callSpace().attended();
  await client.start([outside("true")]);
  const { id } = await client.next((record) => record.method === "select");
  client.write({ type: "extension_ui_response", id, value: "No", reason: "wait" });
  expect(await client.finish()).toEqual([expect.stringContaining("Their reason: wait")]);
});

test("an abort while the user is asked runs nothing", async () => {
  const space = callSpace();
  const client = space.attended();
  await client.start([outside("touch ran")]);
  await client.next((record) => record.method === "select");
  await client.send({ type: "abort" });
  expect(existsSync(join(space.cwd, "ran"))).toBe(false);
});

test.each([[[]], [["--mode", "json"]]])(
  "headless %j, the answer is no, and the run fails with a rule that works",
  async (mode) => {
    const space = callSpace();
    const refused = await space.headless([outside("echo a && echo b")], mode);
    expect(refused).toMatchObject({ code: 1, results: [NEEDS_APPROVAL] });
    const rule = JSON.parse(refused.stderr.match(/add (".*") to permissions.allow/)[1]);
    writeFileSync(join(space.home, "settings.json"), JSON.stringify({ permissions: { allow: [rule] } }));
    expect(await space.headless([outside("echo a && echo b")], mode)).toMatchObject({ code: 0, results: ["a\nb"] });
  },
);

test("the user sees each change as a diff from what the one before it left", async () => {
  const client = callSpace({ files: { a: "one\n" }, settings: { permissions: { ask: ["*"] } } }).attended();
  const edit = (oldText, newText) => ({ name: "edit", args: { path: "a", edits: [{ oldText, newText }] } });
  await client.start([{ calls: [edit("one", "two"), edit("two", "three")] }]);
  expect((await client.answer("Yes")).message).toEndWith("/a\n@@ -1,1 +1,1 @@\n-one\n+two");
  expect((await client.answer("Yes")).message).toEndWith("-two\n+three");
});

test("a path that is redirected while the user is asked is not written", async () => {
  const space = callSpace({ files: { "docs/a": "" }, settings: { permissions: { ask: ["write"] } } });
  const client = space.attended();
  await client.start([write("docs/new")]);
  const { id, options } = await client.next((record) => record.method === "select");
  renameSync(join(space.cwd, "docs"), join(space.cwd, "moved"));
  symlinkSync(space.userHome, join(space.cwd, "docs"));
  client.write({ type: "extension_ui_response", id, value: options[0] });
  expect(await client.finish()).toEqual([expect.stringContaining("now leads to")]);
  expect(existsSync(join(space.userHome, "new"))).toBe(false);
});

test("what git or pith would run needs approval, wherever it is kept", async () => {
  const paths = [".pith/extensions/a.ts", ".git/hooks/pre-commit", ".git/config", "hooks/pre-push", "alias/post-merge"];
  const tryAll = async (settings) => {
    const space = repository({ settings });
    writeFileSync(join(space.cwd, ".git/config"), "[core]\n\thooksPath = hooks\n");
    symlinkSync(".git/hooks", join(space.cwd, "alias"));
    const calls = [call("read", { path: ".git/config" }), ...[...paths, ".gitignore", ".github/ci.yml"].map(write)];
    return (await space.headless(calls)).results.slice(1).map((result) => /^(Created|Replaced)/.test(result));
  };
  expect(await tryAll()).toEqual([...paths.map(() => false), true, true]);
  expect(await tryAll({ permissions: { allow: ["write(**)"] } })).not.toContain(false);
});

test("a .env file is not shown without approval, but its template is, and a new one can be made", async () => {
  const files = { ".env": "A=hidden", "app/.env.local": "A=hidden", ".env.example": "A=" };
  const calls = [
    ...Object.keys(files).map((path) => call("read", { path })),
    call("edit", { path: ".env", edits: [{ oldText: "A=guess", newText: "" }] }),
    write("other/.env"),
  ];
  const { results } = await callSpace({ files }).headless(calls);
  expect(results).toEqual([NEEDS_APPROVAL, NEEDS_APPROVAL, "A=", NEEDS_APPROVAL, expect.stringContaining("Created")]);
  const allowed = await callSpace({ files, settings: { permissions: { allow: ["read(.env*)"] } } }).headless(calls);
  expect(allowed.results.filter((result) => result.includes("hidden"))).toHaveLength(3);
});

test("what nothing can take back is asked first", async () => {
  const gone = async (settings) => {
    const space = repository({ settings });
    await space.headless([bash("rm -rf .git")]);
    return !existsSync(join(space.cwd, ".git"));
  };
  expect([await gone(), await gone({ permissions: { allow: ["bash(rm *)"] } })]).toEqual([false, true]);
});

test("a project can add rules, but cannot loosen the user's", async () => {
  const files = {
    ".pith/settings.json": { permissions: { allow: ["bash(echo asked)"], ask: [], deny: ["bash(echo denied)"] } },
  };
  const space = callSpace({ files, settings: { permissions: { ask: ["bash(echo a*)"] } } });
  const { results } = await space.headless(
    ["asked", "denied", "free"].map((word) => bash(`echo ${word}`)),
    ["--approve"],
  );
  expect(results).toEqual([NEEDS_APPROVAL, expect.stringContaining("forbids it"), "free"]);
});

test("a deny rule with a typo fails closed, and is named", async () => {
  const { results, stderr } = await callSpace({ settings: { permissions: { deny: ["bash(rm *"] } } }).headless([
    bash("true"),
  ]);
  expect(results).toEqual([NEEDS_APPROVAL]);
  expect(stderr).toContain('"bash(rm *" in permissions');
});

/** Judges a call of a tool that declares `effects`, with nobody to ask. Nothing runs. */
async function judged(effects, concerns, remembered = []) {
  const cwd = realpathSync(scratch());
  const home = scratch({ "approvals.json": JSON.stringify({ [cwd]: remembered }) });
  const pith = new App({ cwd, home, env: { HOME: scratch() }, mode: "print" }, [approvals]);
  const pending = { call: { id: "1", name: "copy", arguments: {} }, effects, signal: new AbortController().signal };
  return (await pith.fire("tool_approval", { ...pending, concerns })).decision;
}

test("an approval of one path does not cover another path of the same call", async () => {
  const writes = ["/elsewhere/a", "/elsewhere/b"];
  const concerns = writes.map((path) => ({ about: "write", path, why: "It lies outside." }));
  const entries = writes.map((path) => `write ${path}`);
  expect(await judged({ writes }, concerns, [entries[0]])).toMatchObject({ decision: "denied", by: "headless" });
  expect(await judged({ writes }, concerns, entries)).toMatchObject({ decision: "allowed", by: "remembered" });
});

test("a concern about something that the tool did not declare still needs a yes", async () => {
  const concerns = [{ about: "write", path: "/elsewhere/a", why: "It lies outside." }];
  expect(await judged({}, concerns)).toMatchObject({ decision: "denied", by: "headless" });
});

test("a concern that gives no reason still stops a call that nobody decides on", async () => {
  const pith = new App({ cwd: scratch(), home: scratch(), env: { HOME: scratch() }, mode: "print" });
  pith.on("tool_approval", ({ concerns }) => void concerns.push({ about: "call", why: "" }));
  const admission = await pith.tools.admit({ id: "1", name: "copy", arguments: {} }, new AbortController().signal);
  expect(admission).toEqual({ block: NEEDS_APPROVAL, shown: NEEDS_APPROVAL });
});
