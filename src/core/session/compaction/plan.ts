// Compaction in three steps: plan where to cut, summarise what lies before the cut, commit one checkpoint entry.
// Only the last step changes anything, so a summary that fails or is cancelled leaves the session as it was.

import type { Tool } from "../../agent/types.ts";
import { budgetFor, estimateTokens } from "../../model/budget.ts";
import { type ContextItem, contextItems, withoutReasoning } from "../context.ts";
import type { Carried } from "../entries.ts";
import type { Session } from "../session.ts";
import { addFiles, carriedSoFar, renderSummary } from "./carry.ts";
import { addQuotes, fitQuotes } from "./quotes.ts";
import { type ContextSize, measureContext } from "./size.ts";
import type { Summary, SummaryJob } from "./summarize.ts";
import { chooseTail, sizeOf } from "./tail.ts";

/** Below these, a checkpoint could not say anything useful. */
const MIN_ROOM = 2000;
const MIN_PART = 100;

export interface CompactionPlan extends SummaryJob {
  tail: ContextItem[];
  earlier: Carried;
  tokensBefore: number;
  /** The budget for the user's words. */
  quoteTokens: number;
}

/**
 * Undefined when there is nothing to summarise. Throws when what must stay cannot fit the window.
 * After an overflow the provider has refused this much, whatever the window is said to be, so the plan aims lower.
 */
export function planCompaction(session: Session, window: number, overflowed = false): CompactionPlan | undefined {
  const size = measureContext(session, session.buildContext().messages);
  const items = contextItems(session.recent).filter(isWorthKeeping);
  const pinTokens = estimateTokens(session.pins.join("\n"));
  const scaled = window / densityOf(size);
  const free = scaled - budgetFor({ contextWindow: scaled }).reserve - size.prefixTokens - pinTokens;
  const room = overflowed ? Math.min(free, Math.max(size.messageTokens * 0.8, MIN_ROOM)) : free;
  const budget = budgetFor({ contextWindow: Math.max(room, 0) });

  const tail = chooseTail(items, Math.min(budget.keptTail, sizeOf(items) / 2), Math.max(room / 2, MIN_PART));
  refuseIfTooBig(size, pinTokens, sizeOf(tail), window);
  const messages = items.slice(0, items.length - tail.length).map((item) => item.message);
  // Without older messages there is still work if a result was clipped, or the last summary was for a larger window.
  if (messages.length === 0 && size.messageTokens <= Math.max(room, sizeOf(tail) + MIN_ROOM / 4)) return undefined;

  const earlier = carriedSoFar(session);
  const part = Math.max(Math.min(budget.userWords, (room - sizeOf(tail)) / 5), MIN_PART);
  return {
    messages,
    tail,
    earlier,
    previous: earlier.narrative || undefined,
    tokensBefore: size.tokens,
    quoteTokens: part,
    summaryTokens: part * 1.5,
    pieceTokens: scaled / 2,
  };
}

/** Returns the checkpoint's id. `tools` tell which files the summarised calls touched. */
export function commitCompaction(session: Session, plan: CompactionPlan, summary: Summary, tools: Tool[]): string {
  const details: Carried = {
    narrative: summary.text,
    quotes: fitQuotes(addQuotes(plan.earlier.quotes, plan.messages), plan.quoteTokens),
    ...addFiles(plan.earlier, plan.messages, tools),
  };
  const text = renderSummary(details, session.pins, plan.quoteTokens / 2);
  const retainedTail = plan.tail.map((item) => withoutReasoning(item).message);
  return session.append({
    type: "compaction",
    summary: text,
    tokensBefore: plan.tokensBefore,
    tokensAfter: measureContext(session, []).prefixTokens + estimateTokens(text) + sizeOf(plan.tail),
    firstKeptEntryId: plan.tail.find((item) => item.entryId)?.entryId,
    retainedTail,
    retainedIds: plan.tail.map((item) => item.entryId ?? ""),
    details,
    usage: summary.usage,
  });
}

/**
 * Real tokens for each estimated one; budgets shrink by it. Text is rarely over twice as dense as the estimate:
 * a higher count comes from what compaction drops anyway, such as hidden reasoning.
 */
function densityOf({ tokens, prefixTokens, messageTokens }: ContextSize): number {
  return Math.min(Math.max(tokens / (prefixTokens + messageTokens + 1), 1), 2);
}

/** The last summary goes on as `previous`, and a failed request is no part of the conversation. */
function isWorthKeeping({ message }: ContextItem): boolean {
  return message.role !== "compactionSummary" && !(message.role === "assistant" && message.stopReason === "error");
}

function refuseIfTooBig({ prefixTokens }: ContextSize, pinTokens: number, tailTokens: number, window: number): void {
  const parts: [tokens: number, what: string, remedy: string][] = [
    [prefixTokens, "The system prompt and tools take", "Shorten AGENTS.md or turn off tools"],
    [pinTokens, "The pinned text takes", "Remove some with /pin"],
    [tailTokens, "The latest message takes", "Send less at once"],
  ];
  if (prefixTokens + pinTokens + tailTokens < window) return;
  const [tokens, what, remedy] = parts.reduce((largest, part) => (part[0] > largest[0] ? part : largest));
  throw new Error(
    `${what} about ${tokens} tokens, and the model's window is ${window}, so compaction cannot make room. ` +
      `${remedy}, or choose a model with a larger window.`,
  );
}
