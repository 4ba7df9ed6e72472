// Signing in to an HTTP server, as MCP's specification gives it:
//   1. The server's metadata (RFC 9728) names its sign-in server, whose own metadata (RFC 8414) names the endpoints.
//   2. pith registers there (RFC 7591), unless mcp.json gives it a client id.
//   3. The user agrees in a browser, and the tokens are asked for this server alone (RFC 8707).
// Each step checks that the answer is about the server that was asked, so one server cannot get tokens for another.

import { type Env, isLoopback, type JsonObject, plainText } from "../../core.ts";
import { type Asker, askInBrowser, codeQuery, redeem } from "../../shared/oauth/flows.ts";
import { type Fields, fetchObject, field, type OAuthClient, post, tokensIn } from "../../shared/oauth/tokens.ts";
import type { ServerConfig } from "./config.ts";
import { Server } from "./server.ts";
import { AccessRefused, joinScopes } from "./tokens.ts";

/** False when the user gave up. */
export async function signIn({ config, tokens }: Server, ask: Asker, env: Env): Promise<boolean> {
  const { name, target } = config;
  if (!tokens || !("url" in target))
    throw new Error(`${name} has no sign-in: it is a program, or its "headers" hold an Authorization already.`);
  const challenge = await challengeOf(config);
  const { resource, scopes, issuer, metadata } = await discover(new URL(target.url), challenge);
  const endpoint = (key: string): string => safeAddress(metadata[key], target.url);

  const { clientId, clientSecret, callbackPort, scope: wanted } = target.oauth;
  const before = tokens.stored()?.client;
  if (clientSecret && before && before.issuer !== issuer)
    throw new Error(`${name} now signs in at ${issuer}. If your client belongs there, run \`pith mcp logout\` first.`);
  const grantedBefore = before?.issuer === issuer ? before.scope : "";
  const needed = joinScopes(grantedBefore, wanted ?? challenge.scope ?? scopes.join(" "));
  const canRenew = needed && listOf(metadata.scopes_supported).includes("offline_access");
  const scope = joinScopes(needed, canRenew ? "offline_access" : "");
  const methods = listOf(metadata.token_endpoint_auth_methods_supported ?? ["client_secret_basic"]);
  const usesBasicAuth = Boolean(clientSecret) && methods.includes("client_secret_basic");
  const tokenUrl = endpoint("token_endpoint");
  const client: OAuthClient = { issuer, tokenUrl, resource, scope, clientId, clientSecret, usesBasicAuth };
  if (!clientId && !metadata.registration_endpoint)
    throw new Error(`${issuer} does not let pith register. Put a client id under "oauth" in the entry of ${name}.`);

  // A registration names the callback's port, so each sign-in makes a new one.
  async function query(callback: string): Promise<Fields> {
    if (!clientId) Object.assign(client, await register(endpoint("registration_endpoint"), callback, scope, methods));
    return codeQuery(client, callback);
  }
  const redirectUri = callbackPort ? `http://localhost:${callbackPort}/callback` : undefined;
  const authorizationUrl = endpoint("authorization_endpoint");
  const consent = await askInBrowser({ authorizationUrl, redirectUri, query }, ask, env);
  if (!consent) return false;
  const { iss } = consent.answer;
  // Metadata of the old kind was not checked against its address, so the name in it may be another server's.
  const isSender = iss === metadata.issuer && URL.parse(iss ?? "")?.origin === new URL(issuer).origin;
  if (iss === undefined ? metadata.authorization_response_iss_parameter_supported : !isSender)
    throw new Error(`The answer does not name ${issuer} as its sender. If you paste it, paste the whole address.`);
  await tokens.file.save(tokens.key, { ...tokensIn(await redeem(client, consent)), client });
  ask.notify(`Signed in to ${name}. The tokens are in ${tokens.file.path}.`);
  return true;
}

