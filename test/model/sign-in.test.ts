// `pith login` and `logout` in the compiled binary. OAuth runs against oauth2-mock-server, which checks PKCE.

import { expect, test } from "bun:test";
import { generateKeyPairSync, sign } from "node:crypto";
import { chmodSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { OAuth2Server } from "oauth2-mock-server";
import { workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, scratch, until, writeFiles } from "../support/scratch.ts";
import { KEY, server } from "./harness.ts";
import { replyAs } from "./streams.ts";

const stored = ({ home }) => JSON.parse(readFileSync(join(home, "auth.json"), "utf8"));
const piped = (text) => ({ stdin: Buffer.from(text) });

/** The provider `sso` with its API and its sign-in server. `grants` collects what was asked of the token endpoint. */
async function withOAuth(more = {}, refuse = () => undefined) {
  const issuer = new OAuth2Server();
  await issuer.issuer.keys.generate("ES256");
  await issuer.start(0, "127.0.0.1");
  afterTest(() => issuer.stop());
  const origin = `http://127.0.0.1:${issuer.address().port}`;
  const grants = [];
  issuer.service.on("beforeResponse", (_response, request) => grants.push(request.body));
  const api = server((request) => refuse(request) ?? replyAs("anthropic-messages", "Hi"));
  const oauth = {
    clientId: "my-client",
    scope: "models",
    authorizationUrl: `${origin}/authorize`,
    tokenUrl: `${origin}/token`,
    ...more,
  };
  const sso = { api: "anthropic-messages", baseUrl: api.origin, oauth, models: [{ id: "m" }] };
  return { ...workspace({ config: { "models.json": { providers: { sso } } } }), issuer, grants, api };
}

/** Starts a sign-in, and waits for the address that it shows. */
async function begin(space, args) {
  const child = space.spawn(["login", ...args], { stdin: "pipe" });
  let shown = "";
  const finished = (async () => {
    for await (const chunk of child.stderr) shown += Buffer.from(chunk);
    return { code: await child.exited, shown };
  })();
  const url = await until(() => /(http\S+)\s/.exec(shown)?.[1]);
  return { url, finished, type: (line) => [child.stdin.write(`${line}\n`), child.stdin.flush()] };
}

const redirectOf = async (url) => (await fetch(url, { redirect: "manual" })).headers.get("location");

test("a typed key is not echoed, is stored for the owner only, and is used", async () => {
  const space = workspace({ config: { "auth.json": "{}" } });
  chmodSync(join(space.home, "auth.json"), 0o644);
  const chunks = [];
  const screen = () => chunks.join("");
  const terminal = { cols: 80, rows: 24, data: (_, bytes) => chunks.push(String(Buffer.from(bytes))) };
  const child = space.spawn(["login"], { terminal, stdout: undefined, stderr: undefined });
  await until(() => screen().includes("Number or name"));
  child.terminal.write("mock\r");
  await until(() => screen().includes("API key for mock"));
  child.terminal.write("typed-$ecret-key\r");
  expect(await child.exited).toBe(0);
  await until(() => screen().includes("Signed in"));
  expect(screen()).not.toContain("ecret");
  expect(statSync(join(space.home, "auth.json")).mode & 0o777).toBe(0o600);

  const { origin, requests } = server(() => replyAs("openai-completions", "Hi"));
  writeFiles(space.home, { "models.json": { providers: { mock: { baseUrl: origin, models: [{ id: "m" }] } } } });
  await space.run(["-p", "Hello"]);
  expect(requests[0].headers.authorization).toBe("Bearer typed-$ecret-key");
});

test("processes that sign in at once lose nothing, and logout removes one", async () => {
  const space = workspace({ env: { XAI_API_KEY: KEY } });
  const names = ["anthropic", "google", "groq", "openai", "openrouter", "xai"];
  await Promise.all(names.map((name) => space.run(["login", name], piped(`key-of-${name}\r\n`))));
  expect(stored(space)).toEqual(
    Object.fromEntries(names.map((name) => [name, { type: "api_key", key: `key-of-${name}` }])),
  );
  expect((await space.run(["logout", "xai"])).stderr).toContain("the key from XAI_API_KEY");
  expect(Object.keys(stored(space)).sort()).toEqual(names.slice(0, -1));
});

test.each([
  [["login", "nobody"], "key", "There is no provider"],
  [["login", "openai"], "", "Nothing was changed"],
  [["login", "openai"], "two words", "That is no API key"],
  [["login", "openai"], '"sk-in-quotes"', "That is no API key"],
  [["login", "openai"], "OPENAI_API_KEY=sk-with-its-name", "That is no API key"],
  [["login", "openai", "--device"], "", "It offers: key"],
  [["login", "openai", "sk-on-the-command-line"], "", "Usage"],
  [["logout", "openai"], "", "Nothing is stored"],
])("%j with %j stores nothing and says why", async (args, input, words) => {
  const space = workspace();
  const { code, stderr } = await space.run(args, piped(input));
  expect([code > 0, existsSync(join(space.home, "auth.json"))]).toEqual([true, false]);
  expect(stderr).toContain(words);
});

test("the browser's callback signs in with PKCE, and a forged one is ignored", async () => {
  const space = await withOAuth();
  const { url, finished } = await begin(space, ["sso"]);
  const query = Object.fromEntries(new URL(url).searchParams);
  expect(query).toMatchObject({ client_id: "my-client", scope: "models", code_challenge_method: "S256" });
  expect((await fetch(`${query.redirect_uri}?code=forged&state=wrong`)).status).toBe(404);
  expect(await (await fetch(url)).text()).toContain("return to pith");
  expect((await finished).code).toBe(0);
  expect(space.grants).toMatchObject([{ grant_type: "authorization_code", code_verifier: expect.any(String) }]);

  expect((await space.run(["-p", "Hello"])).stdout).toBe("Hi\n");
  expect(space.api.requests[0].headers.authorization).toBe(`Bearer ${stored(space).sso.access}`);
});

test.each([
  ["address", (address) => address, 0],
  ["code", (address) => new URL(address).searchParams.get("code"), 0],
  ["address of another sign-in", (address) => address.replace("state=", "state=x"), 1],
  ["wrong code", () => "wrong", 1],
])("a pasted %s", async (_, paste, code) => {
  const space = await withOAuth();
  const { url, finished, type } = await begin(space, ["sso"]);
  type(paste(await redirectOf(url)));
  expect((await finished).code).toBe(code);
  expect(existsSync(join(space.home, "auth.json"))).toBe(code === 0);
});

test("an expired token is renewed once, however many processes need it", async () => {
  const space = await withOAuth();
  writeFiles(space.home, { "auth.json": { sso: { type: "oauth", access: "old", refresh: "r1", expires: 1 } } });
  const runs = await Promise.all([1, 2, 3].map(() => space.run(["-p", "Hello"])));
  expect(runs.map(({ stdout }) => stdout)).toEqual(["Hi\n", "Hi\n", "Hi\n"]);
  expect(space.grants).toMatchObject([{ grant_type: "refresh_token", refresh_token: "r1" }]);
  expect(stored(space).sso.refresh).not.toBe("r1");
});

test.each([
  [1, 0],
  [99, 1],
])("a token that is rejected %d times is renewed once, and pith exits with %d", async (rejections, code) => {
  const space = await withOAuth({}, ({ number }) =>
    number < rejections ? new Response("", { status: 401 }) : undefined,
  );
  writeFiles(space.home, { "auth.json": { sso: { type: "oauth", access: "revoked", refresh: "r1" } } });
  expect((await space.run(["-p", "Hello"])).code).toBe(code);
  expect([space.grants.length, space.api.requests.length]).toEqual([1, 2]);
});

test("a refused renewal asks for a new sign-in and keeps the file", async () => {
  const space = await withOAuth();
  space.issuer.service.on("beforeResponse", (response) =>
    Object.assign(response, { statusCode: 400, body: { error: "invalid_grant" } }),
  );
  writeFiles(space.home, { "auth.json": { sso: { type: "oauth", access: "old", refresh: "r1", expires: 1 } } });
  expect(await space.run(["-p", "Hello"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("pith login sso"),
  });
  expect(stored(space).sso.refresh).toBe("r1");
});

test.each([
  [{ access_token: "device-token" }, 0, "Signed in"],
  [{ error: "access_denied" }, 1, "access_denied"],
])("the device flow polls until it gets %j", async (last, code, words) => {
  const device = server(({ path, number }) => {
    if (path === "/device")
      return { device_code: "d", user_code: "WDJB-MJHT", verification_uri: "https://sso.test/go", interval: 0 };
    return Response.json(number < 2 ? { error: "authorization_pending" } : last, {
      status: number < 2 || code ? 400 : 200,
    });
  });
  const space = await withOAuth({
    deviceAuthorizationUrl: `${device.origin}/device`,
    tokenUrl: `${device.origin}/token`,
  });
  const run = await space.run(["login", "sso", "--device"]);
  expect(run).toMatchObject({ code, stderr: expect.stringMatching(new RegExp(`WDJB-MJHT.*${words}`, "s")) });
  expect(device.requests[2].body).toMatchObject({ device_code: "d", client_id: "my-client" });
});

test("OpenRouter's flow names no client, and the key that it gives is never run as a command", async () => {
  const site = server(() => ({ key: "!touch ran" }));
  const oauth = { authorizationUrl: `${site.origin}/auth`, tokenUrl: `${site.origin}/keys` };
  const space = workspace({ config: { "models.json": { providers: { openrouter: { oauth } } } } });
  const { url, finished } = await begin(space, ["openrouter", "--browser"]);
  const query = Object.fromEntries(new URL(url).searchParams);
  expect(Object.keys(query).sort()).toEqual(["callback_url", "code_challenge", "code_challenge_method"]);
  await fetch(`${query.callback_url}?code=abc`);
  expect((await finished).code).toBe(0);
  expect(Bun.CryptoHasher.hash("sha256", site.requests[0].body.code_verifier, "base64url")).toBe(query.code_challenge);
  expect(stored(space).openrouter).toEqual({ type: "api_key", key: "$!touch ran" });
});

test("/login asks for a secret, and gives a model to someone who had none", async () => {
  const space = workspace({ config: { "models.json": {} } });
  const rpc = rpcClient(space);
  const done = rpc.send({ type: "prompt", message: "/login deepseek" });
  const { id, secret } = await rpc.next((record) => record.method === "input");
  rpc.write({ type: "extension_ui_response", id, value: KEY });
  expect([secret, (await done).success]).toEqual([true, true]);
  expect((await rpc.send({ type: "get_state" })).data.model.provider).toBe("deepseek");
  await rpc.send({ type: "prompt", message: "/logout deepseek" });
  expect(stored(space)).toEqual({});
});

const [OPENAI_KEYS, OTHER_KEYS] = [1, 2].map(() => generateKeyPairSync("rsa", { modulusLength: 2048 }));

/** A stand-in for OpenAI's sign-in and for the Responses API of a ChatGPT plan. Refresh tokens rotate. */
function withChatGpt(scope = "openid chatgpt.tokens.use.direct") {
  const state = { hold: undefined, nonce: "", claims: {}, signer: OPENAI_KEYS, revocationStatus: 200 };
  function idToken() {
    const claims = { iss: site.origin, aud: "issued-id", sub: "ada", email: "ada@example.com", nonce: state.nonce };
    const parts = [{ alg: "RS256" }, { ...claims, exp: Date.now() / 1000 + 3600, ...state.claims }];
    const signed = parts.map((part) => Buffer.from(JSON.stringify(part)).toString("base64url")).join(".");
    return `${signed}.${sign("sha256", Buffer.from(signed), state.signer.privateKey).toString("base64url")}`;
  }
  const site = server(async ({ path, number }) => {
    if (path === "/.well-known/openid-configuration")
      return { issuer: site.origin, jwks_uri: `${site.origin}/keys`, revocation_endpoint: `${site.origin}/revoke` };
    if (path === "/keys") return { keys: [{ kty: "odd" }, OPENAI_KEYS.publicKey.export({ format: "jwk" })] };
    if (path === "/revoke") return new Response("", { status: state.revocationStatus });
    if (path !== "/token") return replyAs("openai-responses", "Hi");
    await state.hold;
    const tokens = { access_token: `access-${number}`, refresh_token: `refresh-${number}`, id_token: idToken() };
    return { ...tokens, expires_in: 3600, scope };
  });
  const oauth = { authorizationUrl: `${site.origin}/authorize`, tokenUrl: `${site.origin}/token` };
  const space = workspace({ config: { "models.json": { providers: { chatgpt: { baseUrl: site.origin, oauth } } } } });
  async function signIn(callback = "code=c&client_id=issued-id") {
    const { url, finished } = await begin(space, ["chatgpt"]);
    const query = Object.fromEntries(new URL(url).searchParams);
    state.nonce = query.nonce;
    await fetch(`${query.redirect_uri}?${callback}&state=${query.state}`);
    return { query, ...(await finished) };
  }
  return { ...space, site, state, signIn };
}

test("ChatGPT's first sign-in registers pith, and later ones use the id that was issued", async () => {
  const space = withChatGpt();
  const resource = "https://api.openai.com/v1";
  const first = await space.signIn();
  expect(first).toMatchObject({
    code: 0,
    query: { client_id: "dynamic_agent_client", agent_name_hint: "pith", resource },
  });
  expect(first.query.redirect_uri).toMatch(/^http:\/\/127\.0\.0\.1:\d+\/auth\/callback$/);
  expect(first.query.ext_agent_host_id).toMatch(/^urn:uuid:[\da-f-]{36}$/);
  expect(space.site.requests[0].body).toMatchObject({ client_id: "issued-id", code: "c", resource });

  expect((await space.run(["-p", "Hello"])).stdout).toBe("Hi\n");
  const { headers, body } = space.site.requests.at(-1);
  expect([headers.authorization, body.store, body.max_output_tokens]).toEqual(["Bearer access-0", false, undefined]);

  const { query } = await space.signIn("code=c");
  expect([query.client_id, query.agent_name_hint]).toEqual(["issued-id", undefined]);
  expect(query.ext_agent_host_id).toBe(first.query.ext_agent_host_id);
});

test.each([
  ["openid", "code=c&client_id=issued-id", "did not let pith use your plan"],
  [undefined, "code=c", "lacks the client id"],
  [undefined, "error=access_denied", "access_denied"],
])("ChatGPT's grant of %j with the callback %j stores nothing", async (scope, callback, words) => {
  const space = withChatGpt(scope);
  expect(await space.signIn(callback)).toMatchObject({ code: 1, shown: expect.stringContaining(words) });
  expect(existsSync(join(space.home, "auth.json"))).toBe(false);
});

test.each([
  ["signature", { signer: OTHER_KEYS }],
  ["issuer", { claims: { iss: "https://other.invalid" } }],
  ["audience", { claims: { aud: ["another-id"] } }],
  ["nonce", { claims: { nonce: "of-another-sign-in" } }],
  ["expiry", { claims: { exp: 1 } }],
])("an ID token with the wrong %s stores nothing", async (words, change) => {
  const space = withChatGpt();
  Object.assign(space.state, change);
  expect(await space.signIn()).toMatchObject({ code: 1, shown: expect.stringContaining(`check of its ${words}`) });
  expect(existsSync(join(space.home, "auth.json"))).toBe(false);
});

test("a later sign-in to ChatGPT hints at the account, shows no ID token, and takes no other account", async () => {
  const space = withChatGpt();
  expect((await space.signIn()).shown).toContain("as ada@example.com");
  const before = stored(space);
  const { idToken } = before.chatgpt.account;
  const folder = scratch({ open: '#!/bin/sh\nprintf %s "$1" > "$0.part" && mv "$0.part" "$0.url"\n' });
  chmodSync(join(folder, "open"), 0o755);
  space.env.BROWSER = join(folder, "open");
  const refusal = { code: 1, shown: expect.stringContaining("pith logout chatgpt") };
  const { query, ...ending } = await space.signIn("code=c&client_id=another-id");
  expect([ending, query.login_hint, ending.shown.includes(idToken)]).toEqual([refusal, "ada@example.com", false]);
  await until(() => existsSync(join(folder, "open.url")));
  expect(readFileSync(join(folder, "open.url"), "utf8")).toContain(`id_token_hint=${idToken}`);
  space.state.claims = { sub: "grace" };
  expect([await space.signIn("code=c"), stored(space)]).toMatchObject([refusal, before]);
});

test.each([200, 503])("signing out of ChatGPT revokes the token, and forgets it after a %d", async (status) => {
  const space = withChatGpt();
  await space.signIn();
  space.state.revocationStatus = status;
  const { stderr } = await space.run(["logout", "chatgpt"]);
  const body = { token: "refresh-0", token_type_hint: "refresh_token", client_id: "issued-id" };
  expect([space.site.requests.at(-1).body, stored(space)]).toEqual([body, {}]);
  expect(stderr.includes("did not confirm")).toBe(status !== 200);
});

test("Ctrl+C while ChatGPT renews the tokens does not lose the rotated one", async () => {
  const space = withChatGpt();
  const kept = { client: { clientId: "issued-id" }, account: { subject: "ada", idToken: "id" } };
  const chatgpt = { type: "oauth", access: "old", refresh: "r1", expires: 1, ...kept };
  writeFiles(space.home, { "auth.json": { chatgpt } });
  const answer = Promise.withResolvers();
  space.state.hold = answer.promise;
  const child = space.spawn(["--mode", "json", "Hello"]);
  await until(() => space.site.requests.length > 0);
  child.kill("SIGINT");
  let events = "";
  for await (const chunk of child.stdout) {
    events += Buffer.from(chunk);
    if (events.includes("agent_settled")) answer.resolve();
  }
  expect(space.site.requests[0].body).toMatchObject({ refresh_token: "r1", client_id: "issued-id" });
  expect(stored(space).chatgpt).toMatchObject({ refresh: "refresh-0", ...kept });
});
