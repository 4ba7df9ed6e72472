// A provider's key and headers, as models.json writes them: a literal, with `$VARIABLE` anywhere in it.
// The providers module builds on this class for `!command`, the vendors' usual variables, auth.json and OAuth.

import type { Env } from "../io/values.ts";
import type { ProviderConfig } from "./config.ts";
import { RequestFailure } from "./failures.ts";
import { bearer } from "./protocol.ts";
import type { Authorization } from "./request.ts";

export const SECRET_HEADER = /auth|key|token|secret|cookie/i;
/** `$$` and `$!` stand for the character itself. */
const REFERENCE = /\$(?:([$!])|\{(\w+)\}|([A-Za-z_]\w*))/g;
/** Shorter keys are placeholders such as `ollama`, and masking those would garble ordinary text. */
const MIN_SECRET_LENGTH = 8;

export class Keys {
  /** Every secret that has been in use, also those that were since replaced. */
  protected readonly used = new Set<string>();

  constructor(protected readonly env: Env) {}

  get sent(): string[] {
    return [...this.used].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  }

  /** Why a request would have no key, as far as can be told without running anything. */
  problem(name: string, { apiKey = "" }: ProviderConfig): string | undefined {
    return this.#unsetVariable(apiKey, name);
  }

  async authorize(name: string, config: ProviderConfig, signal?: AbortSignal): Promise<Authorization> {
    const key = config.apiKey && (await this.resolve(config.apiKey, name, signal));
    const headers = config.authHeader && key ? bearer(key) : {};
    if (key) this.used.add(key);
    for (const [header, written] of Object.entries(config.headers ?? {})) {
      const value = await this.resolve(written, name, signal);
      if (SECRET_HEADER.test(header)) this.used.add(withoutScheme(value));
      headers[header.toLowerCase()] = value;
    }
    return { key: config.authHeader ? undefined : key, headers };
  }

  /** The names of the variables that hold these providers' keys. */
  variables(configs: ProviderConfig[]): string[] {
    return [...new Set(this.written(configs).flatMap(variablesIn))];
  }

  /** The keys that have been sent, and those that these providers would send. */
  secrets(configs: ProviderConfig[]): string[] {
    const written = this.written(configs).filter((value) => !value.startsWith("!"));
    const inVariables = this.variables(configs).map((variable) => this.env[variable]?.trim() ?? "");
    const all = [...this.used, ...inVariables, ...written.map((value) => withoutScheme(this.#expand(value)))];
    return [...new Set(all)].filter((secret) => secret.length >= MIN_SECRET_LENGTH);
  }

  protected async resolve(value: string, owner: string, _signal?: AbortSignal): Promise<string> {
    const isCommand = value.startsWith("!") && `This build cannot run the !command for the key of ${owner}.`;
    const problem = isCommand || this.#unsetVariable(value, owner);
    if (problem) throw new RequestFailure("auth", problem);
    return this.#expand(value);
  }

  /** Each value in a file that holds a secret, or names one. */
  protected written(configs: ProviderConfig[]): string[] {
    const owners = configs.flatMap((one) => [one, ...(one.models ?? []), ...Object.values(one.modelOverrides ?? {})]);
    const headers = owners.flatMap((owner) => Object.entries(owner.headers ?? {}));
    const inHeaders = headers.flatMap(([header, value]) => (SECRET_HEADER.test(header) ? value : []));
    return [...configs.flatMap((config) => config.apiKey ?? []), ...inHeaders];
  }

  #unsetVariable(value: string, owner: string): string | undefined {
    const unset = variablesIn(value).find((variable) => !this.env[variable]);
    return unset && `${owner} needs the variable ${unset}, which is not set. Set it, or run \`pith login ${owner}\`.`;
  }

  #expand(value: string): string {
    return value.replace(REFERENCE, (_, escaped, braced, bare) => escaped ?? this.env[braced ?? bare] ?? "").trim();
  }
}

function variablesIn(value: string): string[] {
  return value.startsWith("!") ? [] : [...value.matchAll(REFERENCE)].flatMap((match) => match[2] ?? match[3] ?? []);
}

function withoutScheme(header: string): string {
  return header.replace(/^(Bearer|Basic) /, "");
}
