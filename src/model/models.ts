// Every provider and model that pith knows, and the one Provider that reaches them all.
// Later layers win: the built-in vendors, local servers that were found, models.json, extensions.

import { join } from "node:path";
import { Credentials } from "./auth/credentials.ts";
import type { Env } from "./auth/secret-value.ts";
import { catalogModels } from "./catalog.ts";
import { buildModel, checkProvider, mergeProviders, type ProviderConfig, readProviders } from "./config.ts";
import type { Server } from "./local.ts";
import { requestReply } from "./request.ts";
import type { Timeouts, WireHooks } from "./transport.ts";
import type { Model, Provider } from "./types.ts";
import { isLocalName, notRunning, VENDORS, type Vendor } from "./vendors.ts";

export class Models {
  readonly env: Env;
  readonly configPath: string;
  readonly credentials: Credentials;
  wireHooks: WireHooks = {};
  /** Asked for each request, because settings can change. */
  timeouts = (): Timeouts => ({});
  /** The servers that the last searches found, by provider name. */
  readonly servers = new Map<string, Server>();

  #file: Map<string, ProviderConfig> | undefined;
  #registered = new Map<string, ProviderConfig>();
  #merged = new Map<string, Vendor>();

  /** Reads nothing until it is asked. */
  constructor({ home, env }: { home: string; env: Env }) {
    this.env = env;
    this.configPath = join(home, "models.json");
    this.credentials = new Credentials(home, env);
  }

  readonly provider: Provider = (request, sink) => requestReply(this, request, sink);

  /** `config` has the shape of a provider in models.json. It adds to a provider of the same name. */
  registerProvider(name: string, config: ProviderConfig): void {
    this.#registered.set(name, checkProvider(config, `The provider ${name}`));
    this.#merged.delete(name);
  }

  unregisterProvider(name: string): void {
    this.#registered.delete(name);
    this.#merged.delete(name);
  }

  /** Reads models.json and auth.json again. A broken models.json throws, and leaves things as they were. */
  reload(): void {
    this.#file = readProviders(this.configPath);
    this.#merged.clear();
    this.credentials.reload();
  }

  /** The user's own providers first, then the vendors, then the servers that were found. */
  providerNames(): string[] {
    const own = [...this.#configured().keys(), ...this.#registered.keys()];
    return [...new Set([...own, ...Object.keys(VENDORS), ...this.servers.keys()])];
  }

  vendor(name: string): Vendor | undefined {
    const known = this.#merged.get(name);
    if (known) return known;
    const added = [this.servers, this.#configured(), this.#registered].map((source) => source.get(name));
    const layers = [this.#builtIn(name), ...added].filter((layer) => layer !== undefined);
    if (layers.length === 0) return undefined;
    const vendor = layers.reduce(mergeProviders, {});
    this.#merged.set(name, vendor);
    return vendor;
  }

  requireVendor(name: string): Vendor {
    const vendor = this.vendor(name);
    if (vendor) return vendor;
    const known = this.providerNames().join(", ");
    throw new Error(`There is no provider named "${name}". Use one of ${known}, or add it to ${this.configPath}.`);
  }

  /** Why the provider cannot be used now, or undefined when it can. */
  problem(name: string): string | undefined {
    const vendor = this.requireVendor(name);
    if (vendor.baseUrl || vendor.stream || vendor.models?.some((model) => model.baseUrl)) {
      return this.credentials.problem(name, vendor);
    }
    if (isLocalName(name)) return notRunning(name);
    return `The provider ${name} has no baseUrl. Add one in ${this.configPath}.`;
  }

  /** Any id will do, listed or not. Undefined only for an unknown provider. */
  find(provider: string, id: string): Model | undefined {
    const vendor = this.vendor(provider);
    return vendor && buildModel(provider, vendor, id);
  }

  modelsOf(provider: string): Model[] {
    const vendor = this.vendor(provider);
    return vendor?.models?.map(({ id }) => buildModel(provider, vendor, id)) ?? [];
  }

  all(): Model[] {
    return this.providerNames().flatMap((name) => this.modelsOf(name));
  }

  /** The models whose provider has a key, or needs none. */
  available(): Model[] {
    return this.providerNames().flatMap((name) => (this.problem(name) ? [] : this.modelsOf(name)));
  }

  /** Looks for local servers, or for only the one that is called `only`. */
  async discover(only?: string): Promise<void> {
    const { findServers } = await import("./discovery.ts");
    if (!only) this.servers.clear();
    this.#merged.clear();
    for (const [name, server] of await findServers(this, only)) this.servers.set(name, server);
    this.#merged.clear();
  }

  /** Every key and token that pith knows. It grows as commands run and tokens are renewed, so ask each time. */
  secrets(): string[] {
    return this.credentials.secrets(this.#keyHolders());
  }

  /** The names of the variables that hold keys. */
  keyVariables(): string[] {
    return this.credentials.variables(this.#keyHolders());
  }

  #keyHolders(): Vendor[] {
    return [...Object.values(VENDORS), ...this.#configured().values(), ...this.#registered.values()];
  }

  #configured(): Map<string, ProviderConfig> {
    this.#file ??= readProviders(this.configPath);
    return this.#file;
  }

  #builtIn(name: string): Vendor | undefined {
    const vendor = Object.hasOwn(VENDORS, name) ? VENDORS[name] : undefined;
    if (!vendor) return undefined;
    const baseUrl = (vendor.urlVariable && this.env[vendor.urlVariable]) || vendor.baseUrl;
    return { ...vendor, baseUrl, models: catalogModels(name) };
  }
}
