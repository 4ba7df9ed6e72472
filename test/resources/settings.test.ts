import { expect, test } from "bun:test";
import { existsSync, lstatSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import fc from "fast-check";
import { App, fauxProvider } from "../../src/index.ts";
import { setInJson } from "../../src/shared/json-edit.ts";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { lastTextOf } from "../support/requests.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, scratch } from "../support/scratch.ts";

/** Starts pith with the user's settings in `home`, in a trusted project. Warnings name the user's file by its name alone. */
async function open(home, project) {
  const { model, provider } = fauxProvider([]);
  const cwd = scratch(project && { ".pith/settings.json": project });
  const env = { HOME: scratch(), PITH_LOCAL_SERVERS: "" };
  const app = new App({ cwd, home, env, mode: "rpc", model, provider, approve: true, noSession: true });
  afterTest(() => app.close());
  const warnings = [];
  app.subscribe(({ type, method, message }) => {
    if (type === "extension_ui_request" && method === "notify") warnings.push(message.replaceAll(`${home}/`, ""));
  });
  const { settings } = await app.send({ type: "get_settings" });
  return { settings, warnings, save: (key, value) => app.send({ type: "set_setting", key, value }) };
}

const load = (user, project) => open(scratch({ "settings.json": user }), project);
const defaults = async () => (await open(scratch())).settings;

test("a project's settings replace the user's key by key", async () => {
  const { settings, warnings } = await load(
    { defaultModel: "a", retry: { maxRetries: 1 } },
    { defaultModel: "b", retry: { enabled: false } },
  );
  expect(settings).toEqual({ ...(await defaults()), defaultModel: "b", retry: { enabled: false, maxRetries: 1 } });
  expect(warnings).toEqual([]);
});

test("a project cannot loosen the sandbox, the writable paths or the permissions", async () => {
  const user = { sandbox: "offline", permissions: { ask: ["write"], deny: ["edit"] } };
  const project = { sandbox: "workspace", writablePaths: ["/"], permissions: { allow: ["bash"], ask: [], deny: [] } };
  const { settings, warnings } = await load(user, project);
  expect(settings).toMatchObject({ sandbox: "offline", writablePaths: [] });
  expect(settings.permissions).toEqual({ allow: [], ask: ["write"], deny: ["edit"] });
  expect(warnings.map((warning) => warning.split('"')[1])).toEqual(["sandbox", "writablePaths", "permissions.allow"]);
  const unset = await load(user, { sandbox: null, permissions: { deny: null } });
  expect(unset.settings).toEqual((await load(user)).settings);
});

test("a project can tighten them", async () => {
  const { settings } = await load(
    { permissions: { deny: ["edit"] } },
    { sandbox: "read-only", permissions: { deny: ["write"] } },
  );
  expect(settings).toMatchObject({ sandbox: "read-only", permissions: { deny: ["edit", "write"] } });
});

test("each mistake is named by file and key, and the other keys hold", async () => {
  const { settings, warnings } = await load({
    defualtModel: "a",
    retry: { maxRetries: "3" },
    undo: false,
    hideThinkingBlock: true,
  });
  expect(warnings).toEqual([
    'settings.json: "defualtModel" is not a setting (did you mean "defaultModel"?).',
    'settings.json: "retry.maxRetries" must be a number from 0 to 1000, not "3".',
    'settings.json: "undo" must be an object that holds enabled, maxMegabytes.',
  ]);
  expect(settings).toEqual({ ...(await defaults()), hideThinkingBlock: true });
});

test.each([
  '{"sandbox": "readonly"}',
  '{"sandbx": "read-only"}',
  '{"permissions": {"deny": "bash"}}',
  '{"permisions": {"deny": ["bash"]}}',
  '{"permissions": {"deny": ["bash"]} "defaultModel": "a"}',
])("a mistake that hides a guard makes every call ask: %s", async (text) => {
  const script = [call("write", { path: "made.txt", content: "x" }), "ok"];
  const space = workspace({ script, config: { "settings.json": text } });
  await space.run(["-p", "go"]);
  expect(lastTextOf(space.requests[1])).toContain("needs approval");
  expect(existsSync(join(space.cwd, "made.txt"))).toBe(false);
});

test("a BOM, CRLF, comments and trailing commas are fine", async () => {
  const { settings, warnings } = await load('\uFEFF{\r\n// mine\r\n"defaultModel": "a",\r\n}\r\n');
  expect([settings.defaultModel, warnings]).toEqual(["a", []]);
});

test("saving changes one value, and keeps comments, layout and a symlink", async () => {
  const before = '// top\n{\n\t"retry": { "maxRetries": 1 /* few */ }, // why\n\t"x": "a, \\"b\\": }"\n}\n';
  const folder = scratch({ "dotfiles/real.json": before });
  const file = join(folder, "settings.json");
  symlinkSync("dotfiles/real.json", file);
  const { save } = await open(folder);
  await save("retry.maxRetries", 9);
  await save("undo.enabled", false);
  expect(lstatSync(file).isSymbolicLink()).toBe(true);
  expect(readFileSync(file, "utf8")).toBe(before.replace("1", "9").replace("{\n", '{\n\t"undo": {"enabled":false},\n'));
});

test("saving refuses a bad value, and never replaces a file that does not parse", async () => {
  const home = scratch({ "settings.json": '{"a": ' });
  const { save } = await open(home);
  await expect(save("sandbox", "none")).rejects.toThrow('"sandbox" must be one of');
  await expect(save("sandbox", "off")).rejects.toThrow("not valid JSON");
  expect(readFileSync(join(home, "settings.json"), "utf8")).toBe('{"a": ');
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

test("a foreign key is not taken for a long one that happens to hold its letters", async () => {
  const { settings, warnings } = await load({ remarks: "mine", persona: "terse" });
  expect(warnings).toEqual([`settings.json: these are not settings, so remove them: "remarks", "persona".`]);
  expect(settings).toEqual(await defaults());
});
