// Signing in and out as a dialogue with the user, the same for `pith login` and for /login.

import type { Env } from "../../../core.ts";
import type { Credential } from "../../../shared/oauth/auth-file.ts";
import {
  type Asker,
  askInBrowser,
  codeQuery,
  randomToken,
  redeem,
  signInWithDevice,
} from "../../../shared/oauth/flows.ts";
import { field, post, tokensIn } from "../../../shared/oauth/tokens.ts";
import type { AllModels } from "../models.ts";
import type { OAuthConfig } from "../vendors.ts";
import { revoke, signInToChatGpt } from "./chatgpt.ts";
import { literal } from "./credentials.ts";

export const METHODS = ["browser", "device", "key"] as const;
export type Method = (typeof METHODS)[number];
const LABELS = { browser: "Sign in with a browser", device: "Enter a code on any device", key: "Paste an API key" };

export function methodsOf(models: AllModels, name: string): Method[] {
  const { oauth } = models.requireConfig(name);
  const key = oauth?.style !== "chatgpt";
  const offered = { browser: oauth?.authorizationUrl, device: oauth?.deviceAuthorizationUrl, key };
  return METHODS.filter((method) => offered[method]);
}

/** Asks for whatever is left out. Returns the provider's name, or undefined when the user gave up. */
export async function signIn(models: AllModels, ask: Asker, env: Env, given?: string, how?: Method) {
  const name = given || (await ask.select("Sign in to which provider?", models.providerNames()));
  if (!name) return undefined;
  const methods = methodsOf(models, name);
  if (how && !methods.includes(how))
    throw new Error(`${name} has no ${how} sign-in. It offers: ${methods.join(", ")}.`);
  const method = how ?? (await chooseMethod(ask, methods));
  const credential = method && (await obtain(models, ask, env, name, method));
  if (!credential) return undefined;
  await models.keys.save(name, credential);
  const email = credential.type === "oauth" && credential.account?.email;
  ask.notify(`Signed in to ${name}${email ? ` as ${email}` : ""}. The credential is in ${models.keys.path}.`);
  return name;
}

export async function signOut(models: AllModels, ask: Asker, given?: string): Promise<boolean> {
  const stored = models.keys.storedNames();
  if (stored.length === 0) throw new Error(`Nothing is stored in ${models.keys.path}.`);
  const name = given || (await ask.select("Sign out of which provider?", stored));
  if (!name) return false;
  if (!stored.includes(name)) throw new Error(`Nothing is stored for ${name}. Signed in: ${stored.join(", ")}.`);
  const config = models.config(name) ?? {};
  const tokens = models.keys.file.tokens(name);
  await models.keys.save(name, undefined);
  if (tokens && config.oauth?.style === "chatgpt" && !(await revoke(config.oauth, tokens)))
    ask.notify("OpenAI did not confirm that the sign-in has ended. To be sure, disconnect pith in ChatGPT's settings.");
  const fallback = models.keys.source(name, config);
  ask.notify(`Signed out of ${name}.${fallback ? ` pith will now use the key from ${fallback.from}.` : ""}`);
  return true;
}

async function chooseMethod(ask: Asker, methods: Method[]): Promise<Method | undefined> {
  if (methods.length === 1) return methods[0];
  const labels = methods.map((method) => LABELS[method]);
  return methods[labels.indexOf((await ask.select("How?", labels)) ?? "")];
}

async function obtain(
  models: AllModels,
  ask: Asker,
  env: Env,
  name: string,
  method: Method,
): Promise<Credential | undefined> {
  const declared = models.requireConfig(name).oauth;
  if (method === "key" || !declared) return askForKey(ask, name);
  const oauth = await models.keys.oauthClient(name, declared);
  if (method === "device") return signInWithDevice(oauth, ask);
  if (oauth.style === "chatgpt") return signInToChatGpt(name, oauth, models.keys.file, ask, env);
  if (oauth.style === "openrouter") return signInToOpenRouter(oauth, ask, env);
  const consent = await askInBrowser({ ...oauth, query: (callback) => codeQuery(oauth, callback) }, ask, env);
  return consent && tokensIn(await redeem(oauth, consent));
}

async function signInToOpenRouter(oauth: OAuthConfig, ask: Asker, env: Env): Promise<Credential | undefined> {
  // OpenRouter returns no `state`, so only a path that nobody can guess keeps other pages from answering.
  const redirectUri = `http://127.0.0.1:0/callback/${randomToken()}`;
  const consent = await askInBrowser({ redirectUri, ...oauth, query: (callback_url) => ({ callback_url }) }, ask, env);
  if (!consent) return undefined;
  const proof = { code_verifier: consent.code_verifier, code_challenge_method: "S256" };
  const answer = await post(oauth.tokenUrl, { code: field(consent.answer, "code"), ...proof });
  return { type: "api_key", key: literal(field(answer, "key")) };
}

async function askForKey(ask: Asker, name: string): Promise<Credential | undefined> {
  const key = (await ask.input(`API key for ${name}`, "or $VARIABLE, or !command", { secret: true }))?.trim();
  if (!key) return undefined;
  if (/^[$!]/.test(key)) return { type: "api_key", key };
  if (/[^!-~]|["']|^\w+_KEY=/.test(key)) {
    throw new Error("That is no API key: it holds a space, a quote, a name or an odd character. Copy only the key.");
  }
  return { type: "api_key", key: literal(key) };
}
