// `pith mcp add`, `remove` and `list`, and a project's `.mcp.json`.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { setInJson } from "../../src/shared/json-edit.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { fake } from "./support.ts";

const textOf = (folder, name = "mcp.json") => readFileSync(join(folder, name), "utf8");

test("a server is added, listed and removed, and the file keeps its comments", async () => {
  const mine =
    '\uFEFF{\r\n  // mine\r\n  "mcpServers": {\r\n    "off": { "enabled": false } // for now\r\n  }\r\n}\r\n';
  const space = workspace({ config: { "mcp.json": mine } });
  const { command, args } = fake().entry;
  expect((await space.run(["mcp", "add", "s", "--env", "A=b=c", "--", command, ...args, "--flag"])).code).toBe(0);
  expect(Bun.JSONC.parse(textOf(space.home)).mcpServers.s).toEqual({
    command,
    args: [...args, "--flag"],
    env: { A: "b=c" },
  });
  expect((await space.run(["mcp", "list"])).stdout).toStartWith("s: connected, 5 tools");
  expect((await space.run(["mcp", "list", "s"])).stdout).toContain("s/reply");
  expect((await space.run(["mcp", "add", "s", "x"])).stderr).toContain("already");
  expect((await space.run(["mcp", "remove", "s"])).code).toBe(0);
  expect(textOf(space.home)).toBe(mine.slice(1));
});

test("--project writes the project's file, which stays inert until it is trusted", async () => {
  const space = workspace();
  await space.run(["mcp", "add", "--project", "docs", "http://127.0.0.1:1/mcp", "-H", `Authorization: Bearer \${T}`]);
  const docs = { url: "http://127.0.0.1:1/mcp", headers: { Authorization: `Bearer \${T}` } };
  expect(textOf(space.cwd, ".pith/mcp.json")).toBe(`${JSON.stringify({ mcpServers: { docs } }, null, 2)}\n`);
  expect((await space.run(["mcp", "list"])).stderr).toContain("not trusted");
  expect((await space.run(["mcp", "list", "--approve"])).stderr).toContain("needs the variable T");
  expect((await space.run(["mcp", "remove", "docs"])).stderr).toContain("--project");
  await space.run(["mcp", "remove", "docs", "--project"]);
  expect(JSON.parse(textOf(space.cwd, ".pith/mcp.json"))).toEqual({ mcpServers: {} });
});

test.each([
  [["add", "s"], "Usage"],
  [["add", "s", "npx", "-y", "thing"], "Unknown option -y"],
  [["add", "a/b", "x"], "name of letters"],
  [["add", "s", "--env", "made-up-secret", "x"], "Usage"],
  [["add", "s", "--header", "A: b", "x"], "Usage"],
  [["remove", "constructor"], "no server named"],
  [["login", "s"], "no MCP server to use"],
  [["frobnicate"], "Usage"],
])("pith mcp %j changes nothing and says why", async (args, words) => {
  const space = workspace();
  const { code, stderr } = await space.run(["mcp", ...args]);
  expect([code > 0, existsSync(join(space.home, "mcp.json")), space.requests]).toEqual([true, false, []]);
  expect(stderr).toContain(words);
  expect(stderr).not.toContain("made-up-secret");
});

test("removing any member leaves strict JSON with the others", () => {
  const objects = fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 2 }), { minKeys: 1, noNullPrototype: true });
  const property = fc.property(objects, fc.nat(), fc.constantFrom(0, 2), (object, pick, indent) => {
    const text = JSON.stringify(object, null, indent);
    const key = Object.keys(object)[pick % Object.keys(object).length];
    const { [key]: _, ...rest } = JSON.parse(text);
    expect(JSON.parse(setInJson(text, [key], undefined))).toEqual(rest);
  });
  fc.assert(property, { seed: 7 });
});

test("a project's .mcp.json loads only once it is trusted, and gives way to .pith/mcp.json", async () => {
  const [shared, hidden, own] = [fake({ count: 1 }), fake(), fake({ count: 1 })];
  const files = {
    ".mcp.json": { mcpServers: { a: { type: "stdio", ...shared.entry }, b: hidden.entry } },
    ".pith/mcp.json": { mcpServers: { b: own.entry } },
  };
  const space = workspace({ script: [1, 2].flatMap(() => [call("mcp", {}), "Done"]), files });
  await space.run(["-p", "go"]);
  expect(shared.pids()).toEqual([]);
  await space.run(["--approve", "-p", "go"]);
  expect(space.requests.at(-1).messages.at(-1).content).toMatch(/a\/tool_0.*b\/tool_0/s);
  expect(hidden.pids()).toEqual([]);
});
