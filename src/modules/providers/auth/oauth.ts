// OAuth: the code flow with PKCE (RFC 6749, 7636), the device flow (RFC 8628) and renewal.

import { setTimeout as sleep } from "node:timers/promises";
import type { Env, JsonObject, Ui } from "../../../core.ts";
import * as core from "../../../core.ts";
import type { OAuthConfig } from "../vendors.ts";
import { type Credential, literal, type Tokens } from "./credential.ts";

const TIMEOUT_MS = 20_000;

/** How the user is asked. A question that is cancelled, or whose signal fires, gives undefined. */
export type Asker = Pick<Ui, "select" | "input" | "notify">;

/** The code comes to a server on loopback, or the user pastes it. Undefined when the user gave up. */
export async function signInWithBrowser(oauth: OAuthConfig, ask: Asker, env: Env): Promise<Credential | undefined> {
  // OpenRouter returns no `state`, so there only a path that nobody can guess keeps other pages from answering.
  const state = oauth.style === "openrouter" ? undefined : randomToken();
  const callback = new URL(oauth.redirectUri ?? `http://127.0.0.1:0/callback${state ? "" : `/${randomToken()}`}`);
  const called = Promise.withResolvers<string>();
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: Number(callback.port),
    fetch(request: Request): Response {
      const url = new URL(request.url);
      if (url.pathname !== callback.pathname || !isAnswer(url, state))
        return new Response("Not found", { status: 404 });
      called.resolve(url.href);
      return new Response("You can close this tab and return to pith.", { headers: { connection: "close" } });
    },
  });
  callback.port = String(server.port);
  try {
    const { url, redeem } = codeFlow(oauth, callback.href, state);
    ask.notify(`Open this address to sign in:\n${url}`);
    openBrowser(url, env);
    const title = "Waiting for the browser. If it is on another machine, paste the code or the address it ends at";
    const question = new AbortController();
    const answer = (await Promise.race([called.promise, ask.input(title, undefined, question)]))?.trim();
    question.abort();
    return answer ? await redeem(codeIn(answer, state)) : undefined;
  } finally {
    void server.stop();
  }
}

/** The address at which the user agrees, and the function that trades the resulting code for a credential. */
function codeFlow(oauth: OAuthConfig, redirect_uri: string, state: string | undefined) {
  const isOpenRouter = oauth.style === "openrouter";
  const code_verifier = randomToken();
  const method = { code_challenge_method: "S256" };
  const code_challenge = Bun.CryptoHasher.hash("sha256", code_verifier, "base64url");
  const standard = { response_type: "code", client_id: oauth.clientId, scope: oauth.scope, redirect_uri, state };
  const query = isOpenRouter ? { callback_url: redirect_uri } : standard;
  const url = new URL(oauth.authorizationUrl ?? "");
  for (const [name, value] of form({ ...query, ...method, code_challenge })) url.searchParams.set(name, value);

  async function redeem(code: string): Promise<Credential> {
    const grant = { grant_type: "authorization_code", redirect_uri, code_verifier, code };
    if (!isOpenRouter) return tokensIn(await postAsClient(oauth, grant));
    const answer = await post(oauth.tokenUrl, JSON.stringify({ code, code_verifier, ...method }));
    return { type: "api_key", key: literal(field(answer, "key")) };
  }
  return { url: url.href, redeem };
}

function isAnswer({ searchParams: query }: URL, state: string | undefined): boolean {
  return (query.has("code") || query.has("error")) && (!state || query.get("state") === state);
}

function codeIn(answer: string, state: string | undefined): string {
  const url = answer.startsWith("http") ? URL.parse(answer) : null;
  if (!url) return answer;
  if (!isAnswer(url, state)) throw new Error("That address is not the answer to this sign-in. Sign in again.");
  return field(Object.fromEntries(url.searchParams), "code");
}

/** Only a courtesy: the address has been shown. */
function openBrowser(url: string, env: Env): void {
  const desktop = process.platform === "darwin" ? "open" : (env.DISPLAY ?? env.WAYLAND_DISPLAY) && "xdg-open";
  const program = Bun.which(env.BROWSER || desktop || "", { PATH: env.PATH });
  if (program) core.spawn([program, url], { env, stdio: ["ignore", "ignore", "ignore"], kind: "free" }).unref();
}

