// OAuth's messages: the code flow with PKCE (RFC 6749, 7636), the device flow (RFC 8628) and renewal.

import { RedirectRefused, send } from "../../../core/io/fetch.ts";
import { plainText } from "../../../core/io/text.ts";
import { isObject, type JsonObject, messageOf, parseObject } from "../../../core/io/values.ts";
import { RequestFailure } from "../../../core/model/failures.ts";
import type { OAuthConfig } from "../vendors.ts";
import { type Credential, literal, type Tokens } from "./credential.ts";

const ANSWER_LIMIT_MS = 20_000;

/** One attempt to sign in with a browser. */
export interface CodeFlow {
  url: string;
  /** The callback must bring this back. OpenRouter sends none. */
  state?: string;
  redeem(code: string): Promise<Credential>;
}

export interface DeviceFlow {
  url: string;
  userCode: string;
  /** Polls until the user has agreed. */
  wait(signal: AbortSignal): Promise<Credential>;
}

export function randomToken(): string {
  return Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");
}

export function beginCodeFlow(oauth: OAuthConfig, redirect_uri: string): CodeFlow {
  const code_verifier = randomToken();
  const method = { code_challenge_method: "S256" };
  const challenge = { ...method, code_challenge: Bun.CryptoHasher.hash("sha256", code_verifier, "base64url") };
  const url = (query: Fields): string => {
    const address = new URL(oauth.authorizationUrl ?? "");
    for (const [name, value] of form({ ...query, ...challenge })) address.searchParams.set(name, value);
    return address.href;
  };
  if (oauth.style === "openrouter") {
    const redeem = async (code: string): Promise<Credential> => {
      const answer = await post(oauth.tokenUrl, JSON.stringify({ code, code_verifier, ...method }));
      return { type: "api_key", key: literal(field(answer, "key")) };
    };
    return { url: url({ callback_url: redirect_uri }), redeem };
  }
  const state = randomToken();
  const grant = { grant_type: "authorization_code", redirect_uri, code_verifier };
  return {
    url: url({ response_type: "code", client_id: oauth.clientId, scope: oauth.scope, redirect_uri, state }),
    state,
    redeem: async (code) => tokensIn(await askToken(oauth, { ...grant, code })),
  };
}

export async function beginDeviceFlow(oauth: OAuthConfig): Promise<DeviceFlow> {
  const device = await post(oauth.deviceAuthorizationUrl ?? "", form({ ...client(oauth), scope: oauth.scope }));
  const grant = {
    grant_type: "urn:ietf:params:oauth:grant-type:device_code",
    device_code: field(device, "device_code"),
  };
  const deadline = Date.now() + Number(device.expires_in ?? 900) * 1000;

  async function wait(signal: AbortSignal): Promise<Credential> {
    const { setTimeout: sleep } = await import("node:timers/promises");
    for (let seconds = Math.max(Number(device.interval ?? 5) || 0, 0.1); Date.now() < deadline; ) {
      await sleep(seconds * 1000, undefined, { signal });
      const answer = await askToken(oauth, grant);
      if (answer.error === "slow_down") seconds += 5;
      else if (answer.error !== "authorization_pending") return tokensIn(answer);
    }
    throw new Error("The code expired before it was entered. Sign in again.");
  }

  const url = field(device, device.verification_uri_complete ? "verification_uri_complete" : "verification_uri");
  return { url, userCode: field(device, "user_code"), wait };
}

export async function renew(name: string, oauth: OAuthConfig | undefined, old: Tokens | undefined): Promise<Tokens> {
  const grant = { grant_type: "refresh_token", refresh_token: old?.refresh };
  const answer = oauth && old?.refresh ? await askToken(oauth, grant) : {};
  if (!answer.access_token) {
    throw new RequestFailure("auth", `Your sign-in to ${name} has expired. Run \`pith login ${name}\`.`);
  }
  const tokens = tokensIn(answer);
  return { ...tokens, refresh: tokens.refresh ?? old?.refresh };
}

type Fields = Record<string, string | undefined>;

function form(fields: Fields): URLSearchParams {
  return new URLSearchParams(Object.entries(fields).filter((pair): pair is [string, string] => Boolean(pair[1])));
}

function client(oauth: OAuthConfig): Fields {
  return { client_id: oauth.clientId, client_secret: oauth.clientSecret };
}

function askToken(oauth: OAuthConfig, grant: Fields): Promise<JsonObject> {
  return post(oauth.tokenUrl, form({ ...grant, ...client(oauth) }));
}

/** Returns refusals too: OAuth sends them as JSON, and the caller knows which are fatal. */
async function post(url: string, body: URLSearchParams | string): Promise<JsonObject> {
  const type = typeof body === "string" ? "application/json" : "application/x-www-form-urlencoded";
  const headers = { accept: "application/json", "content-type": type };
  try {
    const response = await send(url, { method: "POST", headers, body, signal: AbortSignal.timeout(ANSWER_LIMIT_MS) });
    if (response.status >= 500 || response.status === 429) throw new Error(`status ${response.status}`);
    return parseObject(await response.text()) ?? { error: `status ${response.status}` };
  } catch (error) {
    if (error instanceof RedirectRefused) throw new RequestFailure("refused", error.message);
    const server = `The sign-in server at ${new URL(url).host}`;
    throw new RequestFailure("network", `${server} did not answer (${messageOf(error)}). Try again.`);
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

function field(answer: JsonObject, name: string): string {
  const value = answer[name];
  if (typeof value === "string" && value) return value;
  throw signInRefused(answer.error_description ?? (isObject(answer.error) ? answer.error.message : answer.error));
}

export function signInRefused(reason: unknown): Error {
  return new Error(
    `The sign-in was refused (${plainText(String(reason ?? "no reason given")).slice(0, 200)}). Try again.`,
  );
}
