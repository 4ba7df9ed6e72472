// What `pith doctor` says of providers, keys and local servers. It shows no secret, and asks no cloud vendor anything.

import { statSync } from "node:fs";
import type { Env, Finding, Model, Pith } from "../../core.ts";
import { buildModel, connectionFailure, isSelfHosted, nameOf, send } from "../../core.ts";
import { attempt } from "../../shared/findings.ts";
import { plural } from "../../shared/text.ts";
import { NO_SOCKS, withNetworkAdvice } from "./failures.ts";
import { localAddresses, withServedWindow } from "./local/discovery.ts";
import type { AllModels } from "./models.ts";

const SMALL_WINDOW = 16_384;
const PROXY_VARIABLES = /^(https?|all|no)_proxy$/i;

export async function checkSetUp(pith: Pith, models: AllModels, findings: Finding[]): Promise<void> {
  const broken = [
    ...(await attempt("models.json", () => void models.providerNames())),
    ...(await attempt("auth.json", () => void models.keys.storedNames())),
  ];
  const rest = broken.length > 0 ? [] : [...(await checkProviders(models)), ...(await checkDefaultModel(pith))];
  findings.push(...broken, ...checkAuthFileMode(models), ...checkProxy(models.env), ...rest);
}

function checkAuthFileMode({ keys: { path } }: AllModels): Finding[] {
  const isShared = (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077;
  return isShared ? [["problem", "auth.json", `Other users can read it. Run: chmod 600 ${path}`]] : [];
}

/** Only the names: a proxy's address may hold a password. */
function checkProxy(env: Env): Finding[] {
  const names = Object.keys(env).filter((name) => PROXY_VARIABLES.test(name) && env[name]);
  if (names.length === 0) return [];
  const inUse = env.https_proxy || env.HTTPS_PROXY || env.all_proxy || env.ALL_PROXY;
  if (inUse?.startsWith("socks")) return [["problem", "proxy", NO_SOCKS]];
  return [["note", "proxy", `${names.join(", ")} set; loopback is always reached directly`]];
}

async function checkProviders(models: AllModels): Promise<Finding[]> {
  await models.discover();
  const names = models.providerNames();
  const findings: Finding[] = [];
  const used = names.filter((name) => !models.isUnused(name));
  for (const name of used) findings.push(...(await attempt(name, () => checkProvider(models, name))));

  for (const name of models.keys.storedNames()) findings.push(...checkStored(models, name));
  const unset = names
    .filter((name) => !used.includes(name))
    .flatMap((name) => models.requireConfig(name).keyVariables?.[0] ?? []);
  if (unset.length > 0) findings.push(["note", "not set", unset.join(", ")]);
  const searched = localAddresses(models).join(", ");
  if (searched && models.servers.size === 0) findings.push(["note", "local servers", `none at ${searched}`]);
  return findings;
}

function checkStored(models: AllModels, name: string): Finding[] {
  if (models.keys.source(name, {})?.from !== "auth.json") {
    return [["problem", "auth.json", `"${name}" holds no "key", so it is not used. Run \`pith login ${name}\`.`]];
  }
  return models.config(name) ? [] : [["note", "auth.json", `"${name}" is not the name of a provider here.`]];
}

async function checkProvider(models: AllModels, name: string): Promise<Finding[]> {
  const vendor = models.requireConfig(name);
  const server = models.servers.get(name);
  const problem = models.problem(name);
  if (problem) throw new Error(problem);
  const listed = models.modelsOf(name);
  const sample = listed[0] ?? buildModel(name, vendor, "");
  for (const model of listed) await models.protocolOf(model);
  // This runs a key's command, and renews a sign-in that has expired.
  await models.authorize(sample);

  const from = models.keys.source(name, vendor)?.from;
  const key = from ? `key from ${from}` : "no key";
  const found: Finding = ["ok", name, `${plural(listed.length, "model")} at ${new URL(sample.baseUrl).origin}, ${key}`];
  if (!server && isSelfHosted(sample.baseUrl)) await requireReachable(sample);
  const empty = models.whyEmpty(name);
  if (empty) return [[server?.problem ? "problem" : "note", name, empty]];
  if (!isSelfHosted(sample.baseUrl)) return [found];
  const windows = listed.map(async (model) => checkWindow(server ? model : await withServedWindow(models, model)));
  const warning: Finding[] = server?.warning ? [["note", name, server.warning]] : [];
  return [found, ...warning, ...(await Promise.all(windows)).flat()];
}

async function requireReachable(model: Model): Promise<void> {
  await send(`${model.baseUrl}/models`, { signal: AbortSignal.timeout(3000) }).catch((error) => {
    throw withNetworkAdvice(connectionFailure(error, model), model);
  });
}

function checkWindow(model: Model | undefined): Finding[] {
  if (!model || model.guessed?.includes("contextWindow")) return [];
  const size = `a window of ${model.contextWindow} tokens`;
  if (model.contextWindow >= SMALL_WINDOW) return [["ok", nameOf(model), size]];
  return [["note", nameOf(model), `${size}, so pith will compact often. Load it with ${SMALL_WINDOW} or more.`]];
}

function checkDefaultModel({ models, modelChoice }: Pith): Promise<Finding[]> {
  return attempt("default model", async () => {
    const model = (await modelChoice.usual())?.model;
    const problem = model ? models.problem(model.provider) : models.advice();
    if (!model || problem) throw new Error(problem);
    return [["ok", "default model", nameOf(model)]];
  });
}
