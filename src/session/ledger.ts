// The facts that cover a whole session, every branch included: its name and its totals.

import { toolCallsOf } from "../model/messages.ts";
import type { Usage } from "../model/types.ts";
import type { Entry, Totals } from "./entries.ts";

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

export function nameIn(entry: Entry): string | undefined {
  if (entry.type === "session_info") return entry.name ?? "";
  return typeof entry.sessionName === "string" ? entry.sessionName : undefined;
}
