import { expect, test } from "bun:test";
import { existsSync, lstatSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { setInJson } from "../../src/resources/json-edit.ts";
import { DEFAULT_SETTINGS, VALUE_RULES } from "../../src/resources/settings.ts";
import { mergeSettings, readSettings, saveSetting } from "../../src/resources/settings-file.ts";
import { call } from "../support/chat-server.ts";
import { root, workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { scratch } from "../support/scratch.ts";

function load(user, project) {
  const folder = scratch({ "user.json": user, "project.json": project ?? "" });
  const warnings = [];
  const warn = (problem) => warnings.push(problem.replaceAll(`${folder}/`, ""));
  const [first, second] = ["user.json", "project.json"].map((name) => readSettings(join(folder, name), warn));
  return { settings: mergeSettings(first, second, warn), warnings };
}

test("a project's settings replace the user's key by key", () => {
  const { settings, warnings } = load(
    { defaultModel: "a", retry: { maxRetries: 1 } },
    { defaultModel: "b", retry: { enabled: false } },
  );
  expect(settings).toEqual({ ...DEFAULT_SETTINGS, defaultModel: "b", retry: { enabled: false, maxRetries: 1 } });
  expect(warnings).toEqual([]);
});

test("a project cannot loosen the sandbox, the writable paths or the permissions", () => {
  const user = { sandbox: "offline", permissions: { ask: ["write"], deny: ["edit"] } };
  const project = { sandbox: "workspace", writablePaths: ["/"], permissions: { allow: ["bash"], ask: [], deny: [] } };
  const { settings, warnings } = load(user, project);
  expect(settings).toMatchObject({ sandbox: "offline", writablePaths: [] });
  expect(settings.permissions).toEqual({ allow: [], ask: ["write"], deny: ["edit"] });
  expect(warnings.map((warning) => warning.split('"')[1])).toEqual(["sandbox", "writablePaths", "permissions.allow"]);
  expect(load(user, { sandbox: null, permissions: { deny: null } }).settings).toEqual(load(user).settings);
});

test("a project can tighten them", () => {
  const { settings } = load(
    { permissions: { deny: ["edit"] } },
    { sandbox: "read-only", permissions: { deny: ["write"] } },
  );
  expect(settings).toMatchObject({ sandbox: "read-only", permissions: { deny: ["edit", "write"] } });
});

test("each mistake is named by file and key, and the other keys hold", () => {
  const { settings, warnings } = load({
    defualtModel: "a",
    retry: { maxRetries: "3" },
    undo: false,
    hideThinkingBlock: true,
  });
  expect(warnings).toEqual([
    'user.json: "defualtModel" is not a setting (did you mean "defaultModel"?).',
    'user.json: "retry.maxRetries" must be a number from 0 to 1000, not "3".',
    'user.json: "undo" must be an object that holds enabled, maxMegabytes.',
  ]);
  expect(settings).toEqual({ ...DEFAULT_SETTINGS, hideThinkingBlock: true });
});

test.each([
  '{"sandbox": "readonly"}',
  '{"sandbx": "read-only"}',
  '{"permissions": {"deny": "bash"}}',
  '{"permisions": {"deny": ["bash"]}}',
  '{"permissions": {"deny": ["bash"]} "defaultModel": "a"}',
])("a mistake that hides a guard makes every call ask: %s", (text) => {
  expect(load(text).settings.permissions.ask).toEqual(["*"]);
});

test("a BOM, CRLF, comments and trailing commas are fine", () => {
  const { settings, warnings } = load('\uFEFF{\r\n// mine\r\n"defaultModel": "a",\r\n}\r\n');
  expect([settings.defaultModel, warnings]).toEqual(["a", []]);
});

test("saving changes one value, and keeps comments, layout and a symlink", async () => {
  const before = '// top\n{\n\t"retry": { "maxRetries": 1 /* few */ }, // why\n\t"x": "a, \\"b\\": }"\n}\n';
  const folder = scratch({ "dotfiles/real.json": before });
  const file = join(folder, "settings.json");
  symlinkSync("dotfiles/real.json", file);
  await saveSetting(file, "retry.maxRetries", 9);
  await saveSetting(file, "undo.enabled", false);
  expect(lstatSync(file).isSymbolicLink()).toBe(true);
  expect(readFileSync(file, "utf8")).toBe(before.replace("1", "9").replace("{\n", '{\n\t"undo": {"enabled":false},\n'));
});

test("saving refuses a bad value, and never replaces a file that does not parse", async () => {
  const file = join(scratch({ "settings.json": '{"a": ' }), "settings.json");
  await expect(saveSetting(file, "sandbox", "none")).rejects.toThrow('"sandbox" must be one of');
  await expect(saveSetting(file, "sandbox", "off")).rejects.toThrow("not valid JSON");
  expect(readFileSync(file, "utf8")).toBe('{"a": ');
});

test("an edit of any JSON object sets that value and no other", () => {
  const key = fc.constantFrom("a", "b", "//", '"', "}");
  const layout = fc.constantFrom(0, 2, "\t");
  const edits = fc.property(
    fc.dictionary(key, fc.jsonValue()),
    key,
    key,
    fc.string(),
    layout,
    (object, outer, inner, value, indent) => {
      const text = `/* { */${JSON.stringify(object, null, indent)} // }`;
      const expected = JSON.parse(JSON.stringify(object));
      const old = expected[outer];
      expected[outer] = { ...(old?.constructor === Object && old), [inner]: value };
      expect(Bun.JSONC.parse(setInJson(text, [outer, inner], value))).toEqual(expected);
    },
  );
  fc.assert(edits, { seed: 6, numRuns: 300 });
});

test("two processes that save at once lose nothing", async () => {
  const space = workspace();
  const changes = [
    { defaultModel: "m", hideThinkingBlock: true, steeringMode: "all" },
    { defaultProvider: "mock", notifyAfterSeconds: 5, followUpMode: "all" },
  ];
  const clients = changes.map(() => rpcClient(space));
  await Promise.all(clients.map((client) => client.send({ type: "get_state" })));
  const saves = changes.flatMap((some, at) =>
    Object.entries(some).map(([key, value]) => clients[at].send({ type: "set_setting", key, value })),
  );
  await Promise.all(saves);
  expect(await Bun.file(join(space.home, "settings.json")).json()).toEqual({ ...changes[0], ...changes[1] });
  expect((await clients[0].send({ type: "get_state" })).data.steeringMode).toBe("all");
  expect((await clients[1].send({ type: "get_settings" })).data.settings.notifyAfterSeconds).toBe(5);
});

test("a run with broken settings names the file, answers, and leaves the file alone", async () => {
  const space = workspace({ script: ["ok"], config: { "settings.json": '{"defaultModel" "m"}' } });
  const { stdout, stderr } = await space.run(["-p", "hi"]);
  expect(stdout).toBe("ok\n");
  expect(stderr).toContain(`${space.home}/settings.json is not valid JSON`);
  expect(readFileSync(join(space.home, "settings.json"), "utf8")).toBe('{"defaultModel" "m"}');
});

test.each([
  ["a mistyped guard", { sandbox: "readonly" }, {}, false],
  ["a trusted project that loosens a guard", { sandbox: "read-only" }, { sandbox: "off" }, false],
  ["a trusted project that adds a rule", {}, { permissions: { deny: ["write"] } }, false],
  ["no guard", {}, {}, true],
])("a write under %s", async (_what, user, project, written) => {
  const script = [call("write", { path: "made.txt", content: "x" }), "ok"];
  const space = workspace({ script, config: { "settings.json": user }, files: { ".pith/settings.json": project } });
  await space.run(["-p", "--approve", "go"]);
  expect([space.requests.length, existsSync(join(space.cwd, "made.txt"))]).toEqual([2, written]);
});

test("the manual lists every setting", () => {
  const manual = readFileSync(join(root, "docs/configuration.md"), "utf8");
  expect([...VALUE_RULES.keys()].filter((key) => !manual.includes(`\`${key}\``))).toEqual([]);
});

test("a foreign key is not taken for a long one that happens to hold its letters", () => {
  const { settings, warnings } = load({ remarks: "mine", persona: "terse" });
  expect(warnings).toEqual([`user.json: these are not settings, so remove them: "remarks", "persona".`]);
  expect(settings).toEqual(DEFAULT_SETTINGS);
});
