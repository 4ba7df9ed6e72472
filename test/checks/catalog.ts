// Renews src/modules/providers/catalog.txt: new models are added, retired ones go, and the order of the rest stays.
//
//   npm install --prefix /tmp/catalog @earendil-works/pi-ai
//   bun test/checks/catalog.ts /tmp/catalog/node_modules/@earendil-works/pi-ai

import { join } from "node:path";
import { THINKING_LEVELS } from "../../src/core/model/thinking.ts";
import { bareId } from "../../src/modules/providers/catalog.ts";
import { VENDORS } from "../../src/modules/providers/vendors.ts";

const source = process.argv[2];
if (!source) throw new Error("Give the folder of the npm package @earendil-works/pi-ai.");
const target = Bun.file(join(import.meta.dir, "../../src/modules/providers/catalog.txt"));

/** The models that can be reached over the protocol that pith speaks with the provider. */
const REACHABLE = { google: /^gem/, azure: /^(gpt|chat)/, "amazon-bedrock": /^anthropic\./ };

/** The source lists only models that call tools. */
async function sourceModels(provider) {
  const byApi = await Bun.file(join(source, `dist/providers/data/${provider}.json`)).json();
  const all = Object.values(byApi).flatMap((models) => Object.values(models));
  return all.filter(
    ({ id, type }) => type === "chat" && !/[:-]batch$/.test(id) && (REACHABLE[provider]?.test(id) ?? true),
  );
}

/** The source has Qwen only as a flat-rate plan, so its prices come from a gateway that resells it. */
async function qwenModels() {
  const resold = await sourceModels("vercel-ai-gateway");
  const own = (await sourceModels("qwen-token-plan")).filter(({ id }) => id.startsWith("qwen"));
  return own.map((model) => ({
    ...model,
    cost: resold.find(({ id }) => id === `alibaba/${model.id}`)?.cost ?? model.cost,
  }));
}

function levelsOf({ reasoning, thinkingLevelMap: map = {} }) {
  if (!reasoning) return "-";
  const offered = THINKING_LEVELS.filter((level) => (/xhigh|max/.test(level) ? map[level] : map[level] !== null));
  return (
    offered.map((level) => (map[level] && map[level] !== level ? `${level}=${map[level]}` : level)).join(",") || "-"
  );
}

function rowOf(provider, model) {
  // A router's price is given as a negative number.
  const prices = (cost) =>
    [cost.input, cost.output, cost.cacheRead, cost.cacheWrite].map((one) => Math.max(one, 0)).join("/");
  const tiers = (model.cost.tiers ?? []).map((tier) => `${tier.inputTokensAbove}:${prices(tier)}`);
  const input = model.input.filter((kind) => kind === "text" || kind === "image").join(",");
  const limits = [model.contextWindow, model.maxTokens];
  return [`${provider}/${model.id}`, ...limits, input, levelsOf(model), prices(model.cost), ...tiers].join(" ");
}

const lines = (await target.text()).split("\n");
const names = lines.map((line) => line.split(" ")[0]);
const bareIds = names.map(bareId);

async function blockOf(provider) {
  const models = await (provider === "qwen" ? qwenModels() : sourceModels(provider));
  // A new row of a gateway takes its rank from the maker's own.
  const place = ({ id }) =>
    names.indexOf(`${provider}/${id}`) + 1 || names.length + (bareIds.indexOf(bareId(id)) + 1 || names.length);
  // The tilde puts a model before its variants, whose ids are longer.
  const newestFirst = models.sort((a, b) => (`${a.id}~` < `${b.id}~` ? 1 : -1));
  return newestFirst.sort((a, b) => place(a) - place(b)).map((model) => rowOf(provider, model));
}

const { version } = await Bun.file(join(source, "package.json")).json();
const head = lines
  .filter((line) => line.startsWith("#"))
  .map((line) => line.replace(/pi-ai [\d.]+/, `pi-ai ${version}`));
const blocks = await Promise.all(
  Object.keys(VENDORS)
    .filter((name) => name !== "chatgpt")
    .map(blockOf),
);
await target.write(
  [head, ...blocks]
    .map((block) => `${block.join("\n")}\n\n`)
    .join("")
    .slice(0, -1),
);
