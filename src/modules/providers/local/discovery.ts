// Decides which addresses to ask for models, and asks them all at once.

import { isLoopback, isSelfHosted } from "../../../core/io/fetch.ts";
import { buildModel } from "../../../core/model/config.ts";
import type { Models } from "../../../core/model/models.ts";
import { bearer } from "../../../core/model/protocol.ts";
import type { Model } from "../../../core/model/types.ts";
import { LOCAL_PORTS } from "../vendors.ts";
import { asServed, inspect, type Server } from "./servers.ts";

/** The list of providers, with the servers that earlier searches found. */
type Searched = Models & { servers: Map<string, Server> };

/** By provider name: the servers on loopback, and those that models.json names without listing their models. */
export async function findServers(models: Searched, only?: string): Promise<Map<string, Server>> {
  const configured = models.providerNames().flatMap((name) => {
    const vendor = models.requireConfig(name);
    return vendor.baseUrl && !models.servers.has(name) ? [buildModel(name, vendor, "")] : [];
  });
  const unlisted = configured.filter(({ provider, baseUrl }) => {
    return (only ?? provider) === provider && models.modelsOf(provider).length === 0 && isSelfHosted(baseUrl);
  });
  const taken = new Set(configured.map(({ baseUrl }) => addressOf(baseUrl)));
  const isConfigured = configured.some(({ provider }) => provider === only);
  const addresses = isConfigured ? [] : localAddresses(models, only).filter((url) => !taken.has(addressOf(url)));

  const [own, found] = await Promise.all([
    Promise.all(unlisted.map((model) => inspectOwn(models, model))),
    Promise.all(addresses.map((url) => inspect(url))),
  ]);
  const servers = new Map<string, Server>();
  for (const [index, server] of own.entries()) if (server) servers.set(unlisted[index]?.provider ?? "", server);
  for (const server of found.filter((one) => one !== undefined)) {
    // A server that was merely found never takes a configured provider's name, and so never its key.
    const clashes = servers.has(server.name) || configured.some(({ provider }) => provider === server.name);
    servers.set(clashes ? `${server.name}-${URL.parse(server.baseUrl ?? "")?.port}` : server.name, server);
  }
  return servers;
}

/** The model with the window that its own server really gives it. Undefined when that server does not say. */
export async function measure(models: Models, model: Model): Promise<Model | undefined> {
  return asServed(model, await inspectOwn(models, model));
}

/** `PITH_LOCAL_SERVERS` replaces the usual addresses. Set but empty, it turns the search off. */
export function localAddresses({ env }: Models, only?: string): string[] {
  if (env.PITH_LOCAL_SERVERS !== undefined) {
    return env.PITH_LOCAL_SERVERS.split(/[\s,]+/).flatMap((address) => asUrl(address)?.href ?? []);
  }
  const moved = asUrl(env.OLLAMA_HOST ?? "");
  const ollama = moved?.port && isLoopback(moved.href) ? [Number(moved.port)] : LOCAL_PORTS.ollama;
  const ports: Record<string, number[] | undefined> = { ...LOCAL_PORTS, ollama };
  const wanted = (only && ports[only]) || Object.values(ports).flat();
  return [...new Set(wanted)].map((port) => `http://127.0.0.1:${port}`);
}

async function inspectOwn(models: Models, model: Model): Promise<Server | undefined> {
  try {
    const { key, headers } = await models.authorize(model);
    return await inspect(model.baseUrl, { ...(key && bearer(key)), ...headers } as Record<string, string>);
  } catch {
    // A missing key is reported by the request that needs it.
    return undefined;
  }
}

function asUrl(address: string): URL | null {
  return URL.parse(address.includes("://") ? address : `http://${address}`);
}

/** Equal for all the spellings of one server. */
function addressOf(url: string): string | undefined {
  return URL.parse(url)?.[isLoopback(url) ? "port" : "host"];
}
