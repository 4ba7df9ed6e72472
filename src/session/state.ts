// What a session knows besides its messages. Both readers go from the newest entry back, and stop at a recorded state.

import { toolCallsOf } from "../model/messages.ts";
import type { Usage } from "../model/types.ts";
import { type BranchState, type Entry, PINS, type Totals } from "./entries.ts";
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

/** What holds on every branch. A search of the file tells it, which spares most sessions a walk to the root. */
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

/** The facts that cover every branch: the name and the totals. */
export class Ledger {
  readonly totals: Totals = {
    userMessages: 0,
    assistantMessages: 0,
    toolCalls: 0,
    toolResults: 0,
    totalMessages: 0,
    input: 0,
    output: 0,
    cacheRead: 0,
    cacheWrite: 0,
    cost: 0,
  };
  /** Empty once cleared; undefined while no entry has told. */
  name: string | undefined;
  /** False while older entries could still change the facts. */
  complete = false;

  addNewer(entry: Entry): void {
    this.#count(entry);
    this.name = nameIn(entry) ?? this.name;
  }

  /** Passes entries through, newest first, and counts them on the way. */
  *countBack(entries: Iterable<Entry>): Generator<Entry> {
    // One entry is held back, so that a reader who stops at the very first one leaves the ledger complete.
    let held: Entry | undefined;
    for (const entry of entries) {
      if (held) yield held;
      if (!this.complete) this.#addOlder(entry);
      held = entry;
    }
    this.complete = true;
    if (held) yield held;
  }

  #addOlder(entry: Entry): void {
    this.#count(entry);
    this.name ??= nameIn(entry);
    const before = entry.totalsBefore;
    if (!before) return;
    for (const key of Object.keys(this.totals) as (keyof Totals)[]) this.totals[key] += Number(before[key]) || 0;
    this.complete = true;
  }

  #count(entry: Entry): void {
    const holder = entry.type === "message" ? entry.message : entry;
    if ("usage" in holder && holder.usage) this.#spend(holder.usage);
    if (entry.type !== "message" || entry.message.role === "system") return;
    const { message } = entry;
    this.totals.totalMessages++;
    if (message.role === "user") this.totals.userMessages++;
    if (message.role === "toolResult") this.totals.toolResults++;
    if (message.role !== "assistant") return;
    this.totals.assistantMessages++;
    this.totals.toolCalls += toolCallsOf(message).length;
  }

  #spend(usage: Usage): void {
    for (const kind of ["input", "output", "cacheRead", "cacheWrite"] as const)
      this.totals[kind] += Number(usage[kind]) || 0;
    this.totals.cost += Number(usage.cost?.total) || 0;
  }
}

export function latestName(store: SessionStore): string {
  for (const entry of store.newestFirst('"session_info"')) if (entry.type === "session_info") return entry.name ?? "";
  return "";
}

export function nameIn(entry: Entry): string | undefined {
  if (entry.type === "session_info") return entry.name ?? "";
  return typeof entry.sessionName === "string" ? entry.sessionName : undefined;
}