/** What the server says to a client without a token. One that lists its tools to anybody says nothing. */
async function challengeOf(config: ServerConfig): Promise<Fields> {
  const anonymous = new Server(config);
  const refusal: unknown = await anonymous.listTools().catch((error) => error);
  await anonymous.close();
  if (refusal && !(refusal instanceof AccessRefused)) throw refusal;
  return refusal instanceof AccessRefused ? refusal.challenge : {};
}

async function discover(server: URL, { resource_metadata: hinted }: Fields) {
  const usual = [server.href, server.origin].map((address) => wellKnown(address, "oauth-protected-resource"));
  const own = await firstWith("authorization_servers", hinted ? [safeAddress(hinted, server.href)] : usual);
  const resource = String(own?.resource ?? server.origin + server.pathname);
  const named = URL.parse(resource);
  if (named?.origin !== server.origin || !`${server.pathname}/`.startsWith(`${withoutSlash(named.pathname)}/`))
    throw new Error(`The server asks for tokens that are meant for another address, ${plainText(resource)}.`);

  // A server of the revision 2025-03-26 has no metadata. It is its own sign-in server, perhaps at fixed paths.
  const issuer = own ? safeAddress(listOf(own.authorization_servers)[0], server.href) : server.origin;
  const found = await firstWith("token_endpoint", [
    wellKnown(issuer, "oauth-authorization-server"),
    wellKnown(issuer, "openid-configuration"),
    `${withoutSlash(issuer)}/.well-known/openid-configuration`,
  ]);
  if (own && withoutSlash(String(found?.issuer)) !== withoutSlash(issuer))
    throw new Error(`The sign-in server ${issuer} does not describe itself, or does so under another name.`);
  if (found && !listOf(found.code_challenge_methods_supported).includes("S256"))
    throw new Error(`The sign-in server ${issuer} does not offer PKCE, without which the code could be stolen.`);
  const metadata: JsonObject = found ?? {
    issuer,
    authorization_endpoint: `${issuer}/authorize`,
    token_endpoint: `${issuer}/token`,
    registration_endpoint: `${issuer}/register`,
  };
  return { resource, scopes: listOf(own?.scopes_supported), issuer, metadata };
}

async function register(url: string, callback: string, scope: string, methods: string[]) {
  const method = ["none", "client_secret_basic", "client_secret_post"].find((one) => methods.includes(one));
  const answer = await post(url, {
    client_name: "pith",
    application_type: "native",
    redirect_uris: [callback],
    grant_types: ["authorization_code", "refresh_token"],
    response_types: ["code"],
    token_endpoint_auth_method: method,
    scope: scope || undefined,
  });
  const granted = answer.token_endpoint_auth_method ?? method;
  const clientSecret = granted !== "none" && answer.client_secret ? field(answer, "client_secret") : undefined;
  const usesBasicAuth = Boolean(clientSecret) && granted === "client_secret_basic";
  return { clientId: field(answer, "client_id"), clientSecret, usesBasicAuth };
}

/** The first of these documents that has the key. */
async function firstWith(key: string, addresses: string[]): Promise<JsonObject | undefined> {
  for (const address of new Set(addresses)) {
    const document = await fetchObject(address);
    if (document[key]) return document;
  }
}

/** A server chooses these addresses, and pith sends codes to them or opens them. So plain HTTP stays on its own host. */
function safeAddress(value: unknown, server: string): string {
  const [address, own] = [String(value), new URL(server)];
  const url = URL.parse(address);
  const isOwnHost =
    url?.protocol === own.protocol && (url.hostname === own.hostname || (isLoopback(address) && isLoopback(server)));
  if (url?.protocol === "https:" || isOwnHost) return address;
  throw new Error(`The server names ${plainText(address)} for signing in, which is not an https address.`);
}

function wellKnown(address: string, name: string): string {
  const { origin, pathname } = new URL(address);
  return `${origin}/.well-known/${name}${withoutSlash(pathname)}`;
}

function withoutSlash(path: string): string {
  return path.replace(/\/$/, "");
}

function listOf(value: unknown): string[] {
  return Array.isArray(value) ? value.map(String) : [];
}
