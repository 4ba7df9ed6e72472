// A conversation as a tree that only grows. A new entry hangs under the leaf, and `moveTo` picks another leaf.
// Only the active branch back to its checkpoint is held in memory; anything older is read when someone asks.

import type { AgentMessage } from "../agent/types.ts";
import type { ThinkingLevel } from "../model/types.ts";
import { contextItems, takeSinceCheckpoint } from "./context.ts";
import {
  type BranchState,
  type Compaction,
  type Entry,
  type Header,
  isMove,
  MOVE,
  type NewEntry,
  newEntryId,
  newHeader,
  PINS,
  type Totals,
} from "./entries.ts";
import { Ledger } from "./ledger.ts";
import { type Prefix, prefixAfter, samePrefix, systemMessageFor } from "./prefix.ts";
import { MemoryStore, type SessionStore } from "./store.ts";
import { ancestry, wholeTree } from "./walk.ts";

export interface SessionContext extends Omit<BranchState, "pins"> {
  messages: AgentMessage[];
}

export class Session {
  readonly #store: SessionStore;
  #recent: Entry[] = [];
  #prefix: Prefix | undefined;
  #ledger = new Ledger();
  /** Counting took a read of the whole store, so the next entry should record the result. */
  #recounted = false;
  #tree: Map<string, Entry> | undefined;

  static inMemory(cwd: string): Session {
    return new Session(new MemoryStore(newHeader(cwd)));
  }

