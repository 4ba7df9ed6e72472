import { expect, setSystemTime, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterTest, scratch, until } from "../support/scratch.ts";
import { ask, KEY, mock, modelsWith, server } from "./harness.ts";
import { replyAs } from "./streams.ts";

const CHAT = "openai-completions";

test.each([
  ["$ONE", "1"],
  [`a-\${ONE}-$$ONE`, "a-1-$ONE"],
  ["$!not a command", "!not a command"],
  ["!echo from-$ONE", "from-1"],
  ["!echo secret; echo login: me", "secret"],
  ["ONE", "ONE"],
])("the key %s is sent as %s", async (apiKey, sent) => {
  const { ask, requests } = mock(CHAT, "Hi", { provider: { apiKey }, env: { ONE: "1" } });
  await ask();
  expect(requests[0].headers.authorization).toBe(`Bearer ${sent}`);
});

test.each([
  ["$UNSET", "needs the variable UNSET"],
  ["!echo half-a-secret; exit 3", "failed with exit code 3"],
  ["!true", "printed nothing"],
])("the key %s fails before anything is sent", async (apiKey, words) => {
  const { ask, requests } = mock(CHAT, "Hi", { provider: { apiKey } });
  const reply = await ask();
  expect(reply).toMatchObject({ failure: { kind: "auth" }, errorMessage: expect.stringContaining(words) });
  expect(reply.errorMessage).not.toContain("half-a-secret");
  expect(requests).toEqual([]);
});

test("a command runs once, and again after its key was rejected", async () => {
  const answer = ({ number }) => (number === 1 ? new Response("", { status: 401 }) : replyAs(CHAT, "Hi"));
  const { ask, requests } = mock(CHAT, answer, {
    provider: { apiKey: "!echo >> runs; grep -c '' runs" },
    env: { HOME: scratch() },
  });
  for (let turn = 0; turn < 3; turn++) await ask();
  expect(requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer 1", "Bearer 1", "Bearer 2"]);
});

test("a command's key that expires in a long run is worth another try, and a fresh one is not", async () => {
  const answer = ({ number }) => (number > 0 ? new Response("", { status: 401 }) : replyAs(CHAT, "Hi"));
  const { ask } = mock(CHAT, answer, { provider: { apiKey: "!echo token" } });
  await ask();
  setSystemTime(Date.now() + 3_600_000);
  afterTest(() => setSystemTime());
  expect((await ask()).failure).toEqual({ kind: "network", delayMs: 0 });
  expect((await ask()).failure.kind).toBe("auth");
});

test("auth.json beats models.json, which beats the usual variable; other providers get none of them", async () => {
  const { origin, requests } = server(() => replyAs(CHAT, "Hi"));
  const env = { GROQ_API_KEY: "variable", OPENAI_API_KEY: "unrelated" };
  const stored = { "auth.json": { groq: { type: "api_key", key: "stored" } } };
  for (const [name, apiKey, files] of [
    ["groq", "listed", stored],
    ["groq", "listed"],
    ["groq"],
    ["mine", undefined, stored],
  ]) {
    const models = modelsWith({ providers: { [name]: { baseUrl: origin, apiKey } }, env, files });
    await ask(models.provider, models.find(name, "m"));
  }
  expect(requests.map(({ headers }) => headers.authorization)).toEqual([
    "Bearer stored",
    "Bearer listed",
    "Bearer variable",
    undefined,
  ]);
});

test("pith knows its secrets and their variables without running a command", () => {
  const ran = join(scratch(), "ran");
  const headers = { "x-api-key": "Bearer header-secret", "x-user": "$USER" };
  const providers = { a: { apiKey: "$MY_KEY", headers }, b: { apiKey: `!touch ${ran}` }, c: { apiKey: "ollama" } };
  const files = { "auth.json": { d: { type: "oauth", access: "access-token", refresh: "refresh-token" } } };
  const models = modelsWith({
    providers,
    files,
    env: { MY_KEY: "my-own-key", XAI_API_KEY: KEY, USER: "somebody-else" },
  });
  expect(models.keys.secrets(models.keyHolders()).sort()).toEqual([
    "access-token",
    "header-secret",
    KEY,
    "my-own-key",
    "refresh-token",
  ]);
  expect(models.keys.variables(models.keyHolders())).toEqual(expect.arrayContaining(["MY_KEY", "OPENAI_API_KEY"]));
  expect(models.keys.variables(models.keyHolders())).not.toContain("USER");
  expect(existsSync(ran)).toBe(false);
});

test("a broken auth.json is named and never replaced", async () => {
  const { keys } = modelsWith({ files: { "auth.json": '{"a": "key" "b"' } });
  await expect(keys.save("c", { type: "api_key", key: KEY })).rejects.toThrow("auth.json is not valid JSON");
  expect(readFileSync(keys.path, "utf8")).toBe('{"a": "key" "b"');
});

test("an abort ends the wait for a key's command", async () => {
  const HOME = scratch();
  const controller = new AbortController();
  const { ask } = mock(CHAT, "Hi", { provider: { apiKey: "!touch started; exec sleep 600" }, env: { HOME } });
  const reply = ask({ signal: controller.signal });
  await until(() => existsSync(join(HOME, "started")));
  controller.abort();
  expect((await reply).stopReason).toBe("aborted");
});
