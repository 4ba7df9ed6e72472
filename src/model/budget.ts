// Token estimates, and the budgets that scale with a model's window.

import type { Model } from "./types.ts";

export interface Budget {
  /** Room kept free for the reply: compaction starts above `contextWindow - reserve`. */
  reserve: number;
  /** Recent messages that compaction keeps whole. */
  keptTail: number;
  /** The user's own words that compaction carries over. */
  userWords: number;
  /** The most that one tool result may hold. */
  toolOutputBytes: number;
}

export function budgetFor({ contextWindow }: Pick<Model, "contextWindow">): Budget {
  const share = (part: number, most: number): number => Math.min(Math.floor(contextWindow * part), most);
  return {
    reserve: share(0.2, 32_000),
    keptTail: share(0.2, 20_000),
    userWords: share(0.1, 20_000),
    toolOutputBytes: share(0.5, 50 * 1024),
  };
}

/** Counts bytes, so that CJK text is not taken for a third of its cost. */
export function estimateTokens(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / 4);
}
