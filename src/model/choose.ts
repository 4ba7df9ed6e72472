// From what the user typed, or from nothing, to a model. Local servers are asked only when nothing else answers.

import { fuzzyFilter } from "../text/fuzzy.ts";
import { isSelfHosted } from "./http.ts";
import type { Models } from "./models.ts";
import { isThinkingLevel } from "./thinking.ts";
import type { Model, ThinkingLevel } from "./types.ts";
import { isLocalName, notRunning } from "./vendors.ts";

export interface Choice {
  model: Model;
  thinkingLevel?: ThinkingLevel;
}

export function nameOf({ provider, id }: Pick<Model, "provider" | "id">): string {
  return `${provider}/${id}`;
}

/** What the settings name, or else the first model that can be used. */
export async function usualChoice(
  models: Models,
  { defaultProvider: provider, defaultModel: id }: { defaultProvider?: string; defaultModel?: string },
): Promise<Choice | undefined> {
  if (id) return chooseModel(models, provider ? nameOf({ provider, id }) : id);
  const model = await defaultModel(models, provider);
  return model && { model };
}

/** The first model of `provider`, or else of the first provider that can be used. */
export async function defaultModel(models: Models, given?: string): Promise<Model | undefined> {
  const provider = given ?? models.providerNames().find((name) => canBeDefault(models, name));
  if (!provider) return models.discover().then(() => models.available()[0]);
  await reach(models, provider);
  if (models.modelsOf(provider).length === 0) await models.discover(provider);
  return models.modelsOf(provider)[0];
}

/** The user's own server keeps its place though it has yet to be asked for its models, so no vendor takes over. */
function canBeDefault(models: Models, name: string): boolean {
  if (models.problem(name)) return false;
  return models.modelsOf(name).length > 0 || (isAskedForModels(models, name) && !models.servers.has(name));
}

function isAskedForModels(models: Models, name: string): boolean {
  return isSelfHosted(models.requireVendor(name).baseUrl ?? "");
}

/** What to tell someone who has no model. */
export function noModelAdvice(models: Models): string {
  const own = models.providerNames().filter((name) => !models.requireVendor(name).keyVariables);
  const problems = own.flatMap((name) => models.problem(name) ?? whyEmpty(models, name) ?? []);
  const ways = "Run `pith login`, set a key such as ANTHROPIC_API_KEY, or start Ollama, llama.cpp, LM Studio or vLLM.";
  return `No model is set up. ${problems.length > 0 ? problems.join(" ") : ways}`;
}

/** Why a provider has no models, even after a search. */
export function whyEmpty(models: Models, name: string): string | undefined {
  if (models.modelsOf(name).length > 0) return undefined;
  const problem = models.servers.get(name)?.problem;
  if (problem) return `${name} ${problem}.`;
  if (isAskedForModels(models, name)) return `${name} named no models. Check that it runs and takes your key.`;
  return `${name} has no "models" in models.json. List them there, or name one as ${name}/ID.`;
}

/** Exactly this model, whether or not the provider lists it. Throws when there is no such provider. */
export async function exactModel(models: Models, provider: string, id: string): Promise<Model> {
  await reach(models, provider);
  const isListed = (one: string): boolean => models.modelsOf(provider).some((model) => model.id === one);
  return models.find(provider, !isListed(id) && isListed(`${id}:latest`) ? `${id}:latest` : id) as Model;
}

/** `pattern` is `provider/id`, an id, or some of a name's words in order. Any of them may end in `:level`. */
export async function chooseModel(models: Models, pattern: string): Promise<Choice> {
  const colon = pattern.lastIndexOf(":");
  const level = pattern.slice(colon + 1);
  if (colon < 0 || !isThinkingLevel(level)) return { model: await match(models, pattern.trim()) };
  return { model: await match(models, pattern.slice(0, colon).trim()), thinkingLevel: level };
}

/**
 * The models whose name holds the pattern's words in order. A number must follow the word that it is attached to, or
 * `gpt-4` would pick `gpt-5.4-mini`, and `o3` would pick `openai/gpt-6.3-astra`.
 */
export function matching(candidates: Model[], pattern: string): Model[] {
  const steps = pattern.match(/\p{L}+| ?\d+/gu)?.map((word) => (/^\d/.test(word) ? `\\W?${word}` : `.*${word.trim()}`));
  const words = new RegExp(steps?.join("") ?? "$^", "i");
  const exact = candidates.filter(({ id }) => id === pattern || id === `${pattern}:latest`);
  return exact.length > 0 ? exact : candidates.filter((model) => words.test(nameOf(model)) || words.test(model.name));
}

async function match(models: Models, pattern: string): Promise<Model> {
  const [, provider = "", id = ""] = /^([^/]+)\/(.+)$/.exec(pattern) ?? [];
  if (provider && (models.vendor(provider) || isLocalName(provider))) return matchWithin(models, provider, id);
  const known = matching(models.available(), pattern)[0];
  if (known) return known;
  await models.discover();
  const found = matching(models.available(), pattern)[0] ?? matching(models.all(), pattern)[0];
  if (found) return found;
  const near = fuzzyFilter(models.all(), pattern, (model) => model.id).slice(0, 3);
  const hint = near.length > 0 ? `Did you mean ${near.map(nameOf).join(", ")}?` : "Name any model as provider/id.";
  throw new Error(`No model matches "${pattern}". ${hint} \`pith --list-models\` shows those that pith knows.`);
}

async function matchWithin(models: Models, provider: string, id: string): Promise<Model> {
  const exact = await exactModel(models, provider, id);
  // OpenRouter's ids begin with a vendor's name.
  const resold = models.problem(provider) && models.available().find((model) => model.id === nameOf(exact));
  if (resold) return resold;
  // `anthropic/opus` is a nickname, but `openai/gpt-6` may be a model that pith has not heard of.
  const listed = models.modelsOf(provider);
  const isNickname = /^[a-z]+$/i.test(id) && !listed.some((model) => model.id === exact.id);
  return (isNickname && listed.find((model) => model.id.split(/[^a-z]+/i).includes(id))) || exact;
}

async function reach(models: Models, provider: string): Promise<void> {
  if (isLocalName(provider) && !models.vendor(provider)?.baseUrl) {
    await models.discover(provider);
    if (!models.servers.has(provider)) throw new Error(notRunning(provider));
  }
  models.requireVendor(provider);
}
