// The shape of a provider in models.json, its checks, and how it turns into models.
// Unknown keys are ignored, but for those that are only spelled another way.

import type { JsonSchema } from "../io/schema.ts";
import { isObject } from "../io/values.ts";
import type { Model, Provider } from "./types.ts";

export type ModelConfig = Partial<Omit<Model, "provider" | "cost">> & {
  id: string;
  cost?: Partial<Model["cost"]>;
  headers?: Record<string, string>;
  /** Entries of any other type are skipped. */
  type?: "chat";
};

export interface ProviderConfig extends Partial<Pick<Model, "api" | "baseUrl" | "compat" | "samplingParams">> {
  /** A literal, `$VARIABLE` or `!command`, as is each header's value. */
  apiKey?: string;
  headers?: Record<string, string>;
  /** Send the key as a bearer token, whatever the protocol. */
  authHeader?: boolean;
  models?: ModelConfig[];
  modelOverrides?: Record<string, Partial<ModelConfig>>;
  /** From code only: answers in place of a wire protocol. */
  stream?: Provider;
}

const GUESSED_WINDOW = 128_000;
const GUESSED_REPLY_LIMIT = 16_384;
const FREE = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

const text = { type: "string" };
const object = { type: "object" };
const flag = { type: "boolean" };
const count = { type: "integer", minimum: 1, maximum: Number.MAX_SAFE_INTEGER, description: "a whole number above 0" };
const price = { type: "number", minimum: 0 };
const AN_ADDRESS = "an address that starts with http:// or https://";
export const ADDRESS = { type: "string", pattern: /^https?:\/\/[^\s/]/, description: AN_ADDRESS };
const prices = { input: price, output: price, cacheRead: price, cacheWrite: price };
const tier = { ...object, properties: prices, required: Object.keys(prices) };
const shared = {
  api: text,
  baseUrl: ADDRESS,
  headers: { ...object, additionalProperties: text },
  compat: object,
  samplingParams: object,
};
const model = {
  ...object,
  properties: {
    ...shared,
    id: text,
    name: text,
    contextWindow: count,
    maxTokens: count,
    reasoning: flag,
    input: { type: "array" },
    thinkingLevelMap: object,
    cost: { ...object, properties: { ...prices, tiers: { type: "array", items: tier } } },
  },
};

export const PROVIDER_FIELDS: Record<string, JsonSchema> = {
  ...shared,
  apiKey: text,
  authHeader: flag,
  models: { type: "array", items: { ...model, required: ["id"] } },
  modelOverrides: { ...object, additionalProperties: model },
};

export function hasAddress({ baseUrl, stream, models = [] }: ProviderConfig = {}): boolean {
  return Boolean(baseUrl || stream || models.some((model) => model.baseUrl));
}

/** `over` wins, field by field. Its models come first, and fill in from those of `base` with the same id. */
export function mergeProviders(base: ProviderConfig, over: ProviderConfig): ProviderConfig {
  const own = (over.models ?? []).filter(({ type = "chat" }) => type === "chat");
  const inherited = new Map(base.models?.map((model) => [model.id, model]));
  const models = own.map((model) => mergeFields(inherited.get(model.id) ?? model, model));
  for (const { id } of own) inherited.delete(id);
  return { ...mergeFields(base, over), models: [...models, ...inherited.values()] };
}

/** An id that the provider does not list gets cautious limits, and thinks only when the user asks it to. */
export function buildModel(provider: string, vendor: ProviderConfig, id: string): Model {
  const listed = vendor.models?.find((model) => model.id === id);
  const config = modelConfig(vendor, id);
  const guessed: Model["guessed"] = [];
  if (!config.contextWindow || (config.guessed && config.contextWindow === listed?.contextWindow)) {
    guessed.push("contextWindow");
  }
  if (!listed && config.reasoning === undefined) guessed.push("reasoning");
  return {
    id,
    name: config.name ?? id,
    provider,
    api: config.api ?? vendor.api ?? "openai-completions",
    baseUrl: (config.baseUrl ?? vendor.baseUrl ?? "").replace(/\/+$/, ""),
    reasoning: config.reasoning ?? !listed,
    input: config.input ?? (listed ? ["text"] : ["text", "image"]),
    contextWindow: config.contextWindow ?? GUESSED_WINDOW,
    maxTokens: config.maxTokens ?? GUESSED_REPLY_LIMIT,
    cost: { ...FREE, ...config.cost },
    thinkingLevelMap: config.thinkingLevelMap,
    compat: { ...vendor.compat, ...config.compat },
    samplingParams: { ...vendor.samplingParams, ...config.samplingParams },
    guessed: guessed.length > 0 ? guessed : undefined,
  };
}

export function modelConfig(vendor: ProviderConfig, id: string): ModelConfig {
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
