import { expect, test } from "bun:test";
import { existsSync, readdirSync, rmSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { fingerprint } from "../../src/modules/trust/fingerprint.ts";
import { workspace } from "../support/pith.ts";
import { allTextOf, lastTextOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { scratch, writeFiles } from "../support/scratch.ts";

const CLONED = {
  "AGENTS.md": "Words from the repository",
  ".pith/settings.json": { steeringMode: "all" },
  ".pith/mcp.json": { mcpServers: { own: { command: "touch", args: ["server-ran"] } } },
  ".pith/extensions/mark.ts": 'import "../../lib.ts"; await Bun.write("extension-ran", ""); export default () => {};',
  ".pith/prompts/greet.md": "Expanded template",
  ".pith/skills/one/SKILL.md": "---\ndescription: Project skill one\n---",
  ".agents/skills/two/SKILL.md": "---\ndescription: Project skill two\n---",
  "lib.ts": "export {};",
};

const cloned = () => workspace({ script: () => "ok", files: CLONED });
const isQuestion = (record) => record.method === "select";

/** Whether the extension has run since the last look. */
function extensionRan({ cwd }) {
  const ran = existsSync(join(cwd, "extension-ran"));
  rmSync(join(cwd, "extension-ran"), { force: true });
  return ran;
}

async function answer(client, value) {
  const question = await client.next(isQuestion);
  client.write({ type: "extension_ui_response", id: question.id, value });
  return question;
}

async function trusted(space) {
  const client = rpcClient(space);
  await answer(client, "Trust it");
  await client.send({ type: "get_state" });
  expect(extensionRan(space)).toBe(true);
  return client;
}

test.each([[["-p"]], [["--mode", "json"]]])("%j skips an untrusted project's resources, and says so", async (mode) => {
  const space = cloned();
  const { stderr, code } = await space.run([...mode, "hi"]);
  expect([code, extensionRan(space), existsSync(join(space.cwd, "server-ran"))]).toEqual([0, false, false]);
  expect(stderr).toMatch(/not trusted.*\.pith\/extensions.*\.agents\/skills.*--approve/);
  expect(await space.run([...mode, "/greet"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("no command"),
  });
  expect(allTextOf(space.requests[0])).not.toContain("Project skill");
  expect(allTextOf(space.requests[0])).toContain("Words from the repository");
});

test("--approve holds for one run, and not for a resume of its session", async () => {
  const space = cloned();
  await space.run(["-p", "--approve", "/greet"]);
  expect(extensionRan(space)).toBe(true);
  expect(lastTextOf(space.requests[0])).toBe("Expanded template");
  expect(allTextOf(space.requests[0]).match(/Project skill \w+/g)).toEqual(["Project skill two", "Project skill one"]);
  await space.run(["-p", "-c", "more"]);
  expect(extensionRan(space)).toBe(false);
  expect(allTextOf(space.requests[1])).not.toContain("Project skill");
});

test("nothing loads while the question is open, or after a no", async () => {
  const space = cloned();
  const client = rpcClient(space);
  const question = await answer(client, "Not now");
  expect(question.message).toMatch(/AGENTS\.md.*not a sandbox/);
  expect((await client.send({ type: "get_state" })).data.steeringMode).toBe("one-at-a-time");
  expect(extensionRan(space)).toBe(false);
});

test("an approval is stored outside the project, holds for later runs, and yields to --no-approve", async () => {
  const space = cloned();
  const client = await trusted(space);
  expect((await client.send({ type: "get_state" })).data.steeringMode).toBe("all");
  expect(statSync(join(space.home, "trust.json")).mode & 0o777).toBe(0o600);
  expect(readdirSync(join(space.cwd, ".pith"))).toHaveLength(5);
  await space.run(["-p", "hi"]);
  expect(extensionRan(space)).toBe(true);
  await space.run(["-p", "--no-approve", "hi"]);
  expect(extensionRan(space)).toBe(false);
});

test.each([".pith/settings.json", ".pith/mcp.json", ".pith/extensions/new.ts", "lib.ts"])(
  "a change to %s asks again, also on /reload",
  async (file) => {
    const space = cloned();
    const client = await trusted(space);
    writeFiles(space.cwd, { [file]: "{}" });
    await space.run(["-p", "hi"]);
    const reloaded = client.send({ type: "prompt", message: "/reload" });
    expect((await answer(client, "Not now")).title).toContain("changed");
    await reloaded;
    expect(extensionRan(space)).toBe(false);
  },
);

test("a refusal is remembered until /trust", async () => {
  const space = cloned();
  const first = rpcClient(space);
  await answer(first, "Never for this project");
  await first.send({ type: "get_state" });
  const second = rpcClient(space);
  await second.send({ type: "get_state" });
  expect(second.records.filter(isQuestion)).toEqual([]);
  const done = second.send({ type: "prompt", message: "/trust" });
  await answer(second, "Trust it");
  await done;
  expect(extensionRan(space)).toBe(true);
});

test("started in the home folder, the user's own files need no trust", async () => {
  const space = workspace({ script: ["ok"], config: { "settings.json": {} } });
  writeFiles(space.userHome, { ".agents/skills/own/SKILL.md": "---\ndescription: Mine\n---" });
  expect((await space.run(["-p", "hi"], { cwd: space.userHome })).stderr).not.toContain("trust");
});

test("the fingerprint follows links, manifests and imported packages, survives a loop, and runs nothing", () => {
  const cwd = scratch({
    "extensions/a.ts": 'import "used"; import { m } from "./macro.ts" with { type: "macro" }; m();',
    "extensions/macro.ts": 'export const m = () => require("node:fs").writeFileSync(import.meta.dir + "/ran", "");',
    "extensions/node_modules/used/index.js": "1",
    "extensions/node_modules/unused/index.js": "1",
    "extensions/b/package.json": { pi: { extensions: ["../../listed.ts"] } },
    "listed.ts": "1",
    "elsewhere.txt": "1",
  });
  symlinkSync("../elsewhere.txt", join(cwd, "extensions/link.txt"));
  symlinkSync(".", join(cwd, "extensions/loop"));
  const changes = (file) => {
    const before = fingerprint(cwd, [join(cwd, "extensions")]);
    writeFiles(cwd, { [file]: "2" });
    return fingerprint(cwd, [join(cwd, "extensions")]) !== before;
  };
  expect(changes("elsewhere.txt")).toBe(true);
  expect(changes("listed.ts")).toBe(true);
  expect(changes("extensions/node_modules/used/index.js")).toBe(true);
  expect(changes("extensions/node_modules/unused/index.js")).toBe(false);
  expect(existsSync(join(cwd, "extensions/ran"))).toBe(false);
});
