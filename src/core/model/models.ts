// The providers of models.json and of extensions, and the one function that reaches them all over Chat Completions.
// The providers module builds on this class for the vendors, their protocols, local servers and loose names.

import { join } from "node:path";
import { readConfig } from "../io/config-file.ts";
import { isAddress } from "../io/fetch.ts";
import { checkConfig } from "../io/schema.ts";
import { type Env, isObject } from "../io/values.ts";
import { buildModel, hasAddress, mergeProviders, modelConfig, PROVIDER_FIELDS, type ProviderConfig } from "./config.ts";
import { explain, RequestFailure } from "./failures.ts";
import { Keys } from "./keys.ts";
import { maskKeys } from "./mask.ts";
import type { Protocol } from "./protocol.ts";
import { Reply } from "./reply.ts";
import { type Authorization, encodeRequest } from "./request.ts";
import { streamReply, type TransportOptions } from "./transport.ts";
import type { AssistantMessage, Model, ModelRequest, StreamSink } from "./types.ts";

type HttpProvider = (request: ModelRequest, sink: StreamSink, options?: TransportOptions) => Promise<AssistantMessage>;

export class Models {
  readonly env: Env;
  readonly configPath: string;
  readonly keys: Keys;
  protected readonly fields = PROVIDER_FIELDS;
  protected readonly encode = encodeRequest;
  protected readonly explain: (error: unknown, request: ModelRequest) => RequestFailure = explain;
  /** Each loads on first use. */
  protected readonly protocols = new Map<string, () => Promise<Protocol>>([
    ["openai-completions", () => import("./chat.ts")],
  ]);
  /** By provider, all its layers as one. */
  protected readonly merged = new Map<string, ProviderConfig | undefined>();
  readonly #registered = new Map<string, ProviderConfig>();
  #file: Map<string, ProviderConfig> | undefined;

  /** Reads nothing until it is asked. */
  constructor({ home, env }: { home: string; env: Env }) {
    this.env = env;
    this.configPath = join(home, "models.json");
    this.keys = new Keys(env);
  }

  /** One attempt at one reply. It never rejects: a failure or an abort is a message too. */
  readonly provider: HttpProvider = async (request, sink, options) => {
    const { model, signal } = request;
    const reply = new Reply(model);
    try {
      const custom = this.config(model.provider)?.stream;
      if (custom) return await custom(request, sink);
      const protocol = await this.protocolOf(model);
      const http = this.encode(request, protocol, await this.authorize(model, signal));
      await streamReply({ ...options, http, protocol, reply, sink, signal });
    } catch (error) {
      if (signal?.aborted) reply.abort();
      else this.#recordFailure(reply, this.explain(error, request));
    }
    return reply.message;
  };

  /** `config` has the shape of a provider in models.json. It adds to a provider of the same name. */
  registerProvider(name: string, config: ProviderConfig): void {
    this.#registered.set(name, this.#checked(config, `The provider ${name}`));
    this.merged.delete(name);
  }

  unregisterProvider(name: string): void {
    this.#registered.delete(name);
    this.merged.delete(name);
  }

  /** Reads the files again. A broken models.json throws, and leaves things as they were. */
  reload(): void {
    this.#file = this.#readFile();
    this.merged.clear();
  }

