// Every provider and model that pith knows. Later layers win: the built-in vendors, local servers that were found,
// models.json, extensions. Local servers are asked only when nothing else answers.

import type { Authorization, Env, Model, ModelRequest, Protocol, ProviderConfig } from "../../core.ts";
import {
  ADDRESS,
  bearer,
  hasAddress,
  isSelfHosted,
  Models,
  mergeFields,
  nameOf,
  PROVIDER_FIELDS,
  RequestFailure,
} from "../../core.ts";
import { fuzzyFilter } from "../../shared/fuzzy.ts";
import { Credentials } from "./auth/credentials.ts";
import { bareId, catalogModel, catalogRows, isCatalogId, makersModel } from "./catalog.ts";
import { withEnvironment } from "./environment.ts";
import { explainForAnyHost } from "./failures.ts";
import type { Server } from "./local/servers.ts";
import { encodeForAnyHost } from "./request.ts";
import { isLocalName, notRunning, REPLACEABLE, VENDORS, WANTED_WINDOW } from "./vendors.ts";

const SET_UP_ADVICE =
  "Run `pith login`, set a key such as ANTHROPIC_API_KEY, or start Ollama, llama.cpp, LM Studio or vLLM.";
const TEXT = { type: "string" };
const URLS = { authorizationUrl: ADDRESS, deviceAuthorizationUrl: ADDRESS, tokenUrl: ADDRESS, redirectUri: ADDRESS };
const CLIENT = { clientId: TEXT, clientSecret: TEXT, scope: TEXT, resource: TEXT };
const OAUTH = { type: "object", required: ["tokenUrl"], properties: { ...URLS, ...CLIENT } };

/** Enough of a model to choose it by. Building them all would slow the start. */
type Listing = Pick<Model, "provider" | "id" | "name"> & { isBuiltIn?: boolean };

export class AllModels extends Models {
  override readonly keys: Credentials;
  protected override readonly fields = { ...PROVIDER_FIELDS, oauth: OAUTH };
  protected override readonly encode = encodeForAnyHost;
  protected override readonly explain = (error: unknown, request: ModelRequest): RequestFailure => {
    const { provider } = request.model;
    const failure = explainForAnyHost(error, request, this.keys.sentFrom(provider));
    const canRenew = failure.kind === "auth" && this.keys.distrust(provider);
    return canRenew ? new RequestFailure("network", failure.message, 0) : failure;
  };
  protected override readonly protocols = new Map<string, () => Promise<Protocol>>([
    ["openai-completions", () => import("./protocols/chat.ts")],
    ["openai-responses", () => import("./protocols/responses.ts")],
    ["anthropic-messages", () => import("./protocols/anthropic.ts")],
    ["google-generative-ai", () => import("./protocols/gemini.ts")],
    ["ollama-chat", () => import("./protocols/ollama.ts")],
  ]);
  /** The servers that the last searches found, by provider name. */
  readonly servers = new Map<string, Server>();

  constructor(place: { home: string; env: Env }) {
    super(place);
    this.keys = new Credentials(place.home, place.env);
  }

  override reload(): void {
    super.reload();
    this.keys.reload();
  }

  override providerNames(): string[] {
    return [...new Set([...super.providerNames(), ...Object.keys(VENDORS), ...this.servers.keys()])];
  }

  override keyHolders(): ProviderConfig[] {
    const vendors = Object.values(VENDORS);
    // A variable of custom headers may hold a gateway's key.
    const hasHeaders = Object.keys(this.env).some((variable) => variable.endsWith("_CUSTOM_HEADERS"));
    const withHeaders = hasHeaders ? vendors.map((vendor) => withEnvironment(vendor, this.env)) : [];
    return [...vendors, ...withHeaders, ...super.keyHolders()];
  }

  override async authorize(model: Model, signal?: AbortSignal): Promise<Authorization> {
    const { key, headers } = await super.authorize(model, signal);
    const isToken = key && this.keys.sentFrom(model.provider) === this.config(model.provider)?.bearerVariable;
    return isToken ? { headers: { ...bearer(key), ...headers } } : { key, headers };
  }

  override problem(name: string): string | undefined {
    return isLocalName(name) && !hasAddress(this.requireConfig(name)) ? notRunning(name) : super.problem(name);
  }

  override modelsOf(provider: string): Model[] {
    return this.#listed(provider).flatMap(({ id }) => this.find(provider, id) ?? []);
  }

  all(): Model[] {
    return this.providerNames().flatMap((name) => this.modelsOf(name));
  }

  /** Looks for local servers, or for only the one that is called `only`. */
  async discover(only?: string): Promise<void> {
    const { findServers } = await import("./local/discovery.ts");
    if (!only) this.servers.clear();
    this.merged.clear();
    for (const [name, server] of await findServers(this, this.servers, only)) this.servers.set(name, server);
    this.merged.clear();
  }

  override async refresh(): Promise<Model[]> {
    this.reload();
    await this.discover();
    return this.available();
  }

