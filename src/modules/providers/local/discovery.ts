// Decides which addresses to ask for models, and asks them all at once.

import type { Authorization, Model, Models } from "../../../core.ts";
import { bearer, buildModel, isLoopback, isSelfHosted } from "../../../core.ts";
import { LOCAL_PORTS } from "../vendors.ts";
import { inspect, type Server } from "./servers.ts";

/** By provider name: the servers on loopback, and those that models.json names without listing their models. */
export async function findServers(models: Models, foundBefore: Map<string, Server>, only?: string) {
  const configured = models.providerNames().flatMap((name) => {
    const vendor = models.requireConfig(name);
    return vendor.baseUrl && !foundBefore.has(name) ? [buildModel(name, vendor, "")] : [];
  });
  const isConfigured = (name?: string): boolean => configured.some(({ provider }) => provider === name);
  const unlisted = configured.filter(({ provider, baseUrl }) => {
    return (only ?? provider) === provider && models.modelsOf(provider).length === 0 && isSelfHosted(baseUrl);
  });
  const taken = new Set(configured.map(({ baseUrl }) => addressOf(baseUrl)));
  const addresses = isConfigured(only) ? [] : localAddresses(models, only).filter((url) => !taken.has(addressOf(url)));

  const [named, found] = await Promise.all([
    Promise.all(unlisted.map((model) => inspectConfigured(models, model))),
    Promise.all(addresses.map((url) => inspect(url))),
  ]);
  const servers = new Map<string, Server>();
  for (const [index, server] of named.entries()) if (server) servers.set(unlisted[index]?.provider ?? "", server);
  for (const server of found.filter((one) => one !== undefined)) {
    // A server that was merely found never takes a configured provider's name, and so never its key.
    const clashes = servers.has(server.name) || isConfigured(server.name);
    servers.set(clashes ? `${server.name}-${URL.parse(server.baseUrl ?? "")?.port}` : server.name, server);
  }
  return servers;
}

/** The model with the window that its server really gives it. Undefined when the server does not say. */
export async function withServedWindow(models: Models, model: Model): Promise<Model | undefined> {
  const { name, api = model.api, models: listed = [] } = (await inspectConfigured(models, model)) ?? {};
  const named = listed.find(({ id }) => id === model.id || id === `${model.id}:latest`);
  // llama.cpp answers to any name with its one model.
  const served = named ?? (name === "llama.cpp" && listed.length === 1 ? listed[0] : undefined);
  if (!served?.contextWindow || served.guessed) return undefined;
  const declared = model.guessed?.includes("contextWindow") ? Infinity : model.contextWindow;
  const guessed = model.guessed?.filter((guess) => guess !== "contextWindow");
  return { ...model, api, contextWindow: Math.min(declared, served.contextWindow), guessed };
}

/** `PITH_LOCAL_SERVERS` replaces the usual addresses. Set but empty, it turns the search off. */
export function localAddresses({ env }: Models, only?: string): string[] {
  if (env.PITH_LOCAL_SERVERS !== undefined) {
    return env.PITH_LOCAL_SERVERS.split(/[\s,]+/).flatMap((address) => asUrl(address)?.href ?? []);
  }
  const host = asUrl(env.OLLAMA_HOST ?? "");
  const ollama = host?.port && isLoopback(host.href) ? [Number(host.port)] : LOCAL_PORTS.ollama;
  const ports: Record<string, number[] | undefined> = { ...LOCAL_PORTS, ollama };
  const wanted = (only && ports[only]) || Object.values(ports).flat();
  return [...new Set(wanted)].map((port) => `http://127.0.0.1:${port}`);
}

async function inspectConfigured(models: Models, model: Model): Promise<Server | undefined> {
  // A missing key is reported by the request that needs it.
  const { key, headers } = await models.authorize(model).catch((): Partial<Authorization> => ({}));
  return headers && inspect(model.baseUrl, { ...(key && bearer(key)), ...headers } as Record<string, string>);
}

function asUrl(address: string): URL | null {
  return URL.parse(address.includes("://") ? address : `http://${address}`);
}

/** Equal for all the spellings of one server. */
function addressOf(url: string): string | undefined {
  return URL.parse(url)?.[isLoopback(url) ? "port" : "host"];
}
