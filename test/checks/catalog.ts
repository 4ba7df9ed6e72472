// Refreshes the figures in src/modules/providers/catalog.txt. To add a model, add a line with its name and run this.
//
//   npm install --prefix /tmp/catalog @earendil-works/pi-ai
//   bun test/checks/catalog.ts /tmp/catalog/node_modules/@earendil-works/pi-ai

import { join } from "node:path";
import { THINKING_LEVELS } from "../../src/core/model/thinking.ts";

const source = process.argv[2];
if (!source) throw new Error("Give the folder of the npm package @earendil-works/pi-ai.");
const target = Bun.file(join(import.meta.dir, "../../src/modules/providers/catalog.txt"));

async function lookUp(provider, id) {
  const byApi = await Bun.file(join(source, `dist/providers/data/${provider}.json`)).json();
  const all = Object.values(byApi).flatMap((models) => Object.values(models));
  const model = all.find((one) => one.id === id && one.type === "chat");
  if (!model) throw new Error(`${provider}/${id} is no longer in the source. Remove its line.`);
  return model;
}

/** The source has Qwen only as a flat-rate plan, so its prices come from a gateway that resells it. */
async function lookUpQwen(id) {
  const { cost } = await lookUp("vercel-ai-gateway", `alibaba/${id}`);
  return { ...(await lookUp("qwen-token-plan", id)), cost };
}

function levelsOf({ reasoning, thinkingLevelMap: map = {} }) {
  if (!reasoning) return "-";
  const offered = THINKING_LEVELS.filter((level) => (/xhigh|max/.test(level) ? map[level] : map[level] !== null));
  return offered.map((level) => (map[level] && map[level] !== level ? `${level}=${map[level]}` : level)).join(",");
}

async function rowOf(name) {
  const [provider, id] = name.split(/\/(.*)/);
  const model = await (provider === "qwen" ? lookUpQwen(id) : lookUp(provider, id));
  const prices = (cost) => [cost.input, cost.output, cost.cacheRead, cost.cacheWrite].join("/");
  const tiers = (model.cost.tiers ?? []).map((tier) => `${tier.inputTokensAbove}:${prices(tier)}`);
  const input = model.input.filter((kind) => kind === "text" || kind === "image").join(",");
  const cells = [name, model.contextWindow, model.maxTokens, input, levelsOf(model), prices(model.cost), ...tiers];
  const widths = [40, 8, 8, 11, 35, 24];
  return cells
    .map((cell, index) => String(cell).padEnd(widths[index] ?? 0))
    .join(" ")
    .trimEnd();
}

const { version } = await Bun.file(join(source, "package.json")).json();
const lines = (await target.text()).split("\n").map((line) => {
  return /^\w/.test(line) ? rowOf(line.split(" ")[0]) : line.replace(/pi-ai [\d.]+/, `pi-ai ${version}`);
});
await target.write((await Promise.all(lines)).join("\n"));
