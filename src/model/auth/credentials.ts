// Finds a provider's key: in auth.json, else in its `apiKey`, else in its usual variable. Keeps auth.json.

import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { readConfig, updateConfig } from "../../io/config-file.ts";
import { isObject, type JsonObject } from "../../io/json.ts";
import { within } from "../../io/within.ts";
import { RequestFailure } from "../failures.ts";
import type { Vendor } from "../vendors.ts";
import { type Env, expandVariables, isCommand, runCommand, variablesIn } from "./secret-value.ts";

/** `expires` is in milliseconds since 1970. */
export type Tokens = { type: "oauth"; access: string; refresh?: string; expires?: number };
export type Credential = { type: "api_key"; key: string } | Tokens;

export interface KeySource {
  /** For people: a file's or a variable's name. */
  from: string;
  credential: Credential;
}

const REFRESH_AHEAD_MS = 60_000;
const JUST_RENEWED_MS = 60_000;
const SECRET_HEADER = /auth|key|token|secret|cookie/i;
/** Shorter keys are placeholders such as `ollama`, and masking those would garble ordinary text. */
const SHORTEST_SECRET = 8;

export class Credentials {
  readonly path: string;
  readonly #env: Env;
  #stored: JsonObject | undefined;
  #outputs = new Map<string, string>();
  #rejected = new Set<string>();
  /** When each provider's token was last renewed, or its command last run. */
  #renewedAt = new Map<string, number>();
  /** Every secret that has been in use, also those that were since replaced. */
  #used = new Set<string>();
  /** Where the key that each provider was last sent came from. */
  readonly sentFrom = new Map<string, string>();

  constructor(home: string, env: Env) {
    this.path = join(home, "auth.json");
    this.#env = env;
  }

