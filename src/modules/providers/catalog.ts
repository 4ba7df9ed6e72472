// Reads the embedded table of today's coding models.

import { type Model, type ModelConfig, THINKING_LEVELS } from "../../core.ts";
import table from "./catalog.txt";

/** A provider's models, as models.json would list them. */
export function catalogModels(provider: string): ModelConfig[] {
  // A ChatGPT plan has OpenAI's models at a flat rate.
  if (provider === "chatgpt") return catalogModels("openai").map((model) => ({ ...model, cost: undefined }));
  const rows = table.split("\n").filter((row) => row.startsWith(`${provider}/`));
  return rows.map((row) => {
    const [name = "", window, output, input = "", levels = "", prices = "", ...tiers] = row.trim().split(/ +/);
    return {
      id: name.slice(provider.length + 1),
      contextWindow: Number(window),
      maxTokens: Number(output),
      input: input.split(",") as Model["input"],
      reasoning: levels !== "-",
      thinkingLevelMap: readLevels(levels),
      cost: { ...readPrices(prices), tiers: tiers.length > 0 ? tiers.map(readTier) : undefined },
    };
  });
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