  override async exact(provider: string, id: string): Promise<Model> {
    await this.#requireProvider(provider);
    const isListed = (one: string): boolean => this.#listed(provider).some((model) => model.id === one);
    return super.exact(provider, !isListed(id) && isListed(`${id}:latest`) ? `${id}:latest` : id);
  }

  override resumed(provider: string, id: string): Promise<Model | undefined> {
    return isLocalName(provider) ? this.exact(provider, id) : super.resumed(provider, id);
  }

  /** `name` is `provider/id`, an id, or some of a name's words in order. */
  override async match(name: string): Promise<Model> {
    const [, provider = "", id = ""] = /^([^/]+)\/(.+)$/.exec(name) ?? [];
    if (provider && (this.config(provider) || isLocalName(provider))) return this.#matchWithin(provider, id);
    let found = meantBy(name, this.#usable());
    // A gateway's open model often has nearly the name of one on this machine, whose user wants no cloud.
    const mayBeLocal = !found || (found.id !== name && found.isBuiltIn && !makersModel(found.id, true));
    if (mayBeLocal) {
      await this.discover();
      found =
        meantBy(
          name,
          this.#usable().filter(({ isBuiltIn }) => !isBuiltIn),
        ) ?? found;
    }
    // A model that needs a key first is named all the same, so that the user is told which key.
    const all = found ? [] : this.providerNames().flatMap((one) => this.#listed(one));
    found ??= all.find(({ id }) => id === name) ?? (isCatalogId(name) ? undefined : byWords(name, all));
    if (found) return this.exact(found.provider, found.id);
    // The letters of a short word can be found, in order, in many a long id.
    const isAlike = ({ id }: Listing): boolean => id.toLowerCase().includes(name.slice(0, 3).toLowerCase());
    const near = fuzzyFilter(all.filter(isAlike), name, (model) => model.id).slice(0, 3);
    const hint = near.length > 0 ? `Did you mean ${near.map(nameOf).join(", ")}?` : "Name any model as provider/id.";
    throw new Error(`No model matches "${name}". ${hint} \`pith --list-models\` shows those that pith knows.`);
  }

  override async defaultModel(given?: string): Promise<Model | undefined> {
    const provider = given ?? this.providerNames().find((name) => this.#canBeDefault(name));
    if (provider) await this.#requireProvider(provider);
    if (!provider || this.#listed(provider).length === 0) await this.discover(provider);
    const [first] = provider ? this.#listed(provider) : this.#usable();
    return first && this.find(first.provider, first.id);
  }

  override advice(): string {
    const inUse = this.providerNames().filter((name) => !this.isUnused(name));
    const problems = inUse.flatMap((name) => this.problem(name) ?? this.whyEmpty(name) ?? []);
    return `No model is set up. ${problems.length > 0 ? problems.join(" ") : SET_UP_ADVICE}`;
  }

  /** A built-in vendor for which the user has given no key. */
  isUnused(name: string): boolean {
    const config = this.requireConfig(name);
    return Boolean(config.keyVariables && this.problem(name) && !this.keys.source(name, config));
  }

  /** Why a provider has no models, even after a search. */
  whyEmpty(name: string): string | undefined {
    if (this.#listed(name).length > 0) return undefined;
    const problem = this.servers.get(name)?.problem;
    if (problem) return `${name} ${problem}.`;
    if (this.#isAskedForModels(name)) return `${name} named no models. Check that it runs and takes your key.`;
    return `${name} has no "models" in models.json. List them there, or name one as ${name}/ID.`;
  }

  protected override layersOf(name: string): (ProviderConfig | undefined)[] {
    const own = super.layersOf(name);
    const vendor = this.#vendor(name);
    const row = vendor && withEnvironment(vendor, this.env);
    // The environment's headers may hold a key, which is meant for the environment's address.
    const isMoved = row && own.some((layer) => layer?.baseUrl);
    return [isMoved ? { ...row, headers: undefined } : row, this.servers.get(name), ...own];
  }

  protected override addressSource(provider: string): string {
    return this.#vendor(provider)?.urlVariable ?? super.addressSource(provider);
  }

  /** The catalog lies under all the layers. */
  protected override build(provider: string, config: ProviderConfig, id: string): Model {
    const own = config.models?.find((model) => model.id === id);
    const row = this.#vendor(provider) && catalogModel(provider, id);
    const known = row ?? makersModel(id, isSelfHosted(own?.baseUrl ?? config.baseUrl ?? ""));
    // A ChatGPT plan has a flat rate.
    if (known && config.oauth?.style === "chatgpt") known.cost = undefined;
    if (known && own?.contextWindow) known.guessed = undefined;
    const listed = known ? mergeFields(known, own ?? {}) : own;
    const family = (config.families ?? []).flatMap(([pattern, quirks]) => (pattern.test(id) ? [quirks] : []));
    const compat = Object.assign({}, config.compat, ...family);
    const model = super.build(provider, { ...config, compat, models: listed && [listed] }, id);
    const isOllamasGuess = model.api === "ollama-chat" && model.guessed?.includes("contextWindow");
    return isOllamasGuess ? { ...model, contextWindow: WANTED_WINDOW } : model;
  }

  /** The built-in row, unless the user has a provider of their own under its name. */
  #vendor(name: string): ProviderConfig | undefined {
    const vendor = Object.hasOwn(VENDORS, name) ? VENDORS[name] : undefined;
    // An entry that moves the vendor's sign-in along with its address still means that vendor.
    const isOwn = (layer?: ProviderConfig): boolean => hasAddress(layer) && !(layer?.oauth && vendor?.oauth);
    return REPLACEABLE.includes(name) && super.layersOf(name).some(isOwn) ? undefined : vendor;
  }

  /** The provider's own models, then the catalog's. */
  #listed(provider: string): Listing[] {
    const { models = [], modelOverrides } = this.config(provider) ?? {};
    const names = new Map(models.map(({ id, name }) => [id, name]));
    const isBuiltIn = this.#vendor(provider) !== undefined;
    const ids = new Set([...names.keys(), ...(isBuiltIn ? catalogRows(provider).keys() : [])]);
    return [...ids].map((id) => ({ provider, id, isBuiltIn, name: modelOverrides?.[id]?.name ?? names.get(id) ?? id }));
  }

  #usable(): Listing[] {
    return this.providerNames().flatMap((name) => (this.problem(name) ? [] : this.#listed(name)));
  }

  /** The user's own server counts even before it was asked for its models, so that no vendor takes its place. */
  #canBeDefault(name: string): boolean {
    if (this.problem(name)) return false;
    return this.#listed(name).length > 0 || (this.#isAskedForModels(name) && !this.servers.has(name));
  }

  #isAskedForModels(name: string): boolean {
    return isSelfHosted(this.requireConfig(name).baseUrl ?? "");
  }

  async #matchWithin(provider: string, id: string): Promise<Model> {
    const exact = await this.exact(provider, id);
    // OpenRouter's ids begin with a vendor's name.
    const resold = this.problem(provider) && this.#usable().find((model) => model.id === nameOf(exact));
    // `anthropic/opus` is a nickname, but `openai/gpt-6` may be a model that pith has not heard of.
    const listed = this.#listed(provider);
    const isNickname = /^[a-z]+$/i.test(id) && !listed.some((model) => model.id === exact.id);
    const meant = resold || (isNickname && listed.find((model) => model.id.split(/[^a-z]+/i).includes(id)));
    return meant ? this.exact(meant.provider, meant.id) : exact;
  }

  async #requireProvider(provider: string): Promise<void> {
    if (isLocalName(provider) && !this.config(provider)?.baseUrl) {
      await this.discover(provider);
      if (!this.servers.has(provider)) throw new Error(notRunning(provider));
    }
    this.requireConfig(provider);
  }
}

/** A vendor's exact id means that model, in any gateway's spelling, and never another of theirs with a longer name. */
function meantBy(name: string, usable: Listing[]): Listing | undefined {
  const exact = usable.find(({ id }) => id === name || id === `${name}:latest`);
  if (exact || !isCatalogId(name)) return exact ?? byWords(name, usable);
  const own = usable.filter(({ isBuiltIn }) => !isBuiltIn);
  const isMakersId = makersModel(name, false) !== undefined;
  return usable.find(({ id }) => bareId(id) === bareId(name)) ?? (isMakersId ? undefined : byWords(name, own));
}

/**
 * `gpt-4` is an id that has been retired, and no short form of `gpt-4.1`, `gpt-4o` or `gpt-4-mini`. And `GPT 5.4` is
 * `gpt-5.4`, even where `gpt-5.4-mini` is listed first.
 */
function byWords(name: string, listings: Listing[]): Listing | undefined {
  const matches = matching(listings, name);
  if (!/\d$/.test(name)) return matches[0];
  const laterVersion = new RegExp(`(^|[/.])${RegExp.escape(name)}([.-]?\\d|[a-z]|-mini)`, "i");
  const possible = matches.filter(({ isBuiltIn, id }) => !(isBuiltIn && laterVersion.test(id)));
  const letters = (text: string): string => text.toLowerCase().replace(/\W/g, "");
  return possible.find(({ id }) => letters(id).endsWith(letters(name))) ?? possible[0];
}

/**
 * The models whose name holds the pattern's words in order. A number must follow the word that it is attached to, or
 * `gpt-4` would pick `gpt-5.4-mini`, and `o3` would pick `openai/gpt-6.3-astra`.
 */
export function matching<Item extends Listing>(candidates: Item[], pattern: string): Item[] {
  const steps = pattern.match(/\p{L}+| ?\d+/gu)?.map((word) => (/^\d/.test(word) ? `\\W?${word}` : `.*${word.trim()}`));
  // The lone letter of `o3` is not the end of `pro-3`.
  if (/^[a-z]\d/i.test(pattern)) steps?.splice(0, 1, `\\b${pattern[0]}`);
  const words = new RegExp(steps?.join("") ?? "$^", "i");
  const exact = candidates.filter(({ id }) => id === pattern || id === `${pattern}:latest`);
  return exact.length > 0 ? exact : candidates.filter((model) => words.test(nameOf(model)) || words.test(model.name));
}
