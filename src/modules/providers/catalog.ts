// Reads the embedded table of today's models. It has a thousand rows, so only those that are asked for are parsed.

import { type Model, type ModelConfig, THINKING_LEVELS } from "../../core.ts";
import table from "./catalog.txt";

/** By the first word of an id, the vendor that makes the model. */
const CLOSED_MAKERS: Record<string, string> = { claude: "anthropic", gpt: "openai", gemini: "google", grok: "xai" };
const OPEN_MAKERS = { deepseek: "deepseek", kimi: "moonshotai", glm: "zai", qwen: "qwen", mistral: "mistral" };

const rowsByProvider = new Map<string, Map<string, string>>();

/** By id, the provider's default first. */
export function catalogRows(provider: string): Map<string, string> {
  if (provider === "chatgpt") return catalogRows("openai");
  return rowsByProvider.getOrInsertComputed(provider, () => {
    const start = table.indexOf(`\n${provider}/`);
    const end = table.indexOf("\n\n", start);
    const rows = start < 0 ? [] : table.slice(start + 1, end < 0 ? -1 : end).split("\n");
    return new Map(rows.map((row) => [row.slice(provider.length + 1, row.indexOf(" ")), row]));
  });
}

/** The model as models.json would list it. */
export function catalogModel(provider: string, id: string): ModelConfig | undefined {
  const row = catalogRows(provider).get(id);
  if (!row) return undefined;
  const [, window, output, input = "", levels = "", prices = "", ...tiers] = row.trim().split(/ +/);
  return {
    id,
    contextWindow: Number(window),
    maxTokens: Number(output),
    input: input.split(",") as Model["input"],
    reasoning: levels !== "-",
    thinkingLevelMap: readLevels(levels),
    cost: { ...readPrices(prices), tiers: tiers.length > 0 ? tiers.map(readTier) : undefined },
  };
}

/**
 * What its maker says of a model that a gateway serves. A server of the user's own may run open weights in any way, or
 * give any model a famous name, so there the window is only a guess and nothing has a price.
 */
export function makersModel(id: string, isSelfHosted: boolean): ModelConfig | undefined {
  const bare = bareId(id);
  const makers = Object.entries(isSelfHosted ? CLOSED_MAKERS : { ...CLOSED_MAKERS, ...OPEN_MAKERS });
  const [, maker] = makers.find(([word]) => bare.startsWith(word)) ?? [];
  if (!maker) return undefined;
  const undated = bare.replace(/[-@](\d{8}|\d{4}-\d\d-\d\d)$/, "");
  const same = [...catalogRows(maker).keys()].find((one) => [bare, undated].includes(bareId(one)));
  const model = same && catalogModel(maker, same);
  return model ? { ...model, id, ...(isSelfHosted && { cost: undefined, guessed: ["contextWindow"] }) } : undefined;
}

/** The same for `claude-opus-4-6`, `anthropic/claude-opus-4.6` and `us.anthropic.claude-opus-4-6-v1:0`. */
export function bareId(id: string): string {
  const name = id.toLowerCase().replace(/^(.*\/)?([a-z]+\.)*|-v1(:0)?$/g, "");
  return name.replaceAll(".", "-");
}

/** Whether any vendor or gateway has a model of exactly this name. */
export function isCatalogId(name: string): boolean {
  return /\d/.test(name) && table.includes(`/${name} `);
}

/** Reads `off=none,low,high`. A bare `off` has no word of its own, and a level that is not named is not offered. */
function readLevels(cell: string): Model["thinkingLevelMap"] {
  const map: Record<string, string | null | undefined> = Object.fromEntries(THINKING_LEVELS.map((one) => [one, null]));
  for (const [level = "", word] of cell.split(",").map((item) => item.split("="))) {
    map[level] = word ?? (level === "off" ? undefined : level);
  }
  return map;
}

function readPrices(cell: string): Model["cost"] {
  const [input = 0, output = 0, cacheRead = 0, cacheWrite = 0] = cell.split("/").map(Number);
  return { input, output, cacheRead, cacheWrite };
}

function readTier(cell: string): Model["cost"] & { inputTokensAbove: number } {
  const [above, prices = ""] = cell.split(":");
  return { inputTokensAbove: Number(above), ...readPrices(prices) };
}
