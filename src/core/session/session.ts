// A conversation is a tree that only grows. Each entry names its parent, and a new one hangs under the current leaf.
// Going back deletes nothing: `moveTo` picks another leaf, and the next entry starts a branch there. The way from the
// leaf to the root is the active branch, and the model's context is built from that branch alone.
//
//   const question = session.appendMessage(A);      A ── B
//   session.appendMessage(B);                       └─── C      the leaf is C, and the context is A, C
//   session.moveTo(question);
//   session.appendMessage(C);
//
// A compaction is an entry too: a checkpoint that stands for all before it. So only the active branch back to its
// last checkpoint is held in memory, and anything older is read from the store when someone asks for it.

import type { AgentMessage } from "../agent/types.ts";
import { branchStateAt, sharedState } from "./branch-state.ts";
import { contextItems, takeSinceCheckpoint } from "./context.ts";
import { type BranchState, type Entry, type Header, isMove, MOVE, type NewEntry, newHeader } from "./entries.ts";
import { type Prefix, prefixAfter, systemMessageFor } from "./prefix.ts";
import { MemoryStore, type SessionStore } from "./store.ts";
import { ancestry, wholeTree } from "./walk.ts";

export interface SessionContext extends Omit<BranchState, "pins"> {
  messages: AgentMessage[];
}

export class Session {
  #recent: Entry[] = [];
  #prefix: Prefix | undefined;
  /** What had to be read from behind a checkpoint of Pi's. The next entry records it, so that happens once. */
  #olderState: BranchState | undefined;
  /** Every entry by its id, once someone has asked for more than the recent ones. */
  #tree: Map<string, Entry> | undefined;

  static inMemory(cwd: string): Session {
    return new Session(new MemoryStore(newHeader(cwd)));
  }

  constructor(readonly store: SessionStore) {
    const [leaf] = store.newestFirst();
    this.#load(this.#ancestry(leaf?.id ?? null));
  }

  get header(): Header {
    return this.store.header;
  }

  get file(): string | undefined {
    return this.store.file;
  }

  get leafId(): string | null {
    return this.#recent.findLast((entry) => !isMove(entry))?.id ?? null;
  }

  /** The active branch from its checkpoint to the leaf. Unlike `branch()`, it reads nothing. */
  get recent(): readonly Entry[] {
    return this.#recent;
  }

  /** The system prompt and the tools that are in force. */
  get prefix(): Prefix | undefined {
    return this.#prefix;
  }

  get pins(): string[] {
    return this.latest("pins") ?? [];
  }

  /** Returns the new entry's id. A copy of an entry passes the id and the time that it had. */
  append(body: NewEntry, id = newEntryId(), timestamp = new Date().toISOString()): string {
    const entry: Entry = Object.assign({ type: body.type, id, parentId: this.leafId, timestamp }, body);
    this.#write(entry);
    this.#prefix = prefixAfter(this.#prefix, entry);
    // The record of a move is no parent, so it leaves the branch here.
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

  /** What holds at the leaf. Behind a checkpoint of Pi's, this may take a long read. */
  latest<Key extends keyof BranchState>(key: Key): BranchState[Key] {
    const near = branchStateAt(this.#recent.toReversed())[key];
    const older = this.#recent[0]?.parentId;
    if (near !== undefined || !older || this.#recent.some((entry) => entry.branchState)) return near;
    this.#olderState ??= branchStateAt(this.#ancestry(older), sharedState(this.store));
    return this.#olderState[key];
  }

  buildContext(): SessionContext {
    const latest = this.latest.bind(this);
    return {
      messages: contextItems(this.#recent).map((item) => item.message),
      get model() {
        return latest("model");
      },
      get thinkingLevel() {
        return latest("thinkingLevel");
      },
    };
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

  close(): void {
    this.store.close();
  }

  #load(newestFirst: Iterable<Entry>): void {
    this.#recent = takeSinceCheckpoint(newestFirst);
    this.#prefix = this.#recent.reduce<Prefix | undefined>(prefixAfter, undefined);
  }

  /** A checkpoint gets all that a later reader needs in order to stop there. */
  #write(entry: Entry): void {
    if (entry.type === "compaction") {
      const kept = entry.retainedTail?.length;
      entry.firstKeptEntryId ??= (kept && contextItems(this.#recent).at(-kept)?.entryId) || entry.id;
      entry.systemMessage ??= this.#prefix && systemMessageFor(this.#prefix);
    }
    if (entry.type === "compaction" || this.#olderState) {
      const [model, thinkingLevel] = [this.latest("model"), this.latest("thinkingLevel")];
      entry.branchState = { model, thinkingLevel, pins: this.pins };
    }
    this.#olderState = undefined;
    this.store.append(entry);
    this.#tree?.set(entry.id, entry);
  }

  #ancestry(id: string | null): Iterable<Entry> {
    return ancestry(() => (this.#tree ? this.entries().reverse() : this.store.newestFirst()), id);
  }

  #wholeTree(): Map<string, Entry> {
    this.#tree ??= wholeTree([...this.store.newestFirst()]);
    return this.#tree;
  }
}

/** 48 random bits: older entries are not in memory, so a clash could not be checked for. */
function newEntryId(): string {
  return crypto.randomUUID().slice(-12);
}