/** The user enters a code on any device, while pith polls. Undefined when the user gave up. */
export async function signInWithDevice(oauth: OAuthConfig, ask: Asker): Promise<Credential | undefined> {
  const device = await postAsClient(oauth, { scope: oauth.scope }, oauth.deviceAuthorizationUrl);
  const device_code = field(device, "device_code");
  const deadline = Date.now() + Number(device.expires_in ?? 900) * 1000;
  const waiting = new AbortController();

  async function poll(): Promise<Credential> {
    const grant = { grant_type: "urn:ietf:params:oauth:grant-type:device_code", device_code };
    for (let seconds = Math.max(Number(device.interval ?? 5) || 0, 0.1); Date.now() < deadline; ) {
      await sleep(seconds * 1000, undefined, { signal: waiting.signal });
      const answer = await postAsClient(oauth, grant);
      if (answer.error === "slow_down") seconds += 5;
      else if (answer.error !== "authorization_pending") return tokensIn(answer);
    }
    throw new Error("The code expired before it was entered. Sign in again.");
  }

  const url = field(device, device.verification_uri_complete ? "verification_uri_complete" : "verification_uri");
  ask.notify(core.plainText(`Open ${url} and enter the code ${field(device, "user_code")}`));
  const cancelled = ask.select("Waiting for you to enter the code", ["Cancel"], waiting).then(() => undefined);
  return Promise.race([poll(), cancelled]).finally(() => waiting.abort());
}

export async function renew(name: string, oauth: OAuthConfig | undefined, old: Tokens | undefined): Promise<Tokens> {
  const grant = { grant_type: "refresh_token", refresh_token: old?.refresh };
  const answer = oauth && old?.refresh ? await postAsClient(oauth, grant) : {};
  if (!answer.access_token) {
    throw new core.RequestFailure("auth", `Your sign-in to ${name} has expired. Run \`pith login ${name}\`.`);
  }
  const tokens = tokensIn(answer);
  return { ...tokens, refresh: tokens.refresh ?? old?.refresh };
}

type Fields = Record<string, string | undefined>;

function form(fields: Fields): URLSearchParams {
  return new URLSearchParams(Object.entries(fields).filter((pair): pair is [string, string] => Boolean(pair[1])));
}

function randomToken(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
}

function postAsClient(oauth: OAuthConfig, fields: Fields, url = oauth.tokenUrl): Promise<JsonObject> {
  return post(url, form({ ...fields, client_id: oauth.clientId, client_secret: oauth.clientSecret }));
}

/** Returns refusals too: OAuth sends them as JSON, and the caller knows which are fatal. */
async function post(url: string, body: URLSearchParams | string): Promise<JsonObject> {
  const type = typeof body === "string" ? "application/json" : "application/x-www-form-urlencoded";
  const headers = { accept: "application/json", "content-type": type };
  try {
    const response = await core.send(url, { method: "POST", headers, body, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.status >= 500 || response.status === 429) throw new Error(`status ${response.status}`);
    return core.parseObject(await response.text()) ?? { error: `status ${response.status}` };
  } catch (error) {
    if (error instanceof core.RedirectRefused) throw new core.RequestFailure("refused", error.message);
    const server = `The sign-in server at ${new URL(url).host}`;
    throw new core.RequestFailure("network", `${server} did not answer (${core.messageOf(error)}). Try again.`);
  }
}

function tokensIn(answer: JsonObject): Tokens {
  const seconds = Number(answer.expires_in);
  return {
    type: "oauth",
    access: field(answer, "access_token"),
    refresh: typeof answer.refresh_token === "string" ? answer.refresh_token : undefined,
    expires: seconds > 0 ? Date.now() + seconds * 1000 : undefined,
  };
}

/** A field that the answer must have. Without it, the answer is a refusal. */
function field(answer: JsonObject, name: string): string {
  const { [name]: value, error, error_description } = answer;
  if (typeof value === "string" && value) return value;
  const reason = error_description ?? (core.isObject(error) ? error.message : error) ?? "no reason given";
  throw new Error(`The sign-in was refused (${core.plainText(String(reason)).slice(0, 200)}). Try again.`);
}