  source(name: string, vendor: Vendor): KeySource | undefined {
    const stored = credentialIn(this.#file(), name);
    if (stored) return { from: "auth.json", credential: stored };
    if (vendor.apiKey) return { from: "models.json", credential: { type: "api_key", key: vendor.apiKey } };
    const variable = vendor.keyVariables?.find((one) => this.#env[one]?.trim());
    return variable ? { from: variable, credential: { type: "api_key", key: `$${variable}` } } : undefined;
  }

  /** Why a request would have no key, as far as can be told without running anything. */
  problem(name: string, vendor: Vendor): string | undefined {
    const credential = this.source(name, vendor)?.credential;
    if (credential) return credential.type === "api_key" ? this.#unsetVariable(credential.key, name) : undefined;
    const [variable] = vendor.keyVariables ?? [];
    const hasOwnHeader = Object.keys(vendor.headers ?? {}).some((header) => SECRET_HEADER.test(header));
    if (hasOwnHeader || (!variable && !vendor.oauth)) return undefined;
    return `There is no key for ${name}. Run \`pith login ${name}\`${variable ? `, or set ${variable}` : ""}.`;
  }

  /** Undefined for a provider that needs none. */
  async key(name: string, vendor: Vendor, signal?: AbortSignal): Promise<{ key: string; bearer: boolean } | undefined> {
    const problem = this.problem(name, vendor);
    if (problem) throw new RequestFailure("auth", problem);
    const source = this.source(name, vendor);
    if (!source) return undefined;
    const { credential, from } = source;
    const isToken = credential.type === "oauth";
    const finding = isToken ? this.#token(name, vendor, credential) : this.#resolve(credential.key, name, signal);
    // An abort ends only the wait: a renewal that was cut short could lose the new refresh token.
    const key = await within(Infinity, finding, signal);
    if (key === undefined) throw signal?.reason;
    this.#used.add(key);
    this.sentFrom.set(name, from);
    return { key, bearer: isToken || vendor.authHeader === true };
  }

  /** The user's own headers, with their values filled in. */
  async headers(written: Record<string, string>, owner: string, signal?: AbortSignal): Promise<Record<string, string>> {
    const headers: Record<string, string> = {};
    for (const [name, value] of Object.entries(written)) {
      const filled = await this.#resolve(value, owner, signal);
      if (SECRET_HEADER.test(name)) this.#used.add(withoutScheme(filled));
      headers[name.toLowerCase()] = filled;
    }
    return headers;
  }

  /** A command runs once, and again after `distrust`. */
  async #resolve(value: string, owner: string, signal?: AbortSignal): Promise<string> {
    const problem = this.#unsetVariable(value, owner);
    if (problem) throw new RequestFailure("auth", problem);
    if (!isCommand(value)) return expandVariables(value, this.#env);
    const known = this.#outputs.get(value);
    if (known) return known;
    const output = await runCommand(value, owner, this.#env, signal);
    this.#renewedAt.set(owner, Date.now());
    this.#outputs.set(value, output);
    this.#used.add(output);
    return output;
  }

  /**
   * After a provider rejected its key: the next request reads the file, runs the command or renews the token anew.
   * True when that is worth doing at once, which it is for a token or a command's key that is not itself new.
   */
  distrust(name: string): boolean {
    const stored = credentialIn(this.#stored ?? {}, name);
    this.reload();
    const renewedAt = this.#renewedAt.get(name);
    this.#renewedAt.delete(name);
    const isOld = Date.now() > (renewedAt ?? 0) + JUST_RENEWED_MS;
    if (stored?.type !== "oauth") return renewedAt !== undefined && isOld;
    if (!stored.refresh || this.#rejected.has(stored.access)) return false;
    this.#rejected.add(stored.access);
    return isOld;
  }

  reload(): void {
    this.#stored = undefined;
    this.#outputs.clear();
  }

  storedNames(): string[] {
    return Object.keys(this.#file());
  }

  /** Undefined removes the provider's credential. */
  async save(name: string, credential: Credential | undefined): Promise<void> {
    await this.#update((file) => Object.assign(file, { [name]: credential }));
    this.#outputs.clear();
  }

  variables(vendors: Vendor[]): string[] {
    const usual = vendors.flatMap((vendor) => vendor.keyVariables ?? []);
    return [...new Set([...usual, ...this.#writtenValues(vendors).flatMap(variablesIn)])];
  }

  secrets(vendors: Vendor[]): string[] {
    const written = this.#writtenValues(vendors).filter((value) => !isCommand(value));
    const secrets = [
      ...this.#used,
      ...this.variables(vendors).map((variable) => this.#env[variable]?.trim()),
      ...written.map((value) => withoutScheme(expandVariables(value, this.#env))),
      ...this.#credentials().flatMap((one) => (one.type === "oauth" ? [one.access, one.refresh] : [])),
    ];
    return [...new Set(secrets)]
      .filter((secret) => secret !== undefined)
      .filter((one) => one.length >= SHORTEST_SECRET);
  }

  /** Hides each key that has been sent. */
  mask(text: string): string {
    const sent = [...this.#used].filter((secret) => secret.length >= SHORTEST_SECRET);
    return sent.reduce((masked, secret) => masked.replaceAll(secret, "[key]"), text);
  }

  #file(): JsonObject {
    this.#stored ??= readConfig(this.path);
    return this.#stored;
  }

  async #update(change: (file: JsonObject) => unknown): Promise<void> {
    // A file that was made by hand may be readable by others, and a rewrite keeps its mode.
    if (existsSync(this.path)) chmodSync(this.path, 0o600);
    await updateConfig(this.path, change);
    this.#stored = undefined;
  }

  #credentials(): Credential[] {
    return this.storedNames().flatMap((name) => credentialIn(this.#file(), name) ?? []);
  }

  /** Each place in a file that holds a secret, or names one. */
  #writtenValues(vendors: Vendor[]): string[] {
    const owners = vendors.flatMap((one) => [one, ...(one.models ?? []), ...Object.values(one.modelOverrides ?? {})]);
    const headers = owners.flatMap((owner) => Object.entries(owner.headers ?? {}));
    return [
      ...this.#credentials().flatMap((credential) => (credential.type === "api_key" ? credential.key : [])),
      ...vendors.flatMap((vendor) => [vendor.apiKey ?? [], vendor.oauth?.clientSecret ?? []].flat()),
      ...headers.flatMap(([header, value]) => (SECRET_HEADER.test(header) ? value : [])),
    ];
  }

  #unsetVariable(value: string, owner: string): string | undefined {
    const unset = variablesIn(value).find((variable) => !this.#env[variable]);
    return unset && `${owner} needs the variable ${unset}, which is not set. Set it, or run \`pith login ${owner}\`.`;
  }

  #isFresh({ access, expires = Infinity }: Tokens): boolean {
    return expires > Date.now() + REFRESH_AHEAD_MS && !this.#rejected.has(access);
  }

  /** A refresh token may work only once, so renewal happens under the file's lock, unless another pith was first. */
  async #token(name: string, vendor: Vendor, known: Tokens): Promise<string> {
    if (this.#isFresh(known)) return known.access;
    const { renew } = await import("./oauth.ts");
    this.#renewedAt.set(name, Date.now());
    let access = "";
    await this.#update(async (file) => {
      const stored = credentialIn(file, name);
      const tokens = stored?.type === "oauth" ? stored : undefined;
      const oauth = vendor.oauth && (await this.oauthClient(name, vendor.oauth));
      const fresh = tokens && this.#isFresh(tokens) ? tokens : await renew(name, oauth, tokens);
      file[name] = fresh;
      access = fresh.access;
    });
    return access;
  }

  async oauthClient<Client extends { clientSecret?: string }>(name: string, oauth: Client): Promise<Client> {
    return { ...oauth, clientSecret: oauth.clientSecret && (await this.#resolve(oauth.clientSecret, name)) };
  }
}

function withoutScheme(header: string): string {
  return header.replace(/^(Bearer|Basic) /, "");
}

function credentialIn(file: JsonObject, name: string): Credential | undefined {
  const entry = Object.hasOwn(file, name) ? file[name] : undefined;
  if (entry === undefined) return undefined;
  const key = isObject(entry) ? entry.key : entry;
  if (typeof key === "string") return { type: "api_key", key };
  if (isObject(entry) && typeof entry.access === "string") return { ...entry, type: "oauth" } as Tokens;
  return undefined;
}
