// OAuth for HTTP servers, through the compiled binary and against a stand-in that is as strict as the specification.

import { expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";
import { rpcClient } from "../support/rpc.ts";
import { afterTest, until, writeFiles } from "../support/scratch.ts";
import { httpServer } from "./fake-server.ts";
import { browser } from "./support.ts";

/** The server `s` and its sign-in server. `change` replaces fields of their documents, and of the callback. */
function protectedServer(change = {}, entry = {}) {
  const state = { asked: [], grants: [], registered: [], valid: new Map(), needs: "read", hold: undefined };
  const issuing = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { pathname, searchParams } = new URL(request.url);
      if (pathname === "/.well-known/oauth-authorization-server/tenant") {
        const endpoints = ["authorization", "token", "registration"].map((name) => [
          `${name}_endpoint`,
          `${issuer}/${name}`,
        ]);
        const offers = {
          code_challenge_methods_supported: ["S256"],
          token_endpoint_auth_methods_supported: ["none", "client_secret_basic"],
        };
        return Response.json({ issuer, ...Object.fromEntries(endpoints), ...offers, ...change.metadata });
      }
      if (pathname === "/tenant/registration")
        return Response.json({ client_id: `client-${state.registered.push(await request.json())}` });
      if (pathname === "/tenant/authorization") {
        const query = Object.fromEntries(searchParams);
        state.asked.push(query);
        return Response.redirect(
          `${query.redirect_uri}?${new URLSearchParams({ code: "c", state: query.state, ...change.callback })}`,
        );
      }
      if (pathname !== "/tenant/token") return new Response("", { status: 404 });
      const grant = Object.fromEntries(await request.formData());
      const number = state.grants.push({ ...grant, authorization: request.headers.get("authorization") });
      const { code_challenge, scope } = state.asked.at(-1);
      const isProven =
        grant.code_verifier && Bun.CryptoHasher.hash("sha256", grant.code_verifier, "base64url") === code_challenge;
      if (!isProven && grant.refresh_token !== `made-up-refresh-${number - 1}`)
        return Response.json({ error: "invalid_grant" }, { status: 400 });
      await state.hold;
      state.valid.set(`made-up-access-token-${number}`, scope);
      return Response.json({
        access_token: `made-up-access-token-${number}`,
        refresh_token: `made-up-refresh-${number}`,
        expires_in: 3600,
      });
    },
  });
  const issuer = `${issuing.url}tenant`;
  const server = httpServer({ count: 1 }, ({ id, params }, request) => {
    if (request.url.endsWith("/about"))
      return Response.json({ resource: server.url, authorization_servers: [issuer], ...change.resource });
    const token = request.headers.get("authorization")?.slice("Bearer ".length);
    const refuse = (status, fields) =>
      new Response("", { status, headers: { "www-authenticate": `Bearer ${fields}` } });
    if (!state.valid.has(token)) return refuse(401, `scope="read", resource_metadata="${server.url}/about"`);
    if (params?.name && !state.valid.get(token).includes(state.needs))
      return refuse(403, `error="insufficient_scope", scope="${state.needs}"`);
    if (params?.name === "env")
      return Response.json({ id, result: { content: [{ type: "text", text: `You are ${token}` }] } });
  });
  afterTest(() => [server.stop(), issuing.stop(true)]);
  const script = ({ messages }) =>
    messages.at(-1).role === "tool" ? messages.at(-1).content : call("mcp", { tool: messages.at(-1).content });
  const config = { "mcp.json": { mcpServers: { s: { url: server.url, ...entry } } } };
  const space = workspace({ script, config, env: { BROWSER: browser() } });
  const use = async (tool = "s/tool_0") => (await space.run(["-p", tool])).stdout.trim();
  const stored = () => JSON.parse(readFileSync(join(space.home, "auth.json"), "utf8"))[`mcp:${server.url}`];
  return { ...space, state, server, use, stored, login: () => space.run(["mcp", "login", "s"]) };
}

