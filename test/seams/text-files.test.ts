// Every file that people save is read in one way: a BOM names its encoding, and what is not valid text is named.

import { describe, expect, test } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fake } from "../mcp/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { allTextOf, lastTextOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { writeFiles } from "../support/scratch.ts";
import { ctrl, inTerminal } from "../support/terminal.ts";

const WORDS = "Grüße, 世界 🌱";
const littleEndian = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const skill = (description, body) => `---\r\ndescription: ${description}\r\n---\r\n${body}\r\n`;

/** The file, from the project or from `~/.pith`, what it holds around some words, and the arguments that send those. */
const INSTRUCTIONS = [
  ["AGENTS.md", (words) => words, ["hi"]],
  ["CLAUDE.md", (words) => words, ["hi"]],
  ["~/.pith/AGENTS.md", (words) => words, ["hi"]],
  ["~/.pith/skills/listed/SKILL.md", (words) => skill(words, "Body"), ["hi"]],
  ["~/.pith/skills/used/SKILL.md", (words) => skill("About", words), ["/skill:used"]],
  ["~/.pith/prompts/greet.md", (words) => skill("About", words), ["/greet"]],
  ["system.md", (words) => words, ["--system-prompt", "system.md", "hi"]],
  ["addendum.md", (words) => words, ["--append-system-prompt", "addendum.md", "hi"]],
];

function withFile(path, content) {
  const space = callSpace();
  writeFiles(path.startsWith("~/") ? space.userHome : space.cwd, { [path.replace("~/", "")]: content });
  return space;
}

describe.each([
  ["UTF-16 LE", littleEndian],
  ["UTF-16 BE", (text) => littleEndian(text).swap16()],
  ["UTF-8 with a BOM", (text) => Buffer.from(`\ufeff${text}`)],
])("in %s", (_encoding, encode) => {
  const json = (value) => encode(JSON.stringify(value, null, 2).replaceAll("\n", "\r\n"));

  test.each(INSTRUCTIONS)("%s reaches the model as text", async (path, around, args) => {
    const space = withFile(path, encode(around(WORDS)));
    const { stderr } = await space.run(["-p", ...args]);
    expect(allTextOf(space.requests[0])).toContain(WORDS);
    expect(allTextOf(space.requests[0])).not.toMatch(/[\0\r\ufeff\ufffd]/);
    expect(stderr).toBe("");
  });

  test("a subfolder's AGENTS.md reaches the model as text", async () => {
    const space = callSpace({ files: { "sub/AGENTS.md": encode(WORDS), "sub/a": "a" } });
    await space.headless([call("read", { path: "sub/a" })]);
    expect(allTextOf(space.requests[1])).toContain(WORDS);
  });

  test.each(["~/.pith/settings.json", ".pith/settings.json"])("%s applies", async (path) => {
    const space = withFile(path, json({ permissions: { deny: [`bash(echo ${WORDS})`] } }));
    const { results } = await space.headless([bash(`echo ${WORDS}`), bash("echo free")], ["--approve"]);
    expect(results).toEqual([expect.stringContaining("forbids it"), "free"]);
  });

  test("settings.json keeps its values when another is saved", async () => {
    const space = withFile("~/.pith/settings.json", json({ writablePaths: [WORDS] }));
    await rpcClient(space).send({ type: "set_setting", key: "steeringMode", value: "all" });
    const { data } = await rpcClient(space).send({ type: "get_settings" });
    expect(data.settings).toMatchObject({ writablePaths: [WORDS], steeringMode: "all" });
  });

  test("models.json and auth.json apply", async () => {
    const space = workspace({ script: (_body, _number, request) => request.headers.get("authorization") });
    writeFiles(space.home, {
      "models.json": json({ providers: { wide: { baseUrl: space.baseUrl, models: [{ id: "m" }] } } }),
      "auth.json": json({ wide: { type: "api_key", key: "wide" } }),
    });
    expect(await space.run(["-p", "hi"])).toMatchObject({ code: 0, stdout: "Bearer wide\n" });
  });

  test("mcp.json applies", async () => {
    const space = withFile("~/.pith/mcp.json", json({ mcpServers: { s: fake({ count: 1 }).entry } }));
    expect((await space.headless([call("mcp", { tool: "s/tool_0" })])).results).toEqual(["tool_0 ran"]);
  });

  test("keybindings.json applies", async () => {
    const ui = inTerminal({ config: { "keybindings.json": json({ "tui.input.submit": "ctrl+s" }) }, script: ["ok!"] });
    await ui.ready();
    ui.type("hi");
    await ui.draftIs("hi");
    ui.type(ctrl("s"));
    await ui.shows("ok!");
    expect(lastTextOf(ui.requests[0])).toBe("hi");
  });
});

describe.each([
  ["Latin-1", (text) => Buffer.from(text, "latin1")],
  ["UTF-16 that ends in half a character", (text) => Buffer.concat([littleEndian(text), Buffer.from([32])])],
])("in %s, which is not valid text,", (_encoding, encode) => {
  test.each(INSTRUCTIONS)("%s is named, and no garbage reaches the model", async (path, around, args) => {
    const space = withFile(path, encode(around("café au lait")));
    const { stderr } = await space.run(["-p", ...args]);
    expect(stderr).toContain(path.replace("~/", ""));
    expect(space.requests.map(allTextOf).join()).not.toMatch(/[\0\ufffd]/);
  });

  test.each(["settings.json", "models.json", "mcp.json", "auth.json"])(
    "%s is named, and left as it is",
    async (name) => {
      const space = callSpace();
      const path = join(space.home, name);
      const content = encode(`// café au lait\n${name === "models.json" ? readFileSync(path, "utf8") : "{}"}`);
      writeFiles(space.home, { [name]: content });
      expect((await space.run(["-p", "hi"])).stderr).toContain(path);
      expect(readFileSync(path)).toEqual(content);
    },
  );

  test("keybindings.json is named", async () => {
    const ui = inTerminal({ config: { "keybindings.json": encode("// café au lait\n{}") }, columns: 200 });
    await ui.shows("keybindings.json");
  });

  test("settings.json is not saved over", async () => {
    const content = encode("// café au lait\n{}");
    const space = withFile("~/.pith/settings.json", content);
    const { success } = await rpcClient(space).send({ type: "set_setting", key: "steeringMode", value: "all" });
    expect([success, readFileSync(join(space.home, "settings.json"))]).toEqual([false, content]);
  });
});

test("a replacement character that someone really typed is valid text", async () => {
  const space = withFile("AGENTS.md", "Never write \ufffd.");
  expect((await space.run(["-p", "hi"])).stderr).toBe("");
  expect(allTextOf(space.requests[0])).toContain("Never write \ufffd.");
});
