// While a settings file cannot be read whole, it may hide a guard, so nothing runs without approval.

import { describe, expect, test } from "bun:test";
import { existsSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { runsWithoutWarning } from "../sandbox/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { writeFiles } from "../support/scratch.ts";

const CALLS = [bash("touch touched"), call("write", { path: "written", content: "" }), call("read", { path: "a" })];
const ALL_ASK = CALLS.map(() => expect.stringContaining("needs approval"));
const CURLY = "{ “sandbox”: “read-only” }";

describe.each([
  ["the user's", (space) => space.home],
  ["a trusted project's", (space) => join(space.cwd, ".pith")],
])("%s settings", (_whose, folderOf) => {
  async function runWith(files) {
    const space = callSpace({ files: { a: "text" } });
    writeFiles(folderOf(space), files);
    const outcome = await space.headless(CALLS, ["--approve"]);
    expect(outcome).toMatchObject({ code: 1, results: ALL_ASK });
    expect(outcome.stderr).toContain(join(folderOf(space), "settings.json"));
    expect(["touched", "written"].filter((name) => existsSync(join(space.cwd, name)))).toEqual([]);
  }

  test.each([
    ["curly quotes", CURLY],
    ["a missing comma, and no guard in sight", '{ "steeringMode": "all" "followUpMode": "all" }'],
    ["an end that is cut off", '{ "steeringMode": "all", "sand'],
    ["a second object after the first", '{}\n{ "steeringMode": "all" }'],
    ["a list in place of the object", "[]"],
    ["bytes that are no text", Buffer.from('{ "permissions": { "deny": ["read(caf\xe9)"] } }', "latin1")],
    ["half a UTF-16 character", Buffer.concat([Buffer.from("\ufeff{}", "utf16le"), Buffer.from([32])])],
    ["permissions twice", '{ "permissions": { "deny": ["bash"] }, "permissions": { "allow": ["read"] } }'],
    ["sandbox twice", '{ "sandbox": "read-only", "sandbox": "workspace" }'],
    ["an inner key twice", '{ "permissions": { "deny": ["bash"], "deny": [] } }'],
    ["a key that is no guard twice", '{ "steeringMode": "all", "steeringMode": "all" }'],
    ["a key twice, once with an escape", '{ "sandbox": "read-only", "\\u0073andbox": "workspace" }'],
    ["a key dotted and then nested", '{ "permissions.deny": ["bash(rm *)"], "permissions": { "deny": [] } }'],
    ["a key nested and then dotted", '{ "permissions": { "deny": ["bash(rm *)"] }, "permissions.deny": [] }'],
  ])("with %s make every call need approval", (_what, content) => runWith({ "settings.json": content }));

  test("that are a folder make every call need approval", () => runWith({ "settings.json/a": "" }));
});

test.if(runsWithoutWarning).each([
  ["one name in two groups", '{ "retry": { "enabled": true }, "undo": { "enabled": true } }'],
  ["one group, dotted and nested", '{ "retry.enabled": true, "retry": { "maxRetries": 1 } }'],
  ["a key again in a comment", '{ // "sandbox": "off",\n "sandbox": "workspace" /* "sandbox": "off" */ }'],
  ["a key again in a text", '{ "permissions": { "allow": ["allow", "allow", "bash(\\"allow\\": x)"] } }'],
  ["nothing but white space", "\n"],
])("%s is no mistake", async (_what, settings) => {
  expect(await callSpace({ settings }).headless([bash("echo ran")])).toMatchObject({ results: ["ran"], stderr: "" });
});

test("the user's allow rules do not get past a project's file that cannot be read", async () => {
  const settings = { permissions: { allow: ["*", "bash(touch *)", "write(**)", "read(**)"] } };
  const space = callSpace({ settings, files: { a: "", ".pith/settings.json": CURLY } });
  expect((await space.headless(CALLS, ["--approve"])).results).toEqual(ALL_ASK);
});

test("a project that is not trusted cannot make calls ask", async () => {
  const space = callSpace({ files: { ".pith/settings.json": CURLY } });
  expect((await space.headless([bash("echo ran")])).results).toEqual(["ran"]);
});

test("a file that breaks while pith runs makes it ask after a reload, until it is mended", async () => {
  const space = callSpace({ settings: {} });
  const client = space.attended();
  async function reloadWith(content) {
    writeFiles(space.home, { "settings.json": content });
    await client.send({ type: "reload" });
  }
  await client.send({ type: "get_state" });
  await reloadWith(CURLY);
  await client.start([bash("echo asked")]);
  expect((await client.answer("Yes")).message).toBe("echo asked");
  await client.finish();
  await reloadWith({});
  expect(await client.play([bash("echo free")])).toEqual(["asked", "free"]);
});

test("settings that link to nothing make every call need approval", async () => {
  const space = callSpace({ files: { a: "text" } });
  symlinkSync("unmounted/settings.json", join(space.home, "settings.json"));
  const stderr = expect.stringContaining("links to nothing");
  expect(await space.headless(CALLS)).toMatchObject({ code: 1, results: ALL_ASK, stderr });
});
