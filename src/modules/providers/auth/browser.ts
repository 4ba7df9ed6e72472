// Signing in to a provider in a browser: by plain OAuth, or in the manner of OpenRouter or of ChatGPT.

import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { type Env, readText } from "../../../core.ts";
import type { AuthFile, Credential } from "../../../shared/oauth/auth-file.ts";
import { type Asker, askInBrowser, codeQuery, randomToken, redeem } from "../../../shared/oauth/flows.ts";
import { field, post } from "../../../shared/oauth/tokens.ts";
import type { OAuthConfig } from "../vendors.ts";
import { literal } from "./credentials.ts";

const PLAN_SCOPE = "chatgpt.tokens.use.direct";

interface SignIn {
  name: string;
  oauth: OAuthConfig & { authorizationUrl: string };
  file: AuthFile;
  ask: Asker;
  env: Env;
}

/** Undefined when the user gave up. */
export async function signInWithBrowser(signIn: SignIn): Promise<Credential | undefined> {
  const { oauth, ask, env } = signIn;
  if (oauth.style === "openrouter") return signInToOpenRouter(signIn);
  if (oauth.style === "chatgpt") return signInToChatGpt(signIn);
  const consent = await askInBrowser({ ...oauth, query: (callback) => codeQuery(oauth, callback) }, ask, env);
  return consent && redeem(oauth, consent);
}

async function signInToOpenRouter({ oauth, ask, env }: SignIn): Promise<Credential | undefined> {
  // OpenRouter returns no `state`, so only a path that nobody can guess keeps other pages from answering.
  const redirectUri = `http://127.0.0.1:0/callback/${randomToken()}`;
  const consent = await askInBrowser({ redirectUri, ...oauth, query: (callback_url) => ({ callback_url }) }, ask, env);
  if (!consent) return undefined;
  const proof = { code_verifier: consent.code_verifier, code_challenge_method: "S256" };
  const answer = await post(oauth.tokenUrl, { code: field(consent.answer, "code"), ...proof });
  return { type: "api_key", key: literal(field(answer, "key")) };
}

/**
 * The first sign-in registers pith under its own name, and the callback brings the client id that OpenAI issued for
 * this account. Renewals and later sign-ins use that id. pith needs no identity, so it neither reads nor keeps the ID token.
 */
async function signInToChatGpt({ name, oauth, file, ask, env }: SignIn): Promise<Credential | undefined> {
  const stored = file.get(name);
  const knownId = stored?.type === "oauth" ? stored.client?.clientId : undefined;
  const client = knownId ? { client_id: knownId } : { client_id: "dynamic_agent_client", agent_name_hint: "pith" };
  const own = { ...client, ext_agent_host_id: hostId(dirname(file.path)), nonce: randomToken() };
  const query = (callback: string) => ({ ...codeQuery(oauth, callback), ...own });
  const consent = await askInBrowser({ redirectUri: "http://127.0.0.1:0/auth/callback", ...oauth, query }, ask, env);
  if (!consent) return undefined;
  const clientId = knownId ?? consent.answer.client_id;
  if (!clientId && consent.answer.code)
    throw new Error("That lacks the client id. Sign in again, and paste the whole address.");
  const tokens = await redeem({ ...oauth, clientId }, consent);
  if (!tokens.scope?.split(" ").includes(PLAN_SCOPE))
    throw new Error("ChatGPT did not let pith use your plan. Sign in again and allow that, or use an API key.");
  return { ...tokens, client: { clientId } };
}

/** OpenAI wants the same random id at every sign-in from one installation. It is no secret. */
function hostId(home: string): string {
  const path = join(home, "host-id");
  const id = readText(path)?.trim() || `urn:uuid:${crypto.randomUUID()}`;
  mkdirSync(home, { recursive: true, mode: 0o700 });
  writeFileSync(path, `${id}\n`);
  return id;
}
