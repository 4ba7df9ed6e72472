// Stubs are stored as a checkpoint whose tail is the whole conversation, so a resume need not read the old results.
//
//   before   user, call, [40 KB of output], call, [9 KB of output], call, [latest output]
//   after    user, call, [stub],            call, [stub],           call, [latest output]
//
// Each such step changes the start of the request and so empties the provider's cache. It is therefore taken rarely,
// and for all old results at once.

import type { ContextItem, Hooks, Pith } from "../../core.ts";
import { budgetFor, carriedSoFar, chooseTail, contextItems, sizeOf, textOf, withoutReasoning } from "../../core.ts";

/** The step is worth taking when it leaves this share of the messages' room free. */
const MIN_FREED_SHARE = 1 / 3;
/** A result this short is about as cheap as its stub. */
const MAX_KEPT_LENGTH = 160;
const EXCERPT_LENGTH = 60;
/** A result may end in a note that still matters, such as an exit code or a job's number. Where a page goes on does not. */
const LAST_NOTE = /\n(\[(?!.*offset=).{1,200}\])$/;

/** Nothing when stubs would not bring the context well below `limit` tokens. */
export function stubCheckpoint(pith: Pith, limit: number): Hooks["context_full"]["checkpoint"] {
  const { session } = pith;
  const size = pith.compaction.measure();
  const items = contextItems(session.recent).filter(({ message }) => message.role !== "compactionSummary");
  const recent = chooseTail(items, budgetFor({ contextWindow: limit }).keptTail, Infinity);
  const old = items.slice(0, items.length - recent.length);
  const tail = [...old.map(stubOf), ...recent].map(withoutReasoning);

  const estimateAfter = size.messageTokens - sizeOf(items) + sizeOf(tail);
  // The provider's count is shared out as the estimate is, since text is often denser than estimated.
  const density = size.tokens / (size.prefixTokens + size.messageTokens);
  if (estimateAfter > (limit / density - size.prefixTokens) * (1 - MIN_FREED_SHARE)) return undefined;

  return {
    type: "compaction",
    summary: session.recent.findLast((entry) => entry.type === "compaction")?.summary ?? "",
    tokensBefore: size.tokens,
    tokensAfter: size.prefixTokens + estimateAfter,
    firstKeptEntryId: tail.find((item) => item.entryId)?.entryId,
    retainedTail: tail.map((item) => item.message),
    retainedIds: tail.map((item) => item.entryId ?? ""),
    details: carriedSoFar(session),
  };
}

function stubOf(item: ContextItem): ContextItem {
  const { message } = item;
  if (message.role !== "toolResult") return item;
  const text = textOf(message.content).trim();
  const hasImage = message.content.some((block) => block.type === "image");
  if (text.length <= MAX_KEPT_LENGTH && !hasImage) return item;

  const start = text.slice(0, EXCERPT_LENGTH).replace(/\s+/g, " ").toWellFormed();
  const what = message.isError ? "error" : hasImage ? "image" : "output";
  const note = LAST_NOTE.exec(text)?.[1] ?? "";
  const stub = `[Old ${what}, removed to save room. It began: ${start}…] ${note}`.trim();
  return { ...item, message: { ...message, content: [{ type: "text", text: stub }], details: undefined } };
}