  /** In the order in which a default model is looked for. */
  providerNames(): string[] {
    this.#file ??= this.#readFile();
    return [...new Set([...this.#file.keys(), ...this.#registered.keys()])];
  }

  config(name: string): ProviderConfig | undefined {
    return this.merged.getOrInsertComputed(name, () => {
      const layers = this.layersOf(name).filter((layer) => layer !== undefined);
      return layers.length > 0 ? layers.reduce(mergeProviders, {}) : undefined;
    });
  }

  requireConfig(name: string): ProviderConfig {
    const config = this.config(name);
    if (config) return config;
    const known = this.providerNames().join(", ");
    const wayOut = known ? `Use one of ${known}, or add` : "Add";
    throw new Error(`There is no provider named "${name}". ${wayOut} it to ${this.configPath}.`);
  }

  /** Why the provider cannot be used now, or undefined when it can. */
  problem(name: string): string | undefined {
    const config = this.requireConfig(name);
    if (!hasAddress(config)) return `The provider ${name} has no baseUrl. Set ${this.addressSource(name)}.`;
    return this.keys.problem(name, config);
  }

  /** Any id will do, listed or not. Undefined only for an unknown provider. */
  find(provider: string, id: string): Model | undefined {
    const config = this.config(provider);
    return config && this.build(provider, config, id);
  }

  modelsOf(provider: string): Model[] {
    return this.config(provider)?.models?.flatMap(({ id }) => this.find(provider, id) ?? []) ?? [];
  }

  /** The models whose provider has a key, or needs none. */
  available(): Model[] {
    return this.providerNames().flatMap((name) => (this.problem(name) ? [] : this.modelsOf(name)));
  }

  /** The same after a new look, which may take a moment. */
  async refresh(): Promise<Model[]> {
    this.reload();
    return this.available();
  }

  /** Exactly this model, whether or not the provider lists it. */
  async exact(provider: string, id: string): Promise<Model> {
    return this.build(provider, this.requireConfig(provider), id);
  }

  /** The model that a session used. Undefined when its provider is not set up here. */
  async resumed(provider: string, id: string): Promise<Model | undefined> {
    return this.config(provider) && !this.problem(provider) ? this.exact(provider, id) : undefined;
  }

  /** The model that a name means: a listed id, or `provider/id`. */
  async match(name: string): Promise<Model> {
    const [provider = "", ...id] = name.split("/");
    return this.available().find((model) => model.id === name) ?? this.exact(provider, id.join("/"));
  }

  /** The first model of `provider`, or of any provider that can be used. */
  async defaultModel(provider?: string): Promise<Model | undefined> {
    return (provider ? this.modelsOf(provider) : this.available())[0];
  }

  /** What to tell someone who has no model. */
  advice(): string {
    return `No model is set up. Add a provider and its models to ${this.configPath}.`;
  }

  /** Every provider's settings that may hold a key, for `keys.secrets` and `keys.variables`. */
  keyHolders(): ProviderConfig[] {
    this.#file ??= this.#readFile();
    return [...this.#file.values(), ...this.#registered.values()];
  }

  protocolOf({ api, provider, baseUrl }: Model): Promise<Protocol> {
    const load = this.protocols.get(api);
    if (load && isAddress(baseUrl)) return load();
    const mistake = load
      ? `has no address that starts with http:// or https://. Check ${this.addressSource(provider)}`
      : `has the unknown api "${api}". Use one of ${[...this.protocols.keys()].join(", ")} in models.json`;
    throw new RequestFailure("refused", `The provider ${provider} ${mistake}.`);
  }

  /** Only the provider's own origin gets its key and headers. */
  async authorize(model: Model, signal?: AbortSignal): Promise<Authorization> {
    const config = this.config(model.provider) ?? {};
    const { baseUrl = config.baseUrl ?? "", headers } = modelConfig(config, model.id);
    if (URL.parse(baseUrl)?.origin !== new URL(model.baseUrl).origin) return { headers: {} };
    return this.keys.authorize(model.provider, { ...config, headers: { ...config.headers, ...headers } }, signal);
  }

  /** For people: where the provider's address is set. */
  protected addressSource(_provider: string): string {
    return `its baseUrl in ${this.configPath}`;
  }

  protected build(provider: string, config: ProviderConfig, id: string): Model {
    return buildModel(provider, config, id);
  }

  /** A later layer wins, field by field. */
  protected layersOf(name: string): (ProviderConfig | undefined)[] {
    this.#file ??= this.#readFile();
    return [this.#file.get(name), this.#registered.get(name)];
  }

  #recordFailure(reply: Reply, { kind, delayMs, message }: RequestFailure): void {
    // Some servers quote the key in their error, and errors are stored in the session.
    reply.fail({ kind, delayMs }, maskKeys(message, this.keys.sent));
  }

  #readFile(): Map<string, ProviderConfig> {
    const path = this.configPath;
    const file = readConfig(path);
    const isBlank = Object.values(file).every((value) => typeof value === "string");
    const providers = file.providers ?? (isBlank ? {} : undefined);
    if (!isObject(providers)) throw new Error(`${path} must have the shape {"providers": {"NAME": {"baseUrl": …}}}.`);
    return new Map(Object.entries(providers).map(([name, one]) => [name, this.#checked(one, `${path}: ${name}`)]));
  }

  #checked(config: unknown, where: string): ProviderConfig {
    checkConfig({ type: "object", properties: this.fields }, config, where);
    return config as ProviderConfig;
  }
}
