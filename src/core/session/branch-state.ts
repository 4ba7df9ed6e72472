// The model, thinking level and pins that hold on a branch. They are read from the newest entry back, and the reading
// stops at an entry that records them all.

import { type BranchState, type Entry, PINS } from "./entries.ts";
import type { SessionStore } from "./store.ts";

/** What is `known` already is not looked for. */
export function branchStateAt(ancestors: Iterable<Entry>, known: BranchState = {}): BranchState {
  const state = { ...known };
  for (const entry of ancestors) {
    for (const { model, thinkingLevel, pins } of [stateSetBy(entry), entry.branchState ?? {}]) {
      state.model ??= model;
      state.thinkingLevel ??= thinkingLevel;
      state.pins ??= pins;
    }
    if (entry.branchState || (state.model && state.thinkingLevel && state.pins)) break;
  }
  return state;
}

/** What is the same on every branch. A quick search of the file tells it, which spares most sessions a walk to the root. */
export function sharedState(store: SessionStore): BranchState {
  const changes = [...store.newestFirst('"thinking_level_change"')];
  const levels = new Set(
    changes.flatMap((entry) => (entry.type === "thinking_level_change" ? entry.thinkingLevel : [])),
  );
  const hasPins = [...store.newestFirst(`"${PINS}"`)].some((entry) => stateSetBy(entry).pins);
  return { thinkingLevel: levels.size === 1 ? [...levels][0] : undefined, pins: hasPins ? undefined : [] };
}

function stateSetBy(entry: Entry): BranchState {
  if (entry.type === "model_change") return { model: { provider: entry.provider, modelId: entry.modelId } };
  if (entry.type === "thinking_level_change") return { thinkingLevel: entry.thinkingLevel };
  if (entry.type === "custom" && entry.customType === PINS && Array.isArray(entry.data)) return { pins: entry.data };
  if (entry.type !== "message" || entry.message.role !== "assistant") return {};
  // Pi also notes the thinking level on each reply.
  const { thinkingLevel } = entry.message as Pick<BranchState, "thinkingLevel">;
  return { model: { provider: entry.message.provider, modelId: entry.message.model }, thinkingLevel };
}
