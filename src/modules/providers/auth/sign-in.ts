// Signing in and out as a dialogue with the user, the same for `pith login` and for /login.

import { spawn } from "../../../core/io/spawn.ts";
import { plainText } from "../../../core/io/text.ts";
import type { Env } from "../../../core/io/values.ts";
import type { AllModels } from "../models.ts";
import type { OAuthConfig } from "../vendors.ts";
import { type Credential, literal } from "./credential.ts";
import { beginCodeFlow, beginDeviceFlow, type CodeFlow, randomToken, signInRefused } from "./oauth.ts";

/** A question that is cancelled, or whose signal fires, gives undefined. */
export interface Asker {
  select(title: string, options: string[], more?: { signal?: AbortSignal }): Promise<string | undefined>;
  input(title: string, hint?: string, more?: { secret?: boolean; signal?: AbortSignal }): Promise<string | undefined>;
  notify(message: string): void;
}

export const METHODS = {
  browser: "Sign in with a browser",
  device: "Enter a code on any device",
  key: "Paste an API key",
};
export type Method = keyof typeof METHODS;

export function methodsOf(models: AllModels, name: string): Method[] {
  const { oauth } = models.requireConfig(name);
  const offered = { browser: oauth?.authorizationUrl, device: oauth?.deviceAuthorizationUrl, key: true };
  return (Object.keys(METHODS) as Method[]).filter((method) => offered[method]);
}

/** Asks for whatever is left out. Returns the provider's name, or undefined when the user gave up. */
export async function signIn(models: AllModels, ask: Asker, given?: string, how?: Method): Promise<string | undefined> {
  const name = given || (await ask.select("Sign in to which provider?", models.providerNames()));
  if (!name) return undefined;
  const methods = methodsOf(models, name);
  if (how && !methods.includes(how)) {
    throw new Error(`${name} has no ${how} sign-in. It offers: ${methods.join(", ")}.`);
  }
  const method = how ?? (await chooseMethod(ask, methods));
  const credential = method && (await obtain(models, ask, name, method));
  if (!credential) return undefined;
  await models.keys.save(name, credential);
  ask.notify(`Signed in to ${name}. The credential is in ${models.keys.path}.`);
  return name;
}

export async function signOut(models: AllModels, ask: Asker, given?: string): Promise<boolean> {
  const credentials = models.keys;
  const stored = credentials.storedNames();
  if (stored.length === 0) throw new Error(`Nothing is stored in ${credentials.path}.`);
  const name = given || (await ask.select("Sign out of which provider?", stored));
  if (!name) return false;
  if (!stored.includes(name)) throw new Error(`Nothing is stored for ${name}. Signed in: ${stored.join(", ")}.`);
  await credentials.save(name, undefined);
  const left = credentials.source(name, models.config(name) ?? {});
  ask.notify(`Signed out of ${name}.${left ? ` pith will now use the key from ${left.from}.` : ""}`);
  return true;
}

async function chooseMethod(ask: Asker, methods: Method[]): Promise<Method | undefined> {
  if (methods.length === 1) return methods[0];
  const labels = methods.map((method) => METHODS[method]);
  const label = await ask.select("How?", labels);
  return methods.find((method) => METHODS[method] === label);
}

async function obtain(models: AllModels, ask: Asker, name: string, method: Method): Promise<Credential | undefined> {
  const declared = models.requireConfig(name).oauth;
  if (method === "key" || !declared) return askForKey(ask, name);
  const oauth = await models.keys.oauthClient(name, declared);
  return method === "browser" ? withBrowser(oauth, ask, models.env) : withDevice(oauth, ask);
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

async function withBrowser(oauth: OAuthConfig, ask: Asker, env: Env): Promise<Credential | undefined> {
  // Without `state`, only a path that nobody can guess keeps other pages from answering.
  const path = oauth.style === "openrouter" ? `/callback/${randomToken()}` : "/callback";
  const address = new URL(oauth.redirectUri ?? `http://127.0.0.1:0${path}`);
  const called = Promise.withResolvers<string>();
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: Number(address.port),
    fetch(request: Request): Response {
      const url = new URL(request.url);
      const isCallback = url.pathname === address.pathname && isAnswerTo(flow, url);
      if (!isCallback) return new Response("Not found", { status: 404 });
      called.resolve(url.href);
      return new Response("You can close this tab and return to pith.", { headers: { connection: "close" } });
    },
  });
  address.port = String(server.port);
  const flow = beginCodeFlow(oauth, address.href);
  const over = new AbortController();
  try {
    ask.notify(`Open this address to sign in:\n${flow.url}`);
    openBrowser(flow.url, env);
    const title = "Waiting for the browser. If it is on another machine, paste the code or the address it ends at";
    const answer = await Promise.race([called.promise, ask.input(title, undefined, { signal: over.signal })]);
    over.abort();
    return answer?.trim() ? await flow.redeem(codeIn(answer.trim(), flow)) : undefined;
  } finally {
    void server.stop();
  }
}

function isAnswerTo(flow: CodeFlow, { searchParams: query }: URL): boolean {
  return (query.has("code") || query.has("error")) && (!flow.state || query.get("state") === flow.state);
}

function codeIn(answer: string, flow: CodeFlow): string {
  const url = answer.startsWith("http") ? URL.parse(answer) : null;
  if (!url) return answer;
  if (!isAnswerTo(flow, url)) throw new Error("That address is not the answer to this sign-in. Sign in again.");
  const code = url.searchParams.get("code");
  if (!code) throw signInRefused(url.searchParams.get("error_description") ?? url.searchParams.get("error"));
  return code;
}

async function withDevice(oauth: OAuthConfig, ask: Asker): Promise<Credential | undefined> {
  const flow = await beginDeviceFlow(oauth);
  const over = new AbortController();
  ask.notify(plainText(`Open ${flow.url} and enter the code ${flow.userCode}`));
  const cancelled = ask.select("Waiting for you to enter the code", ["Cancel"], over).then(() => undefined);
  try {
    return await Promise.race([flow.wait(over.signal), cancelled]);
  } finally {
    over.abort();
  }
}

/** Only a courtesy: the address has been shown. */
function openBrowser(url: string, env: Env): void {
  const desktop = process.platform === "darwin" ? "open" : (env.DISPLAY ?? env.WAYLAND_DISPLAY) && "xdg-open";
  const program = Bun.which(env.BROWSER || desktop || "", { PATH: env.PATH });
  if (program) spawn([program, url], { env, stdio: ["ignore", "ignore", "ignore"], kind: "free" }).unref();
}
