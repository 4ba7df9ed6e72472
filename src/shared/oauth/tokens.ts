// OAuth's requests to a sign-in server (RFC 6749), and the tokens that they bring.

import type { JsonObject } from "../../core.ts";
import * as core from "../../core.ts";

const TIMEOUT_MS = 20_000;

export type Fields = Record<string, string | undefined>;

/** Who pith is to one sign-in server. */
export interface OAuthClient {
  tokenUrl: string;
  clientId?: string;
  clientSecret?: string;
  /** The secret goes in a Basic header, not in the body. */
  usesBasicAuth?: boolean;
  scope?: string;
  /** The API that the tokens are for (RFC 8707). */
  resource?: string;
  issuer?: string;
}

/** `expires` is in milliseconds since 1970. `client` holds what the sign-in settled and a renewal needs again. */
export type Tokens = {
  type: "oauth";
  access: string;
  refresh?: string;
  expires?: number;
  /** What the server granted, where it said so. */
  scope?: string;
  client?: Partial<OAuthClient>;
  /** Who signed in, by an ID token that was checked. */
  account?: { subject: string; email?: string; idToken: string };
};

/** Undefined when the server no longer takes the refresh token, or there is none. */
export async function renew(declared: OAuthClient | undefined, old: Tokens): Promise<Tokens | undefined> {
  const { tokenUrl, ...client } = { ...declared, ...old.client };
  if (!tokenUrl || !old.refresh) return undefined;
  const grant = { grant_type: "refresh_token", refresh_token: old.refresh };
  const answer = await postAsClient({ ...client, tokenUrl }, grant);
  if (!answer.access_token) return undefined;
  const tokens = tokensIn(answer);
  return { ...old, ...tokens, refresh: tokens.refresh ?? old.refresh, scope: tokens.scope ?? old.scope };
}

export function form(fields: Fields): URLSearchParams {
  return new URLSearchParams(Object.entries(fields).filter((pair): pair is [string, string] => Boolean(pair[1])));
}

export function postAsClient(client: OAuthClient, fields: Fields, url = client.tokenUrl): Promise<JsonObject> {
  const { clientId: client_id = "", clientSecret: client_secret = "", resource } = client;
  if (!client.usesBasicAuth) return post(url, form({ ...fields, resource, client_id, client_secret }));
  const authorization = `Basic ${btoa([client_id, client_secret].map(encodeURIComponent).join(":"))}`;
  return post(url, form({ ...fields, resource }), { authorization });
}

/** Sends a form, or an object as JSON. */
export function post(url: string, fields: URLSearchParams | JsonObject, headers = {}): Promise<JsonObject> {
  const isForm = fields instanceof URLSearchParams;
  const type = isForm ? "application/x-www-form-urlencoded" : "application/json";
  const body = isForm ? fields : JSON.stringify(fields);
  return fetchObject(url, { method: "POST", body }, { ...headers, "content-type": type });
}

/** Returns refusals too: OAuth sends them as JSON, and the caller knows which are fatal. */
export async function fetchObject(url: string, init: RequestInit = {}, own = {}): Promise<JsonObject> {
  const headers = { accept: "application/json", ...own };
  try {
    const response = await core.send(url, { ...init, headers, signal: AbortSignal.timeout(TIMEOUT_MS) });
    if (response.status >= 500 || response.status === 429) throw new Error(`status ${response.status}`);
    return core.parseObject(await response.text()) ?? (response.ok ? {} : { error: `status ${response.status}` });
  } catch (error) {
    if (error instanceof core.RedirectRefused) throw new core.RequestFailure("refused", error.message);
    const server = `The sign-in server at ${new URL(url).host}`;
    throw new core.RequestFailure("network", `${server} did not answer (${core.messageOf(error)}). Try again.`);
  }
}

export function tokensIn(answer: JsonObject): Tokens {
  const seconds = Number(answer.expires_in);
  return {
    type: "oauth",
    access: field(answer, "access_token"),
    refresh: typeof answer.refresh_token === "string" ? answer.refresh_token : undefined,
    expires: seconds > 0 ? Date.now() + seconds * 1000 : undefined,
    scope: typeof answer.scope === "string" ? answer.scope : undefined,
  };
}

/** A field that the answer must have. Without it, the answer is a refusal. */
export function field(answer: JsonObject, name: string): string {
  const { [name]: value, error, error_description } = answer;
  if (typeof value === "string" && value) return value;
  const reason = error_description ?? (core.isObject(error) ? error.message : error) ?? "no reason given";
  throw new Error(`The sign-in was refused (${core.plainText(String(reason)).slice(0, 200)}). Try again.`);
}
