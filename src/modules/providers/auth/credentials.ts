// Finds a provider's key: in auth.json, else in its `apiKey`, else in its usual variable.

import type { Authorization, Env, ProviderConfig } from "../../../core.ts";
import { Keys, RequestFailure, SECRET_HEADER, within } from "../../../core.ts";
import { AuthFile, type Credential, MCP_PREFIX } from "../../../shared/oauth/auth-file.ts";
import type { Tokens } from "../../../shared/oauth/tokens.ts";
import { runProgram } from "../../../shared/run-program.ts";
import type { OAuthConfig } from "../vendors.ts";

const JUST_RENEWED_MS = 60_000;
const COMMAND_TIMEOUT_MS = 60_000;

export class Credentials extends Keys {
  readonly file: AuthFile;
  readonly #commandOutputs = new Map<string, string>();
  /** When each provider's token was last renewed, or its command last run. */
  readonly #renewedAt = new Map<string, number>();
  readonly #sentFrom = new Map<string, string>();

  constructor(home: string, env: Env) {
    super(env);
    this.file = new AuthFile(home);
  }

  get path(): string {
    return this.file.path;
  }

  /** The provider's credential, and the name of the file or variable that holds it. */
  source(name: string, config: ProviderConfig): { from: string; credential: Credential } | undefined {
    const stored = this.file.get(name);
    if (stored) return { from: "auth.json", credential: stored };
    if (config.apiKey) return { from: "models.json", credential: { type: "api_key", key: config.apiKey } };
    const variable = config.keyVariables?.find((one) => this.env[one]?.trim());
    return variable ? { from: variable, credential: { type: "api_key", key: `$${variable}` } } : undefined;
  }

  override problem(name: string, config: ProviderConfig): string | undefined {
    const credential = this.source(name, config)?.credential;
    if (credential) return credential.type === "api_key" ? super.problem(name, { apiKey: credential.key }) : undefined;
    const [variable] = config.keyVariables ?? [];
    const hasOwnHeader = Object.keys(config.headers ?? {}).some((header) => SECRET_HEADER.test(header));
    if (hasOwnHeader || (!variable && !config.oauth)) return undefined;
    return `There is no key for ${name}. Run \`pith login ${name}\`${variable ? `, or set ${variable}` : ""}.`;
  }

  override async authorize(name: string, config: ProviderConfig, signal?: AbortSignal): Promise<Authorization> {
    const problem = this.problem(name, config);
    if (problem) throw new RequestFailure("auth", problem);
    const { credential, from } = this.source(name, config) ?? {};
    if (from) this.#sentFrom.set(name, from);
    if (credential?.type !== "oauth") return super.authorize(name, { ...config, apiKey: credential?.key }, signal);
    // An abort ends only the wait: a renewal that was cut short could lose the new refresh token.
    const token = await within(Infinity, this.#token(name, config, credential), signal);
    if (token === undefined) throw signal?.reason;
    return super.authorize(name, { ...config, apiKey: literal(token), authHeader: true }, signal);
  }

  /** For people: the file or variable that held the key which the provider was last sent. */
  sentFrom(name: string): string | undefined {
    return this.#sentFrom.get(name);
  }

  /** Makes the next request read the file, run the command or renew the token. A key just renewed gets no retry. */
  distrust(name: string): boolean {
    const stored = this.file.get(name);
    this.reload();
    const renewedAt = this.#renewedAt.get(name);
    this.#renewedAt.delete(name);
    const isOld = Date.now() > (renewedAt ?? 0) + JUST_RENEWED_MS;
    if (stored?.type !== "oauth") return renewedAt !== undefined && isOld;
    if (!stored.refresh || this.file.rejected.has(stored.access)) return false;
    this.file.rejected.add(stored.access);
    return isOld;
  }

  override variables(configs: ProviderConfig[]): string[] {
    return [...new Set([...configs.flatMap((config) => config.keyVariables ?? []), ...super.variables(configs)])];
  }

  reload(): void {
    this.file.reload();
    this.#commandOutputs.clear();
  }

  storedNames(): string[] {
    return this.file.names().filter((name) => !name.startsWith(MCP_PREFIX));
  }

  /** Undefined removes the provider's credential. */
  async save(name: string, credential: Credential | undefined): Promise<void> {
    await this.file.save(name, credential);
    this.#commandOutputs.clear();
  }

  async oauthClient(name: string, oauth: OAuthConfig): Promise<OAuthConfig> {
    return { ...oauth, clientSecret: oauth.clientSecret && (await this.resolve(oauth.clientSecret, name)) };
  }

  /** A `!command` gives the first line that it prints. It runs once, and again after `distrust`. */
  protected override async resolve(value: string, owner: string, signal?: AbortSignal): Promise<string> {
    if (!value.startsWith("!")) return super.resolve(value, owner);
    const known = this.#commandOutputs.get(value);
    if (known) return known;
    // Never in the project folder: a cloned repository must not decide what a relative name runs.
    const options = { cwd: this.env.HOME ?? "/", env: this.env, timeout: COMMAND_TIMEOUT_MS, signal };
    const { stdout, code, killed } = await runProgram(["/bin/sh", "-c", value.slice(1)], options);
    // Password stores keep notes below the secret. The output stays out of the error, since it may be half a secret.
    const [output] = code === 0 ? stdout.toString().trim().split(/\r?\n/) : [];
    const what = killed ? "took too long" : code === 0 ? "printed nothing" : `failed with exit code ${code}`;
    if (!output)
      throw new RequestFailure("auth", `The command for the key of ${owner} ${what}. Try it in a shell to see why.`);
    this.#renewedAt.set(owner, Date.now());
    this.#commandOutputs.set(value, output);
    this.used.add(output);
    return output;
  }

  protected override written(configs: ProviderConfig[]): string[] {
    const credentials = this.file.names().flatMap((name) => this.file.get(name) ?? []);
    const stored = credentials.flatMap((one) =>
      one.type === "api_key" ? one.key : [one.access, one.refresh ?? ""].map(literal),
    );
    return [...stored, ...configs.flatMap((config) => config.oauth?.clientSecret ?? []), ...super.written(configs)];
  }

  async #token(name: string, { oauth }: ProviderConfig, known: Tokens): Promise<string> {
    if (this.file.isFresh(known)) return known.access;
    this.#renewedAt.set(name, Date.now());
    const fresh = await this.file.renew(name, oauth && (await this.oauthClient(name, oauth)));
    if (!fresh) throw new RequestFailure("auth", `Your sign-in to ${name} has expired. Run \`pith login ${name}\`.`);
    return fresh.access;
  }
}

/** The key that stands for exactly this text, even if it looks like a `$VARIABLE` or a `!command`. */
export function literal(text: string): string {
  return text.replace(/^!|\$/g, (character) => `$${character}`);
}
