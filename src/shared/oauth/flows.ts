// The two ways in which a user agrees to a sign-in: the code flow with PKCE (RFC 6749, 7636) in a browser, and the
// device flow (RFC 8628).

import { setTimeout as sleep } from "node:timers/promises";
import { type Env, type JsonObject, type MaybePromise, plainText, spawn, type Ui, within } from "../../core.ts";
import { type Fields, field, form, type OAuthClient, postAsClient, type Tokens, tokensIn } from "./tokens.ts";

const LAST_PAGE_MS = 200;

/** How the user is asked. A question that is cancelled, or whose signal fires, gives undefined. */
export type Asker = Pick<Ui, "select" | "input" | "notify">;

/** What the browser brought back. `answer` holds the callback's parameters, or only the `code` if that was pasted. */
export interface Consent {
  answer: Fields;
  redirect_uri: string;
  code_verifier: string;
}

interface BrowserSignIn {
  authorizationUrl?: string;
  /** On loopback. Port 0 stands for any free one. */
  redirectUri?: string;
  /** The parameters beside PKCE's own. The answer must repeat their `state`, if they have one. */
  query(redirectUri: string): MaybePromise<Fields>;
  /** Optional parameters that only the browser gets, since the address on the screen may end up in a log. */
  unshown?: Fields;
}

/** The code comes to a server on loopback, or the user pastes it. Undefined when the user gave up. */
export async function askInBrowser(signIn: BrowserSignIn, ask: Asker, env: Env): Promise<Consent | undefined> {
  const callback = new URL(signIn.redirectUri ?? "http://127.0.0.1:0/callback");
  const called = Promise.withResolvers<string>();
  let query: Fields | undefined;
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: Number(callback.port),
    fetch(request: Request): Response {
      const url = new URL(request.url);
      if (!query || url.pathname !== callback.pathname || !isAnswer(url, query.state))
        return new Response("Not found", { status: 404 });
      called.resolve(url.href);
      return new Response("You can close this tab and return to pith.", { headers: { connection: "close" } });
    },
  });
  callback.port = String(server.port);
  try {
    query = await signIn.query(callback.href);
    const code_verifier = randomToken();
    const code_challenge = Bun.CryptoHasher.hash("sha256", code_verifier, "base64url");
    const url = new URL(signIn.authorizationUrl ?? "");
    for (const pair of form({ ...query, code_challenge_method: "S256", code_challenge })) url.searchParams.set(...pair);
    ask.notify(`Open this address to sign in:\n${url}`);
    for (const pair of form(signIn.unshown ?? {})) url.searchParams.set(...pair);
    openBrowser(url.href, env);
    const title = "Waiting for the browser. If it is on another machine, paste the address that it ends at";
    const question = new AbortController();
    const text = (await Promise.race([called.promise, ask.input(title, undefined, question)]))?.trim();
    question.abort();
    return text ? { answer: answerIn(text, query.state), redirect_uri: callback.href, code_verifier } : undefined;
  } finally {
    // The browser gets its page before a refusal ends pith.
    await within(LAST_PAGE_MS, server.stop());
  }
}

export function codeQuery({ clientId, scope, resource }: OAuthClient, redirect_uri: string): Fields {
  return { response_type: "code", client_id: clientId, scope, resource, redirect_uri, state: randomToken() };
}

export function redeem(client: OAuthClient, { answer, ...proof }: Consent): Promise<JsonObject> {
  return postAsClient(client, { grant_type: "authorization_code", code: field(answer, "code"), ...proof });
}

export function randomToken(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
}

function isAnswer({ searchParams: query }: URL, state: string | undefined): boolean {
  return (query.has("code") || query.has("error")) && (!state || query.get("state") === state);
}

function answerIn(text: string, state: string | undefined): Fields {
  const url = text.startsWith("http") ? URL.parse(text) : null;
  if (!url) return { code: text };
  if (!isAnswer(url, state)) throw new Error("That address is not the answer to this sign-in. Sign in again.");
  return Object.fromEntries(url.searchParams);
}

/** Only a courtesy: the address has been shown. */
function openBrowser(url: string, env: Env): void {
  const desktop = process.platform === "darwin" ? "open" : (env.DISPLAY ?? env.WAYLAND_DISPLAY) && "xdg-open";
  const program = Bun.which(env.BROWSER || desktop || "", { PATH: env.PATH });
  if (program) spawn([program, url], { env, stdio: ["ignore", "ignore", "ignore"], kind: "free" }).unref();
}

/** The user enters a code on any device, while pith polls. Undefined when the user gave up. */
export async function signInWithDevice(client: OAuthClient & { deviceAuthorizationUrl?: string }, ask: Asker) {
  const device = await postAsClient(client, { scope: client.scope }, client.deviceAuthorizationUrl);
  const device_code = field(device, "device_code");
  const deadline = Date.now() + Number(device.expires_in ?? 900) * 1000;
  const waiting = new AbortController();

  async function poll(): Promise<Tokens> {
    const grant = { grant_type: "urn:ietf:params:oauth:grant-type:device_code", device_code };
    for (let seconds = Math.max(Number(device.interval ?? 5) || 0, 0.1); Date.now() < deadline; ) {
      await sleep(seconds * 1000, undefined, { signal: waiting.signal });
      const answer = await postAsClient(client, grant);
      if (answer.error === "slow_down") seconds += 5;
      else if (answer.error !== "authorization_pending") return tokensIn(answer);
    }
    throw new Error("The code expired before it was entered. Sign in again.");
  }

  const url = field(device, device.verification_uri_complete ? "verification_uri_complete" : "verification_uri");
  ask.notify(plainText(`Open ${url} and enter the code ${field(device, "user_code")}`));
  const cancelled = ask.select("Waiting for you to enter the code", ["Cancel"], waiting).then(() => undefined);
  return Promise.race([poll(), cancelled]).finally(() => waiting.abort());
}
