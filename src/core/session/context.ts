// From the entries of a branch to the messages that the agent holds. The latest compaction stands for all before it.

import type { AgentMessage } from "../agent/types.ts";
import { toolCallsOf } from "../model/messages.ts";
import type { ReplyBlock } from "../model/types.ts";
import { type Entry, type EntryOf, messageIn } from "./entries.ts";

export interface ContextItem {
  /** Unknown in a tail that another program copied. */
  entryId?: string;
  message: AgentMessage;
}

/** Takes from a branch, newest first, only what its context needs, and returns that oldest first. */
export function takeSinceCheckpoint(newestFirst: Iterable<Entry>): Entry[] {
  const taken: Entry[] = [];
  let oldestNeeded: string | undefined;
  for (const entry of newestFirst) {
    taken.push(entry);
    if (entry.type === "compaction")
      oldestNeeded ??= entry.retainedTail ? entry.id : (entry.firstKeptEntryId ?? entry.id);
    if (entry.id === oldestNeeded) break;
  }
  return taken.reverse();
}

export function contextItems(branch: readonly Entry[]): ContextItem[] {
  const at = branch.findLastIndex((entry) => entry.type === "compaction");
  const checkpoint = branch[at];
  const fresh = Math.max(branch.findLastIndex(startsNewPrefix), at) + 1;
  const kept =
    checkpoint?.type === "compaction" ? [...itemsIn([checkpoint]), ...keptTail(checkpoint, branch.slice(0, at))] : [];
  const stale = [...kept, ...itemsIn(branch.slice(at + 1, fresh))];
  return inCallOrder(withEdits([...stale.map(withoutReasoning), ...itemsIn(branch.slice(fresh))], branch));
}

/** Whether requests after this entry no longer begin like those before it. */
export function startsNewPrefix(entry: Entry): boolean {
  if (entry.type === "message") return entry.message.role === "system";
  return entry.type === "compaction" || entry.type === "context_edit";
}

export function itemsIn(entries: readonly Entry[]): ContextItem[] {
  return entries.flatMap((entry) => {
    const message = messageIn(entry);
    return message ? { entryId: entry.id, message } : [];
  });
}

/** Results are stored as they finish, but belong in the order of their calls. Sorts in place. */
export function inCallOrder(items: ContextItem[]): ContextItem[] {
  for (const [index, { message }] of items.entries()) {
    if (message.role !== "assistant") continue;
    let end = index + 1;
    while (items[end]?.message.role === "toolResult") end++;
    if (end - index < 3) continue;
    const ids = toolCallsOf(message).map((call) => call.id);
    const place = (item: ContextItem): number =>
      ids.indexOf("toolCallId" in item.message ? item.message.toolCallId : "");
    const sorted = items.slice(index + 1, end).sort((a, b) => place(a) - place(b));
    for (const [offset, item] of sorted.entries()) items[index + 1 + offset] = item;
  }
  return items;
}

function keptTail(checkpoint: EntryOf<"compaction">, before: Entry[]): ContextItem[] {
  const { retainedTail, retainedIds, firstKeptEntryId: first } = checkpoint;
  if (retainedTail) return retainedTail.map((message, index) => ({ entryId: retainedIds?.[index], message }));
  // If the first kept entry was lost, the tail begins with its child.
  const start = before.findIndex((entry) => entry.id === first || entry.parentId === first);
  return start < 0 ? [] : itemsIn(before.slice(start).filter((entry) => entry.type !== "compaction"));
}

/** Models tie reasoning to everything before it, and reject it once that has changed. */
export function withoutReasoning(item: ContextItem): ContextItem {
  if (item.message.role !== "assistant") return item;
  const content = item.message.content.flatMap((block): ReplyBlock[] => {
    if (block.type === "thinking") return [];
    if (block.type === "text") return [{ type: "text", text: block.text }];
    const { thoughtSignature: _, ...call } = block;
    return [call];
  });
  return { ...item, message: { ...item.message, content } };
}

function withEdits(items: ContextItem[], branch: readonly Entry[]): ContextItem[] {
  const edits = branch.filter((entry) => entry.type === "context_edit");
  if (edits.length === 0) return items;
  const replacements = new Map(edits.map((edit) => [edit.targetId, edit.replacement]));
  return items.flatMap((item) => {
    const replacement = replacements.get(item.entryId ?? "");
    if (replacement === null) return [];
    if (replacement === undefined || !("content" in item.message)) return [item];
    const needsBlocks = item.message.role === "assistant" || item.message.role === "toolResult";
    const { content } = replacement;
    const fitted = needsBlocks && typeof content === "string" ? [{ type: "text", text: content }] : content;
    return [{ ...item, message: { ...item.message, content: fitted } as AgentMessage }];
  });
}
