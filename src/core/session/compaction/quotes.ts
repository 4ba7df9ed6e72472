// The user's own messages cross every checkpoint word for word, so that no constraint depends on the summariser.

import type { AgentMessage } from "../../agent/types.ts";
import { clipMiddle } from "../../io/text.ts";
import { estimateTokens } from "../../model/budget.ts";
import type { UserMessage } from "../../model/types.ts";
import type { Quote } from "../entries.ts";
import { BYTES_PER_TOKEN } from "./size.ts";

const TOKENS_AROUND_A_QUOTE = 8;
const ATTACHMENT_BYTES = 300;

/** The earlier quotes, followed by the user's messages among `messages`. */
export function addQuotes(earlier: Quote[], messages: Iterable<AgentMessage>): Quote[] {
  const quotes = [...earlier];
  for (const message of messages) {
    const last = quotes.at(-1);
    if (message.role === "user") quotes.push({ number: (last?.number ?? 0) + 1, text: wordsOf(message) });
    if (last && message.role === "assistant" && message.stopReason === "aborted") {
      quotes[quotes.length - 1] = { ...last, interrupted: true };
    }
  }
  return quotes;
}

/**
 * The latest message has a budget of its own, being the request in hand.
 * Of the others, big pastes are clipped first; if that is not enough, those in the middle go.
 */
export function fitQuotes(quotes: Quote[], budget: number): Quote[] {
  const latest = quotes.slice(-1).map((quote) => clip(quote, budget));
  let older = quotes.slice(0, -1);
  for (const share of [1, 1 / 2, 1 / 4]) {
    if (countWithin(older, budget) === older.length) break;
    older = quotes.slice(0, -1).map((quote) => clip(quote, budget * share - TOKENS_AROUND_A_QUOTE));
  }
  if (countWithin(older, budget) === older.length) return [...older, ...latest];
  const first = older.slice(0, countWithin(older, budget / 2));
  const recent = older.slice(older.length - countWithin(older.toReversed(), budget / 2));
  return [...first, ...recent, ...latest];
}

function countWithin(quotes: Quote[], budget: number): number {
  let tokens = 0;
  for (const [index, quote] of quotes.entries()) {
    tokens += estimateTokens(quote.text) + TOKENS_AROUND_A_QUOTE;
    if (tokens > budget) return index;
  }
  return quotes.length;
}

function clip(quote: Quote, tokens: number): Quote {
  return { ...quote, text: clipMiddle(quote.text, tokens * BYTES_PER_TOKEN) };
}

/** What was typed comes first. An attached file can be read again, so its start and end are enough. */
function wordsOf({ content }: UserMessage): string {
  if (typeof content === "string") return content;
  const typed = content.find((block) => block.type === "text");
  const parts = content.map((block) => {
    if (block.type !== "text") return "[an image]";
    return block === typed ? block.text : clipMiddle(block.text, ATTACHMENT_BYTES);
  });
  return parts.join("\n");
}
