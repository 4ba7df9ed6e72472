// `pith doctor`: what pith finds, and what is wrong with it. It shows no secret, and asks no cloud vendor anything.

import { statSync } from "node:fs";
import { join } from "node:path";
import { version } from "../../package.json";
import type { Place } from "../app/options.ts";
import { readConfig } from "../io/config-file.ts";
import { messageOf } from "../io/errors.ts";
import { writeOut } from "../io/stdio.ts";
import { nameOf, noModelAdvice, usualChoice, whyEmpty } from "../model/choose.ts";
import { buildModel } from "../model/config.ts";
import { localAddresses, measure } from "../model/discovery.ts";
import { connectionFailure, NO_SOCKS } from "../model/failures.ts";
import { isSelfHosted, send } from "../model/http.ts";
import { Models } from "../model/models.ts";
import { authorize, protocolOf } from "../model/request.ts";
import type { Model } from "../model/types.ts";
import type { Settings } from "../resources/settings.ts";
import { mergeSettings, readSettings } from "../resources/settings-file.ts";
import { describeSandbox } from "../safety/sandbox/describe.ts";
import { columns } from "../text/columns.ts";

type Finding = [verdict: "ok" | "note" | "problem", subject: string, words: string];

const SMALL_WINDOW = 16_384;
const PROXY_VARIABLES = /^(https?|all|no)_proxy$/i;

export async function doctor(_args: string[], place: Place): Promise<number> {
  const models = new Models(place);
  const findings: Finding[] = [["ok", "pith", `${version}, with its files in ${place.home}`]];
  const warn = (words: string): void => void findings.push(["problem", "settings.json", words]);
  const settings = mergeSettings(readSettings(join(place.home, "settings.json"), warn), undefined, warn);

  const broken = [
    ...(await attempt("models.json", () => void models.providerNames())),
    ...(await attempt("auth.json", () => void models.credentials.storedNames())),
  ];
  findings.push(...broken, ...authFileMode(models), ...proxies(place));
  for (const file of ["mcp.json", "keybindings.json"]) {
    findings.push(...(await attempt(file, () => void readConfig(join(place.home, file)))));
  }
  const sandbox = await describeSandbox();
  findings.push([sandbox.available ? "ok" : "note", "sandbox", sandbox.text]);
  if (broken.length === 0) findings.push(...(await providers(models)), ...(await usualModel(models, settings)));

  writeOut(columns(findings));
  return findings.some(([verdict]) => verdict === "problem") ? 1 : 0;
}

/** A check that throws has found a problem. */
async function attempt(subject: string, check: () => Promise<Finding[]> | undefined): Promise<Finding[]> {
  try {
    return (await check()) ?? [];
  } catch (error) {
    return [["problem", subject, messageOf(error)]];
  }
}

function authFileMode({ credentials: { path } }: Models): Finding[] {
  const isShared = (statSync(path, { throwIfNoEntry: false })?.mode ?? 0) & 0o077;
  return isShared ? [["problem", "auth.json", `Other users can read it. Run: chmod 600 ${path}`]] : [];
}

/** Only the names: a proxy's address may hold a password. */
function proxies({ env }: Place): Finding[] {
  const names = Object.keys(env).filter((name) => PROXY_VARIABLES.test(name) && env[name]);
  if (names.length === 0) return [];
  const inUse = env.https_proxy || env.HTTPS_PROXY || env.all_proxy || env.ALL_PROXY;
  if (inUse?.startsWith("socks")) return [["problem", "proxy", NO_SOCKS]];
  return [["note", "proxy", `${names.join(", ")} set; loopback is always reached directly`]];
}

async function providers(models: Models): Promise<Finding[]> {
  await models.discover();
  const isUnused = (name: string): boolean => {
    const vendor = models.requireVendor(name);
    return Boolean(vendor.keyVariables && models.problem(name) && !models.credentials.source(name, vendor));
  };
  const names = models.providerNames();
  const findings: Finding[] = [];
  const used = names.filter((name) => !isUnused(name));
  for (const name of used) findings.push(...(await attempt(name, () => provider(models, name))));

  for (const name of models.credentials.storedNames()) findings.push(...storedEntry(models, name));
  const unset = names.filter(isUnused).map((name) => models.requireVendor(name).keyVariables?.[0]);
  if (unset.length > 0) findings.push(["note", "not set", unset.join(", ")]);
  const searched = localAddresses(models).join(", ");
  if (searched && models.servers.size === 0) findings.push(["note", "local servers", `none at ${searched}`]);
  return findings;
}

function storedEntry(models: Models, name: string): Finding[] {
  if (models.credentials.source(name, {})?.from !== "auth.json") {
    return [["problem", "auth.json", `"${name}" holds no "key", so it is not used. Run \`pith login ${name}\`.`]];
  }
  return models.vendor(name) ? [] : [["note", "auth.json", `"${name}" is not the name of a provider here.`]];
}

async function provider(models: Models, name: string): Promise<Finding[]> {
  const vendor = models.requireVendor(name);
  const server = models.servers.get(name);
  const problem = models.problem(name);
  if (problem) throw new Error(problem);
  const listed = models.modelsOf(name);
  const sample = listed[0] ?? buildModel(name, vendor, "");
  for (const model of listed) await protocolOf(model);
  // This runs a key's command, and renews a sign-in that has expired.
  await authorize(models, sample);

  const from = models.credentials.source(name, vendor)?.from;
  const count = listed.length === 1 ? "1 model" : `${listed.length} models`;
  const key = from ? `key from ${from}` : "no key";
  const found: Finding = ["ok", name, `${count} at ${new URL(sample.baseUrl).origin}, ${key}`];
  if (!server && isSelfHosted(sample.baseUrl)) await knock(sample);
  const empty = whyEmpty(models, name);
  if (empty) return [[server?.problem ? "problem" : "note", name, empty]];
  if (!isSelfHosted(sample.baseUrl)) return [found];
  const windows = await Promise.all(
    listed.map(async (model) => windowOf(model, server ? model : await measure(models, model))),
  );
  return [found, ...windows.flat()];
}

async function knock(model: Model): Promise<void> {
  await send(`${model.baseUrl}/models`, { signal: AbortSignal.timeout(3000) }).catch((error) => {
    throw connectionFailure(error, model);
  });
}

function windowOf(model: Model, served: Model | undefined): Finding[] {
  if (!served || served.guessed?.includes("contextWindow")) return [];
  const size = `a window of ${served.contextWindow} tokens`;
  if (served.contextWindow >= SMALL_WINDOW) return [["ok", nameOf(model), size]];
  return [["note", nameOf(model), `${size}, so pith will compact often. Load it with ${SMALL_WINDOW} or more.`]];
}

function usualModel(models: Models, settings: Settings): Promise<Finding[]> {
  return attempt("default model", async () => {
    const model = (await usualChoice(models, settings))?.model;
    const problem = model ? models.problem(model.provider) : noModelAdvice(models);
    if (!model || problem) throw new Error(problem);
    return [["ok", "default model", nameOf(model)]];
  });
}
