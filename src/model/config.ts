// The shape of a provider in models.json, its checks, and how it turns into models.
// Unknown keys are ignored, but for those that are only spelled another way.

import { readConfig } from "../io/config-file.ts";
import { isObject } from "../io/json.ts";
import { isAddress } from "./http.ts";
import type { Model, Provider } from "./types.ts";
import type { Vendor } from "./vendors.ts";

export type ModelConfig = Partial<Omit<Model, "provider" | "cost">> & {
  id: string;
  cost?: Partial<Model["cost"]>;
  headers?: Record<string, string>;
  /** Entries of any other type are skipped. */
  type?: "chat";
};

export interface OAuthConfig {
  clientId?: string;
  clientSecret?: string;
  scope?: string;
  /** For sign-in with a browser. */
  authorizationUrl?: string;
  /** A loopback address, for servers that want the exact one registered. */
  redirectUri?: string;
  /** For sign-in with a code on another device. */
  deviceAuthorizationUrl?: string;
  tokenUrl: string;
  /** OpenRouter has no clients, and trades the code for a plain key. */
  style?: "openrouter";
}

export interface ProviderConfig extends Partial<Pick<Model, "api" | "baseUrl" | "compat" | "samplingParams">> {
  /** A literal, `$VARIABLE` or `!command`, as is each header's value. */
  apiKey?: string;
  headers?: Record<string, string>;
  /** Send the key as a bearer token, whatever the protocol. */
  authHeader?: boolean;
  oauth?: OAuthConfig;
  models?: ModelConfig[];
  modelOverrides?: Record<string, Partial<ModelConfig>>;
  /** From code only: answers in place of a wire protocol. */
  stream?: Provider;
}

/** What pith asks Ollama for: enough for real work, and small enough for a laptop's memory. */
export const WANTED_WINDOW = 32_768;
const GUESSED_WINDOW = 128_000;
const GUESSED_REPLY_LIMIT = 16_384;
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

export function readProviders(path: string): Map<string, ProviderConfig> {
  const file = readConfig(path);
  const isBlank = Object.values(file).every(isText);
  const providers = file.providers ?? (isBlank ? {} : undefined);
  if (!isObject(providers)) throw new Error(`${path} must have the shape {"providers": {"NAME": {"baseUrl": …}}}.`);
  return new Map(Object.entries(providers).map(([name, one]) => [name, checkProvider(one, `${path}: ${name}`)]));
}

/** `over` wins, field by field. Its models come first, and fill in from those of `base` with the same id. */
export function mergeProviders(base: Vendor, over: Vendor): Vendor {
  const own = (over.models ?? []).filter(({ type = "chat" }) => type === "chat");
  const inherited = new Map(base.models?.map((model) => [model.id, model]));
  const models = own.map((model) => mergeFields(inherited.get(model.id) ?? model, model));
  for (const { id } of own) inherited.delete(id);
  return { ...mergeFields(base, over), models: [...models, ...inherited.values()] };
}

/** An id that the provider does not list gets cautious limits, and thinks only when the user asks it to. */
export function buildModel(provider: string, vendor: Vendor, id: string): Model {
  const listed = vendor.models?.find((model) => model.id === id);
  const config = modelConfig(vendor, id);
  const family = (vendor.families ?? []).flatMap(([pattern, quirks]) => (pattern.test(id) ? [quirks] : []));
  const guessed: Model["guessed"] = [];
  if (!config.contextWindow || (config.guessed && config.contextWindow === listed?.contextWindow)) {
    guessed.push("contextWindow");
  }
  if (!listed && config.reasoning === undefined) guessed.push("reasoning");
  const api = config.api ?? vendor.api ?? "openai-completions";
  return {
    id,
    name: config.name ?? id,
    provider,
    api,
    baseUrl: (config.baseUrl ?? vendor.baseUrl ?? "").replace(/\/+$/, ""),
    reasoning: config.reasoning ?? !listed,
    input: config.input ?? (listed ? ["text"] : ["text", "image"]),
    contextWindow: config.contextWindow ?? (api === "ollama-chat" ? WANTED_WINDOW : GUESSED_WINDOW),
    maxTokens: config.maxTokens ?? GUESSED_REPLY_LIMIT,
    cost: { ...FREE, ...config.cost },
    thinkingLevelMap: config.thinkingLevelMap,
    compat: Object.assign({}, vendor.compat, ...family, config.compat),
    samplingParams: { ...vendor.samplingParams, ...config.samplingParams },
    guessed: guessed.length > 0 ? guessed : undefined,
  };
}

