// Which recent messages a compaction keeps. A cut may fall inside a task, but never between a call and its result.

import { clipMiddle } from "../../io/text.ts";
import { toolCallsOf } from "../../model/messages.ts";
import type { ContextItem } from "../context.ts";
import { BYTES_PER_TOKEN, tokensIn } from "./size.ts";

const MIN_RESULT_BYTES = 200;
const NEXT_PAGE_NOTE = /\n\[.*offset=\d+\.\]$/;
const CLIPPED_NOTE = "\n[Clipped to fit the window. Ask for less at a time.]";

/** About `wanted` tokens. What the model has not yet answered may take up to `limit`, and a new prompt any amount. */
export function chooseTail(items: ContextItem[], wanted: number, limit: number): ContextItem[] {
  const cut = earliestCut(items, wanted);
  const unanswered = startOfUnanswered(items);
  if (cut <= unanswered) return items.slice(cut);

  const fitted = clipResults(items.slice(unanswered), limit);
  if (sizeOf(fitted) <= limit) return fitted;
  const prompt = items.findLastIndex((item) => item.message.role === "user");
  const isJustSent = prompt >= unanswered && sizeOf(items.slice(prompt + 1)) <= limit;
  return items.slice(isJustSent ? Math.min(prompt, cut) : cut);
}

export function sizeOf(items: readonly ContextItem[]): number {
  return tokensIn(items.map((item) => item.message));
}

function earliestCut(items: ContextItem[], budget: number): number {
  let cut = items.length;
  let tokens = 0;
  for (const [index, item] of [...items.entries()].reverse()) {
    tokens += sizeOf([item]);
    if (tokens > budget) break;
    if (item.message.role !== "toolResult") cut = index;
  }
  return cut;
}

/** The last reply belongs to it when that made calls: the model has yet to see their results. */
function startOfUnanswered(items: ContextItem[]): number {
  const at = items.findLastIndex((item) => item.message.role === "assistant");
  const reply = items[at]?.message;
  return reply?.role === "assistant" && toolCallsOf(reply).length > 0 ? at : at + 1;
}

/** Lowers a cap on each result's text until all fit. The whole results stay in their own entries. */
function clipResults(items: ContextItem[], limit: number): ContextItem[] {
  let clipped = items;
  for (let bytes = limit * BYTES_PER_TOKEN; sizeOf(clipped) > limit && bytes > MIN_RESULT_BYTES; bytes *= 0.8) {
    clipped = items.map((item) => withClippedResult(item, bytes));
  }
  return clipped;
}

function withClippedResult(item: ContextItem, bytes: number): ContextItem {
  if (item.message.role !== "toolResult") return item;
  const clip = (text: string): string => {
    if (Buffer.byteLength(text) <= bytes) return text;
    // A page ends by saying where to go on, which would skip what is clipped here.
    return clipMiddle(text.replace(NEXT_PAGE_NOTE, ""), bytes - CLIPPED_NOTE.length) + CLIPPED_NOTE;
  };
  const content = item.message.content.map((block) =>
    block.type === "text" ? { ...block, text: clip(block.text) } : block,
  );
  return { ...item, message: { ...item.message, content } };
}