test("a refusal names the command, which registers pith and gets tokens for this server alone", async () => {
  const { state, server, use, login, run } = protectedServer();
  expect(await use()).toContain("pith mcp login s");
  expect(state.asked).toEqual([]);
  expect((await login()).code).toBe(0);
  expect(state.registered).toMatchObject([
    { client_name: "pith", application_type: "native", redirect_uris: [state.asked[0].redirect_uri] },
  ]);
  expect(state.asked).toMatchObject([{ client_id: "client-1", scope: "read", resource: server.url }]);
  expect(state.grants).toMatchObject([{ client_id: "client-1", resource: server.url }]);
  expect(await use()).toBe("tool_0 ran");
  expect((await run(["mcp", "logout", "s"])).code).toBe(0);
  expect(await use()).toContain("pith mcp login s");
});

test("a refused token is renewed once for all processes, and the new one is masked", async () => {
  const { state, server, use, login, stored } = protectedServer();
  await login();
  state.valid.clear();
  for (const answer of await Promise.all([1, 2, 3].map(() => use("s/env"))))
    expect(answer).toMatch(/^You are \[masked/);
  expect(state.grants.slice(1)).toMatchObject([{ refresh_token: "made-up-refresh-1", resource: server.url }]);
  expect(stored().refresh).toBe("made-up-refresh-2");
});

test("Ctrl+C during a renewal does not lose the new refresh token", async () => {
  const { state, login, spawn, stored, home } = protectedServer();
  await login();
  const answer = Promise.withResolvers();
  Object.assign(state, { valid: new Map(), hold: answer.promise });
  const child = spawn(["--mode", "json", "s/tool_0"]);
  await until(() => state.grants.length === 2);
  child.kill("SIGINT");
  let events = "";
  for await (const chunk of child.stdout) {
    events += Buffer.from(chunk);
    if (events.includes("agent_settled")) answer.resolve();
  }
  expect([await child.exited, stored().refresh, existsSync(join(home, "auth.json.lock"))]).toEqual([
    130,
    "made-up-refresh-2",
    false,
  ]);
});

test("a scope that a tool needs is added at the next sign-in", async () => {
  const { state, use, login } = protectedServer();
  await login();
  state.needs = "write";
  expect(await use()).toContain("needs more access (write). Run `pith mcp login s`");
  await login();
  expect([state.asked[1].scope, await use()]).toEqual(["read write", "tool_0 ran"]);
});

test("a client from mcp.json is not registered, and sends its secret as the server asks", async () => {
  const { state, use, login } = protectedServer({}, { oauth: { clientId: "mine", clientSecret: "a:b" } });
  await login();
  expect([state.registered, state.grants[0].authorization]).toEqual([[], `Basic ${btoa("mine:a%3Ab")}`]);
  expect(await use()).toBe("tool_0 ran");
});

test("/mcp login signs in without a restart", async () => {
  const space = protectedServer();
  const pith = rpcClient(space);
  await pith.send({ type: "prompt", message: "/mcp login s" });
  await pith.send({ type: "prompt", message: "s/tool_0" });
  await pith.next("agent_settled");
  expect(space.requests.at(-1).messages.at(-1).content).toBe("tool_0 ran");
});

test("a server that takes another's name does not get its token", async () => {
  const { login, home, use } = protectedServer();
  await login();
  const other = httpServer({ count: 1 });
  afterTest(other.stop);
  writeFiles(home, { "mcp.json": { mcpServers: { s: { url: other.url } } } });
  expect([await use(), other.seen.filter(({ headers }) => headers.authorization)]).toEqual(["tool_0 ran", []]);
});

test.each([
  [{ resource: { resource: "https://bank.invalid/mcp" } }, "meant for another address"],
  [{ metadata: { issuer: "https://other.invalid" } }, "under another name"],
  [{ metadata: { code_challenge_methods_supported: ["plain"] } }, "PKCE"],
  [{ metadata: { authorization_endpoint: "file:///made-up" } }, "not an https address"],
  [{ metadata: { token_endpoint: "http://other.invalid/token" } }, "not an https address"],
  [{ metadata: { registration_endpoint: undefined } }, 'under "oauth"'],
  [{ metadata: { authorization_response_iss_parameter_supported: true } }, "as its sender"],
  [{ callback: { iss: "https://other.invalid" } }, "as its sender"],
  [{ callback: { code: "", error: "access_denied" } }, "access_denied"],
])("a sign-in with %j is refused before any code is sent", async (change, words) => {
  const { state, login, home } = protectedServer(change);
  expect(await login()).toMatchObject({ code: 1, stderr: expect.stringContaining(words) });
  expect([state.grants, existsSync(join(home, "auth.json"))]).toEqual([[], false]);
});
