// Stage 4: compaction.
//
// A long conversation outgrows the model's window. Compaction has a model summarise the older messages, and keeps the
// latest ones whole. It deletes nothing: the result is one more item, a checkpoint, which the caller appends to the
// tree. What is stored and what the model sees are now two different lists:
//
//   stored    m1 m2 m3 m4 checkpoint{summary of m1 m2, retainedTail: m3 m4} m5
//   context   (summary and quotes) m3 m4 m5
//
// A summary is a guess at what matters, and it may drop "never touch the lock file". So the checkpoint also quotes the
// user's own words, and each checkpoint hands its quotes on to the next.
//
// The "live messages" below are the last checkpoint's retainedTail and the messages after that checkpoint: m3 m4 m5.
// When there is no checkpoint, all messages are live.

import { type Checkpoint, type Item, type Message, tokensOf } from "./types.ts";

/** Has a model write one summary that covers both the earlier summary ("" if there is none) and the messages. */
export type Summarize = (earlierSummary: string, messages: readonly Message[]) => Promise<string>;

/**
 * What the model sees: the live messages. If there is a checkpoint, one user message goes before them, whose text
 * includes the last checkpoint's summary and each of its quotes, unchanged. The wording around them is yours.
 */
export function buildContext(items: readonly Item[]): Message[] {
  throw new Error("TODO: buildContext");
}

/**
 * The index at which the kept tail starts. The tail is the longest end of the list that has at most `keepTokens`, by
 * {@link tokensOf}, and does not start with a tool result, since a result needs its call. It may be empty.
 */
export function findCut(messages: readonly Message[], keepTokens: number): number {
  throw new Error("TODO: findCut");
}

/**
 * Cuts the live messages, and returns a checkpoint with a summary of those before the cut. Its quotes are the last
 * checkpoint's quotes, then the text of each user message before the cut, even one that repeats another.
 * - With nothing before the cut, it returns undefined and does not call `summarize`.
 * - When `summarize` rejects or returns only white space, it rejects. No checkpoint is better than an empty one.
 */
export async function compact(
  items: readonly Item[],
  keepTokens: number,
  summarize: Summarize,
): Promise<Checkpoint | undefined> {
  throw new Error("TODO: compact");
}
