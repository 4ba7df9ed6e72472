// Sign in with ChatGPT. The first sign-in registers pith under its own name, and the callback brings the client id that
// OpenAI issued for this account. Renewals and later sign-ins use that id, and must be for the same account.

import { createPublicKey, type JsonWebKey, verify } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Env, type JsonObject, orUndefined, parseObject, readText } from "../../../core.ts";
import type { AuthFile } from "../../../shared/oauth/auth-file.ts";
import { type Asker, askInBrowser, codeQuery, randomToken, redeem } from "../../../shared/oauth/flows.ts";
import { fetchObject, field, postAsClient, type Tokens, tokensIn } from "../../../shared/oauth/tokens.ts";
import type { OAuthConfig } from "../vendors.ts";

const PLAN_SCOPE = "chatgpt.tokens.use.direct";
const CLOCK_SKEW_SECONDS = 60;

/** Undefined when the user gave up. */
export async function signInToChatGpt(name: string, oauth: OAuthConfig, file: AuthFile, ask: Asker, env: Env) {
  const known = file.tokens(name);
  const knownId = known?.client?.clientId;
  const client = knownId
    ? { client_id: knownId, login_hint: known.account?.email }
    : { client_id: "dynamic_agent_client", agent_name_hint: "pith" };
  const own = { ...client, ext_agent_host_id: hostId(dirname(file.path)), nonce: randomToken() };
  const query = (callback: string) => ({ ...codeQuery(oauth, callback), ...own });
  const unshown = { id_token_hint: known?.account?.idToken };
  const redirectUri = "http://127.0.0.1:0/auth/callback";
  const consent = await askInBrowser({ redirectUri, ...oauth, query, unshown }, ask, env);
  if (!consent) return undefined;

  const otherAccount = `That is another account than before. To change it, run \`pith logout ${name}\` first.`;
  const clientId = consent.answer.client_id ?? knownId;
  if (knownId && clientId !== knownId) throw new Error(otherAccount);
  if (!clientId && consent.answer.code)
    throw new Error("That lacks the client id. Sign in again, and paste the whole address.");
  const answer = await redeem({ ...oauth, clientId }, consent);
  const tokens = tokensIn(answer);
  const account = await accountIn(field(answer, "id_token"), oauth, clientId, own.nonce);
  if (known?.account && known.account.subject !== account.subject) throw new Error(otherAccount);
  if (!tokens.scope?.split(" ").includes(PLAN_SCOPE))
    throw new Error("ChatGPT did not let pith use your plan. Sign in again and allow that, or use an API key.");
  return { ...tokens, client: { clientId }, account };
}

/** Ends the sign-in at OpenAI too (RFC 7009). Tells whether OpenAI confirmed that. */
export async function revoke(oauth: OAuthConfig, { refresh, client }: Tokens): Promise<boolean> {
  try {
    const url = field(await metadataOf(oauth), "revocation_endpoint");
    const fields = { token: refresh, token_type_hint: "refresh_token" };
    return !(await postAsClient({ tokenUrl: oauth.tokenUrl, ...client }, fields, url)).error;
  } catch {
    return false;
  }
}

/** Checks an ID token as OpenID Connect asks: OpenAI signed it, for this client and this sign-in, and it is still good. */
async function accountIn(idToken: string, oauth: OAuthConfig, clientId: string | undefined, nonce: string) {
  const metadata = await metadataOf(oauth);
  const { keys } = await fetchObject(field(metadata, "jwks_uri"));
  const [header = "", payload = "", signature = ""] = idToken.split(".");
  const [signed, proof] = [Buffer.from(`${header}.${payload}`), Buffer.from(signature, "base64url")];
  // OpenAI signs with RS256. The token's own word on that is not read, so it cannot choose a weaker way.
  const isSignedBy = (key: JsonWebKey) =>
    orUndefined(() => verify("sha256", signed, createPublicKey({ key, format: "jwk" }), proof));
  const claims = parseObject(Buffer.from(payload, "base64url").toString()) ?? {};
  const checks = {
    signature: Array.isArray(keys) && keys.some(isSignedBy),
    issuer: claims.iss === field(metadata, "issuer"),
    audience: [claims.aud].flat().includes(clientId),
    nonce: claims.nonce === nonce,
    "expiry (is this machine's clock right?)": Number(claims.exp) + CLOCK_SKEW_SECONDS > Date.now() / 1000,
  };
  const [failed] = Object.entries(checks).find(([, holds]) => !holds) ?? [];
  if (failed) throw new Error(`ChatGPT's ID token failed the check of its ${failed}, so pith stored nothing.`);
  return { subject: field(claims, "sub"), email: typeof claims.email === "string" ? claims.email : undefined, idToken };
}

function metadataOf({ tokenUrl }: OAuthConfig): Promise<JsonObject> {
  return fetchObject(new URL("/.well-known/openid-configuration", tokenUrl).href);
}

/** OpenAI wants the same random id at every sign-in from one installation. It is no secret. */
function hostId(home: string): string {
  const path = join(home, "host-id");
  const id = readText(path)?.trim() || `urn:uuid:${crypto.randomUUID()}`;
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(path, `${id}\n`);
  return id;
}
