// Stage 4, a worked answer. pith's own is in src/core/session/context.ts and compaction/plan.ts.

import { type Checkpoint, type Item, type Message, tokensOf } from "./types.ts";

export type Summarize = (earlierSummary: string, messages: readonly Message[]) => Promise<string>;

/** The last checkpoint, and the messages that its summary does not cover. */
function split(items: readonly Item[]): { checkpoint: Checkpoint | undefined; live: Message[] } {
  let checkpoint: Checkpoint | undefined;
  let live: Message[] = [];
  for (const item of items) {
    if (item.role === "checkpoint") {
      checkpoint = item;
      live = [...item.retainedTail];
    } else {
      live.push(item);
    }
  }
  return { checkpoint, live };
}

export function buildContext(items: readonly Item[]): Message[] {
  const { checkpoint, live } = split(items);
  if (!checkpoint) return live;
  const quotes = checkpoint.quotes.map((quote) => `- ${quote}`).join("\n");
  const text = `A summary of the conversation so far:\n${checkpoint.summary}\n\nWhat the user said in it:\n${quotes}`;
  return [{ role: "user", text }, ...live];
}

export function findCut(messages: readonly Message[], keepTokens: number): number {
  let tailTokens = messages.reduce((sum, message) => sum + tokensOf(message), 0);
  for (const [index, message] of messages.entries()) {
    if (tailTokens <= keepTokens && message.role !== "tool") return index;
    tailTokens -= tokensOf(message);
  }
  return messages.length;
}

export async function compact(
  items: readonly Item[],
  keepTokens: number,
  summarize: Summarize,
): Promise<Checkpoint | undefined> {
  const { checkpoint, live } = split(items);
  const cut = findCut(live, keepTokens);
  if (cut === 0) return undefined;

  const older = live.slice(0, cut);
  const summary = await summarize(checkpoint?.summary ?? "", older);
  if (summary.trim() === "") throw new Error("The model wrote an empty summary.");

  const said = older.filter((message) => message.role === "user").map((message) => message.text);
  const quotes = [...(checkpoint?.quotes ?? []), ...said];
  return { role: "checkpoint", summary, quotes, retainedTail: live.slice(cut) };
}
