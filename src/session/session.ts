// A conversation as a tree that only grows. A new entry hangs under the leaf, and `moveTo` picks another leaf.
// Only the active branch back to its checkpoint is held in memory; anything older is read when someone asks.
//
// The core is entries.ts, store.ts, this file and context.ts, then compaction/plan.ts. The rest serves them:
// walk, state and prefix read a branch; file-store, file and parse put it on disk; folder and listing find it again.

import type { AgentMessage } from "../agent/types.ts";
import { contextItems, takeSinceCheckpoint } from "./context.ts";
import {
  type BranchState,
  type Entry,
  type Header,
  isMove,
  MOVE,
  type NewEntry,
  newEntryId,
  newHeader,
  type Totals,
} from "./entries.ts";
import { type Prefix, prefixAfter, systemMessageFor } from "./prefix.ts";
import { branchStateAt, Ledger, latestName, sharedState } from "./state.ts";
import { MemoryStore, type SessionStore } from "./store.ts";
import { ancestry, wholeTree } from "./walk.ts";

const PAUSE_EVERY_MS = 5;

export interface SessionContext extends Omit<BranchState, "pins"> {
  messages: AgentMessage[];
}

export class Session {
  readonly #store: SessionStore;
  #recent: Entry[] = [];
  #prefix: Prefix | undefined;
  readonly #ledger = new Ledger();
  /** The first pass over the store, paused where loading stopped. */
  readonly #uncounted: Iterator<Entry>;
  /** These two took a read far back, so the next entry records what was found. */
  #recounted = false;
  #olderState: BranchState | undefined;
  #tree: Map<string, Entry> | undefined;

  static inMemory(cwd: string): Session {
    return new Session(new MemoryStore(newHeader(cwd)));
  }

  constructor(store: SessionStore) {
    this.#store = store;
    const [newest] = store.newestFirst();
    this.#ledger.complete = newest === undefined;
    // The ledger counts along with the first pass, so that resuming parses each line once.
    this.#uncounted = this.#ledger.countBack(store.newestFirst());
    // Lent without its `return`, which would end it.
    const passes: Iterable<Entry>[] = [Iterator.from({ next: () => this.#uncounted.next() })];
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
    if (!this.#ledger.complete) this.#ledger.name ??= latestName(this.#store);
    return this.#ledger.name || undefined;
  }

  get totals(): Readonly<Totals> {
    this.#countUntil(Infinity);
    return this.#ledger.totals;
  }

  /** Makes `totals` instant, without holding up other work if that takes a long read. */
  async count(): Promise<void> {
    while (!this.#countUntil(performance.now() + PAUSE_EVERY_MS)) await new Promise(setImmediate);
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

  /** Returns the new entry's id. A copy of an entry passes the id and the time that it had. */
  append(body: NewEntry, id = newEntryId(), timestamp = new Date().toISOString()): string {
    const entry: Entry = Object.assign({ type: body.type, id, parentId: this.leafId, timestamp }, body);
    this.#write(entry);
    this.#prefix = prefixAfter(this.#prefix, entry);
    while (this.#recent.length > 0 && this.#recent.at(-1)?.id !== entry.parentId) this.#recent.pop();
    this.#recent.push(entry);
    if (entry.type === "compaction") {
      this.#load(this.ancestors());
      this.#tree = undefined;
    }
    return id;
  }

  appendMessage(message: AgentMessage): string {
    if (message.role !== "custom") return this.append({ type: "message", message });
    const { customType, content, display, details } = message;
    return this.append({ type: "custom_message", customType, content, display, details });
  }

  /** Null starts a new root. The move is an entry too, so it survives a restart. */
  moveTo(id: string | null): void {
    if (id === this.leafId) return;
    if (id !== null) this.requireEntry(id);
    const move = newEntryId();
    this.#olderState = undefined;
    this.#write({ type: "custom", id: move, parentId: id, timestamp: new Date().toISOString(), customType: MOVE });
    this.#load(this.#ancestry(move));
  }

  setPrefix(prefix: Prefix): void {
    this.append({ type: "message", message: systemMessageFor(prefix, this.#prefix) });
  }

  /** The leaf and its ancestors, newest first. The store is read only if the caller goes on past the checkpoint. */
  *ancestors(): Generator<Entry> {
    yield* this.#recent.toReversed();
    const [oldest] = this.#recent;
    if (oldest?.parentId) yield* this.#ancestry(oldest.parentId);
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

  /** Adds what lets a later reader stop here: at a checkpoint, and after a read that had to go far back. */
  #write(entry: Entry): void {
    const isCheckpoint = entry.type === "compaction";
    if (isCheckpoint) {
      entry.firstKeptEntryId ??= this.#firstOfTail(entry.retainedTail?.length) ?? entry.id;
      entry.systemMessage ??= this.#prefix && systemMessageFor(this.#prefix);
    }
    if (isCheckpoint || this.#olderState) {
      entry.branchState = {
        model: this.#latest("model"),
        thinkingLevel: this.#latest("thinkingLevel"),
        pins: this.pins,
      };
    }
    if (isCheckpoint || this.#recounted) entry.totalsBefore = { ...this.totals };
    if (this.#ledger.name !== undefined && entry.type !== "session_info") entry.sessionName = this.#ledger.name;
    this.#olderState = undefined;
    this.#recounted = false;
    this.#store.append(entry);
    this.#ledger.addNewer(entry);
    this.#tree?.set(entry.id, entry);
  }

  #firstOfTail(length = 0): string | undefined {
    return length > 0 ? contextItems(this.#recent).at(-length)?.entryId : undefined;
  }

  #latest<Key extends keyof BranchState>(key: Key): BranchState[Key] {
    const near = branchStateAt(this.#recent.toReversed())[key];
    const older = this.#recent[0]?.parentId;
    if (near !== undefined || !older || this.#recent.some((entry) => entry.branchState)) return near;
    this.#olderState ??= branchStateAt(this.#ancestry(older), sharedState(this.#store));
    return this.#olderState[key];
  }

  #ancestry(id: string | null): Iterable<Entry> {
    return ancestry(() => (this.#tree ? this.entries().reverse() : this.#store.newestFirst()), id);
  }

  #wholeTree(): Map<string, Entry> {
    this.#tree ??= wholeTree([...this.#store.newestFirst()]);
    return this.#tree;
  }

  /** Reads on only where the checkpoint is another program's. False if the deadline came first. */
  #countUntil(deadline: number): boolean {
    while (!this.#ledger.complete) {
      if (performance.now() > deadline) return false;
      this.#uncounted.next();
      this.#recounted = true;
    }
    return true;
  }
}
