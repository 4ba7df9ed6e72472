// Keeps the two facts that cover every branch, a session's name and its totals, without reading the whole file.
//
// This store wraps another, and counts each entry once: when it is appended, or when a reader first passes it on the
// way back from the end. A checkpoint records the totals of all lines before it, so the count is complete there. Resuming
// reads back to the last checkpoint anyway, and so costs no second pass. Only behind a checkpoint of Pi's, which records
// no totals, must the count go on to the start of the file; the next entry then records the result.

import { type Entry, type Header, type Pith, type Session, type SessionStore, toolCallsOf } from "../core.ts";
import { oneLine } from "./text.ts";

const PAUSE_EVERY_MS = 5;
const NAME_LENGTH = 200;

const COUNTS = ["userMessages", "assistantMessages", "toolCalls", "toolResults", "totalMessages"] as const;
const TOKENS = ["input", "output", "cacheRead", "cacheWrite"] as const;
export type Totals = Record<(typeof COUNTS | typeof TOKENS)[number] | "cost", number>;

/** A session that was opened over a plain store is counted afresh each time. */
export function statsIn({ store }: Session): CountingStore {
  return store instanceof CountingStore ? store : new CountingStore(store);
}

export async function renameSession(pith: Pith, wanted: string): Promise<void> {
  const name = oneLine(pith.mask(wanted), NAME_LENGTH) || undefined;
  if (name !== statsIn(pith.session).name) pith.session.append({ type: "session_info", name });
  await pith.emit({ type: "session_info_changed", name });
}

export function setLabel(session: Session, targetId: string, label = ""): void {
  session.requireEntry(targetId);
  session.append({ type: "label", targetId, label: oneLine(label) || undefined });
}

export function contextUsage(pith: Pith): { tokens: number; contextWindow: number; percent: number } | undefined {
  const { tokens } = pith.compaction.measure();
  const contextWindow = pith.model?.contextWindow;
  return contextWindow ? { tokens, contextWindow, percent: (100 * tokens) / contextWindow } : undefined;
}

export class CountingStore implements SessionStore {
  readonly header: Header;
  readonly #totals = Object.fromEntries([...COUNTS, ...TOKENS, "cost"].map((key) => [key, 0])) as Totals;
  /** Empty when the session has no name, and undefined while that is not known. */
  #name: string | undefined;
  #appended = 0;
  /** How many of the entries that were there at the start are counted, from the newest back. */
  #counted = 0;
  #isComplete = false;
  #shouldRecordTotals = false;

  constructor(private readonly store: SessionStore) {
    this.header = store.header;
  }

  get file(): string | undefined {
    return this.store.file;
  }

  close(): void {
    this.store.close();
  }

  get name(): string | undefined {
    if (!this.#isComplete && this.#name === undefined) {
      const candidates = Iterator.from(this.store.newestFirst('"session_info"'));
      const named = candidates.find(({ type }) => type === "session_info");
      this.#name = (named && nameIn(named)) ?? "";
    }
    return this.#name || undefined;
  }

  get totals(): Readonly<Totals> {
    if (!this.#isComplete) for (const _ of this.#countTheRest());
    return this.#totals;
  }

  /** The totals, without holding up other work when counting takes a long read. */
  async count(): Promise<Readonly<Totals>> {
    let pauseAt = performance.now() + PAUSE_EVERY_MS;
    for (const _ of this.#isComplete ? [] : this.#countTheRest()) {
      if (performance.now() < pauseAt) continue;
      await new Promise(setImmediate);
      pauseAt = performance.now() + PAUSE_EVERY_MS;
    }
    return this.#totals;
  }

  append(entry: Entry): void {
    if (entry.type === "compaction" || this.#shouldRecordTotals) entry.totalsBefore = { ...this.totals };
    if (this.#name !== undefined && entry.type !== "session_info") entry.sessionName = this.#name;
    this.#shouldRecordTotals = false;
    this.store.append(entry);
    this.#appended++;
    addToTotals(this.#totals, entry);
    this.#name = nameIn(entry) ?? this.#name;
  }

  newestFirst(hint?: string): Iterable<Entry> {
    return hint || this.#isComplete ? this.store.newestFirst(hint) : this.#counting();
  }

  *#counting(): Generator<Entry> {
    let age = -this.#appended;
    // Each entry is yielded one step late, so a reader that stops at the file's first entry still completes the count.
    let previous: Entry | undefined;
    for (const entry of this.store.newestFirst()) {
      if (previous) yield previous;
      if (age++ === this.#counted && !this.#isComplete) this.#countOlder(entry);
      previous = entry;
    }
    this.#isComplete = true;
    if (previous) yield previous;
  }

  *#countTheRest(): Generator<Entry> {
    for (const entry of this.#counting()) {
      if (this.#isComplete) break;
      yield entry;
    }
    this.#shouldRecordTotals = true;
  }

  #countOlder(entry: Entry): void {
    this.#counted++;
    addToTotals(this.#totals, entry);
    this.#name ??= nameIn(entry);
    const before = entry.totalsBefore;
    if (!before) return;
    for (const key of Object.keys(this.#totals) as (keyof Totals)[]) this.#totals[key] += Number(before[key]) || 0;
    this.#isComplete = true;
  }
}

export function nameIn(entry: Entry): string | undefined {
  if (entry.type === "session_info") return entry.name ?? "";
  return typeof entry.sessionName === "string" ? entry.sessionName : undefined;
}

function addToTotals(totals: Totals, entry: Entry): void {
  const holder = entry.type === "message" ? entry.message : entry;
  const usage = "usage" in holder ? holder.usage : undefined;
  for (const kind of TOKENS) totals[kind] += Number(usage?.[kind]) || 0;
  totals.cost += Number(usage?.cost?.total) || 0;
  if (entry.type !== "message" || entry.message.role === "system") return;
  totals.totalMessages++;
  if (entry.message.role === "user") totals.userMessages++;
  if (entry.message.role === "toolResult") totals.toolResults++;
  if (entry.message.role !== "assistant") return;
  totals.assistantMessages++;
  totals.toolCalls += toolCallsOf(entry.message).length;
}

/** The current labels, by the id of the entry that bears each. */
export function labelsOf(session: Session): Map<string, string> {
  const labels = new Map<string, string>();
  for (const entry of session.entries()) {
    if (entry.type !== "label") continue;
    if (entry.label) labels.set(entry.targetId, entry.label);
    else labels.delete(entry.targetId);
  }
  return labels;
}