  constructor(store: SessionStore) {
    this.#store = store;
    const [newest] = store.newestFirst();
    this.#ledger.complete = newest === undefined;
    // The ledger counts along with the first pass, so that resuming parses each line once.
    const passes = [this.#ledger.countBack(store.newestFirst())];
    this.#load(ancestry(() => passes.pop() ?? store.newestFirst(), newest?.id ?? null));
  }

  get header(): Header {
    return this.#store.header;
  }

  get file(): string | undefined {
    return this.#store.file;
  }

  get leafId(): string | null {
    return this.#recent.findLast((entry) => !isMove(entry))?.id ?? null;
  }

  /** The active branch from its checkpoint to the leaf. Unlike `branch()`, it reads nothing. */
  get recent(): readonly Entry[] {
    return this.#recent;
  }

  get prefix(): Prefix | undefined {
    return this.#prefix;
  }

  get name(): string | undefined {
    return (this.#ledger.name ?? this.#completeLedger().name) || undefined;
  }

  get totals(): Readonly<Totals> {
    return this.#completeLedger().totals;
  }

  get pins(): string[] {
    return this.#latest("pins") ?? [];
  }

  buildContext(): SessionContext {
    const messages = contextItems(this.#recent).map((item) => item.message);
    const latest = this.#latest.bind(this);
    // Getters, because behind another program's checkpoint these two may take a long read.
    return {
      messages,
      get model() {
        return latest("model");
      },
      get thinkingLevel() {
        return latest("thinkingLevel");
      },
    };
  }

  /** Returns the new entry's id. */
  append(entry: NewEntry): string {
    return this.adopt({ ...entry, id: newEntryId(), parentId: null, timestamp: new Date().toISOString() });
  }

  appendMessage(message: AgentMessage): string {
    if (message.role !== "custom") return this.append({ type: "message", message });
    const { customType, content, display, details } = message;
    return this.append({ type: "custom_message", customType, content, display, details });
  }

  /** Hangs an entry under the leaf with the id and time that it has, which is how a branch is copied. */
  adopt(source: Entry): string {
    const entry = this.#place(source, this.leafId);
    this.#write(entry);
    this.#prefix = prefixAfter(this.#prefix, entry);
    while (this.#recent.length > 0 && this.#recent.at(-1)?.id !== entry.parentId) this.#recent.pop();
    this.#recent.push(entry);
    if (entry.type === "compaction") {
      this.#recent = takeSinceCheckpoint(this.ancestors());
      this.#tree = undefined;
    }
    return entry.id;
  }

  /** Null starts a new root. The move is an entry too, so it survives a restart. */
  moveTo(id: string | null): void {
    if (id === this.leafId) return;
    if (id !== null) this.requireEntry(id);
    const move = { type: "custom", customType: MOVE, id: newEntryId(), parentId: id } as const;
    this.#write(this.#place({ ...move, timestamp: new Date().toISOString() }, id));
    this.#load(this.#ancestry(move.id));
  }

  setPrefix(prefix: Prefix): void {
    if (this.#prefix && samePrefix(prefix, this.#prefix)) return;
    this.append({ type: "message", message: systemMessageFor(prefix, this.#prefix) });
  }

  /** The leaf and its ancestors, newest first. The store is read only if the caller goes on past the checkpoint. */
  *ancestors(): Generator<Entry> {
    yield* this.#recent.toReversed();
    yield* this.#ancestry(this.#recent[0]?.parentId ?? null);
  }

  /** Every entry of every branch, in the order written. */
  entries(): Entry[] {
    return [...this.#wholeTree().values()];
  }

  /** From the root to an entry, compacted history included. */
  branch(id: string | null = this.leafId): Entry[] {
    this.#wholeTree();
    return [...this.#ancestry(id)].reverse();
  }

  entry(id: string): Entry | undefined {
    return this.#tree?.get(id) ?? this.#recent.findLast((entry) => entry.id === id) ?? this.#wholeTree().get(id);
  }

  requireEntry(id: string): Entry {
    const entry = this.entry(id);
    if (!entry) throw new Error(`This session has no entry ${id}.`);
    return entry;
  }

  /** The current labels, by the id of the entry that bears each. */
  labels(): Map<string, string> {
    const labels = new Map<string, string>();
    for (const entry of this.#wholeTree().values()) {
      if (entry.type !== "label") continue;
      if (entry.label) labels.set(entry.targetId, entry.label);
      else labels.delete(entry.targetId);
    }
    return labels;
  }

  close(): void {
    this.#store.close();
  }

  #load(newestFirst: Iterable<Entry>): void {
    this.#recent = takeSinceCheckpoint(newestFirst);
    this.#prefix = this.#recent.reduce<Prefix | undefined>(prefixAfter, undefined);
  }

  /** Adds what lets a later reader stop at this entry. */
  #place(source: Entry, parentId: string | null): Entry {
    const { type, id, timestamp, parentId: _parent, totalsBefore: _totals, sessionName: _name, ...body } = source;
    const entry = { type, id, parentId, timestamp, ...body } as Entry;
    if (entry.type === "compaction") Object.assign(entry, this.#checkpointFields(entry));
    if (entry.type === "compaction" || this.#recounted) entry.totalsBefore = { ...this.totals };
    if (this.#ledger.name && entry.type !== "session_info") entry.sessionName = this.#ledger.name;
    this.#recounted = false;
    return entry;
  }

  #checkpointFields(entry: Compaction & Entry): Partial<Compaction> {
    // Pi reads only `firstKeptEntryId`, so a tail that came without ids is matched to its entries.
    const tailIds = (length: number): (string | undefined)[] =>
      length > 0
        ? contextItems(this.#recent)
            .slice(-length)
            .map((item) => item.entryId)
        : [];
    const keptIds = entry.retainedIds ?? tailIds(entry.retainedTail?.length ?? 0);
    return {
      firstKeptEntryId: entry.firstKeptEntryId ?? keptIds.find(Boolean) ?? entry.id,
      systemMessage: entry.systemMessage ?? (this.#prefix && systemMessageFor(this.#prefix)),
      branchState: { model: this.#latest("model"), thinkingLevel: this.#latest("thinkingLevel"), pins: this.pins },
    };
  }

  #write(entry: Entry): void {
    this.#store.append(entry);
    this.#ledger.addNewer(entry);
    this.#tree?.set(entry.id, entry);
  }

  #latest<Key extends keyof BranchState>(key: Key): BranchState[Key] {
    for (const entry of this.ancestors()) {
      if (entry.type === "compaction" && entry.branchState) return entry.branchState[key];
      const value = stateSetBy(entry)[key];
      if (value !== undefined) return value;
    }
    return undefined;
  }

  *#ancestry(id: string | null): Generator<Entry> {
    const tree = this.#tree;
    if (!tree?.has(id ?? "")) return yield* ancestry(() => this.#store.newestFirst(), id);
    for (let entry = tree.get(id ?? ""); entry; entry = tree.get(entry.parentId ?? "")) yield entry;
  }

  #wholeTree(): Map<string, Entry> {
    this.#tree ??= wholeTree(() => this.#store.newestFirst());
    return this.#tree;
  }

  /** Reads on only where the checkpoint is another program's, or the branch began after the file did. */
  #completeLedger(): Ledger {
    if (this.#ledger.complete) return this.#ledger;
    this.#ledger = new Ledger();
    this.#ledger.countBack(this.#store.newestFirst()).some(() => this.#ledger.complete);
    this.#recounted = true;
    return this.#ledger;
  }
}

function stateSetBy(entry: Entry): BranchState {
  if (entry.type === "model_change") return { model: { provider: entry.provider, modelId: entry.modelId } };
  if (entry.type === "thinking_level_change") return { thinkingLevel: entry.thinkingLevel };
  if (entry.type === "custom" && entry.customType === PINS && Array.isArray(entry.data)) return { pins: entry.data };
  if (entry.type !== "message" || entry.message.role !== "assistant") return {};
  // Pi also notes the thinking level on each reply.
  const { provider, model, thinkingLevel }: { provider: string; model: string; thinkingLevel?: ThinkingLevel } =
    entry.message;
  return { model: { provider, modelId: model }, thinkingLevel };
}