export function modelConfig(vendor: Vendor, id: string): ModelConfig {
  return mergeFields(vendor.models?.find((model) => model.id === id) ?? { id }, vendor.modelOverrides?.[id] ?? {});
}

/** Objects merge one level down, so that `cost` or `options` can gain a field and keep the rest. */
export function mergeFields<T extends object>(base: T, over: Partial<T>): T {
  const merged = { ...base } as Record<string, unknown>;
  for (const [key, value] of Object.entries(over)) {
    const old = merged[key];
    if (value !== undefined) merged[key] = isObject(old) && isObject(value) ? { ...old, ...value } : value;
  }
  return merged as T;
}

/** What a value must be, and the test for it. */
type Rule = [expected: string, accepts: (value: unknown) => boolean];

const isText = (value: unknown): value is string => typeof value === "string";
const text: Rule = ["text in quotes", isText];
const flag: Rule = ["true or false", (value) => typeof value === "boolean"];
const object: Rule = ["an object", isObject];
const list: Rule = ["a list", Array.isArray];
const count: Rule = ["a whole number above 0", (value) => Number.isSafeInteger(value) && Number(value) > 0];
const price: Rule = ["a number from 0", (value) => typeof value === "number" && value >= 0];
const texts: Rule = ["an object of texts", (value) => isObject(value) && Object.values(value).every(isText)];
const url: Rule = ["an address that starts with http:// or https://", isAddress];

const SHARED_RULES = { api: text, baseUrl: url, headers: texts, compat: object, samplingParams: object };
const PROVIDER_RULES = { ...SHARED_RULES, apiKey: text, authHeader: flag, models: list, modelOverrides: object };
const MODEL_RULES = {
  ...SHARED_RULES,
  id: text,
  name: text,
  contextWindow: count,
  maxTokens: count,
  reasoning: flag,
  input: list,
  thinkingLevelMap: object,
};
const PRICE_RULES = { input: price, output: price, cacheRead: price, cacheWrite: price, tiers: list };
const OAUTH_URL_RULES = { authorizationUrl: url, deviceAuthorizationUrl: url, tokenUrl: url, redirectUri: url };
const OAUTH_RULES = { ...OAUTH_URL_RULES, clientId: text, clientSecret: text, scope: text };

/** Throws the first mistake, named by `where` and its key. */
export function checkProvider(value: unknown, where: string): ProviderConfig {
  check(value, PROVIDER_RULES, where);
  const config = value as ProviderConfig;
  if (isObject(config.oauth)) check(config.oauth, OAUTH_RULES, `${where}.oauth`, ["tokenUrl"]);
  for (const [index, model] of (config.models ?? []).entries()) checkModel(model, `${where}.models[${index}]`, ["id"]);
  for (const [id, model] of Object.entries(config.modelOverrides ?? {})) {
    checkModel(model, `${where}.modelOverrides.${id}`, []);
  }
  return config;
}

function checkModel(model: Partial<ModelConfig>, where: string, required: string[]): void {
  check(model, MODEL_RULES, where, required);
  if (model.cost !== undefined) check(model.cost, PRICE_RULES, `${where}.cost`);
  for (const tier of model.cost?.tiers ?? []) {
    check(tier, PRICE_RULES, `${where}.cost.tiers`, ["input", "output", "cacheRead", "cacheWrite"]);
  }
}

function check(value: unknown, rules: Record<string, Rule>, where: string, required: string[] = []): void {
  if (!isObject(value)) throw new Error(`${where} must be an object.`);
  for (const [key, [expected, accepts]] of Object.entries(rules)) {
    // Ignoring `baseURL` or `base_url` would send the user's code to the vendor in place of their own gateway.
    const lookalike = Object.keys(value).find((one) => one.replace(/[_-]/g, "").toLowerCase() === key.toLowerCase());
    if (lookalike && !(key in value)) throw new Error(`${where}.${lookalike} must be spelled ${key}.`);
    if (value[key] === undefined ? required.includes(key) : !accepts(value[key])) {
      throw new Error(`${where}.${key} must be ${expected}.`);
    }
  }
}
