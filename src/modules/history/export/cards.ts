// What an export shows of a session, before it is HTML or Markdown. All text here is raw: each format escapes it.

import type { AgentMessage, AssistantMessage, Content, Tool, ToolCall, ToolResultMessage } from "../../../core.ts";
import { type Entry, isObject, messageIn, type Session } from "../../../core.ts";
import { statsIn } from "../../../shared/session-stats.ts";
import { describeCall, oneLine, plural } from "../../../shared/text.ts";
import { promptIn } from "../tree.ts";

/** Ends the first line of every export. */
export const MARK = "<!-- Exported by pith -->";

/** A part with a `title` is folded away under that title. */
export type Part =
  | { kind: "text" | "markdown" | "code" | "diff"; text: string; title?: string }
  | { kind: "image"; data: string; mimeType: string };

export interface Card {
  kind: "user" | "assistant" | "tool" | "error" | "note";
  title: string;
  /** The model, tokens and cost, say. */
  note?: string;
  parts: Part[];
}

export function overview(session: Session): { title: string; facts: string[] } {
  const { id, timestamp, cwd } = session.header;
  const { name, totals } = statsIn(session);
  const { totalMessages, toolCalls, input, output, cacheRead, cacheWrite, cost } = totals;
  const firstPrompt = session.entries().values().map(promptIn).find(Boolean);
  const tokens = `${count(input + cacheWrite)} tokens in, ${count(cacheRead)} from cache, ${count(output)} out`;
  const usage = `${plural(totalMessages, "message")} · ${plural(toolCalls, "tool call")} · ${tokens} · ${dollars(cost)}`;
  return { title: oneLine(name ?? firstPrompt ?? "Empty session"), facts: [`${timestamp} · ${cwd} · ${id}`, usage] };
}

/** Undefined for an entry that shows nothing. */
export function cardFor(entry: Entry, tools: Tool[]): Card | undefined {
  if (entry.type === "model_change") return noteCard(`Model: ${entry.provider}/${entry.modelId}`);
  const message = messageIn(entry);
  const card = message && cardForMessage(message, tools);
  if (card && "usage" in entry && entry.usage) card.note = dollars(entry.usage.cost?.total);
  return card;
}

function cardForMessage(message: AgentMessage, tools: Tool[]): Card | undefined {
  switch (message.role) {
    case "user":
      return { kind: "user", title: "User", parts: partsOf(message.content, "text") };
    case "assistant":
      return replyCard(message, tools);
    case "toolResult":
      return resultCard(message);
    case "bashExecution":
      return { kind: "user", title: "User ran", parts: partsOf(`$ ${message.command}\n${message.output}`, "code") };
    case "custom":
      return message.display ? noteCard(message.customType, partsOf(message.content, "text")) : undefined;
    case "branchSummary":
      return noteCard("Came back from another branch", folded("Summary", message.summary));
    case "compactionSummary":
      return noteCard(`Compacted from ${count(message.tokensBefore)} tokens`, folded("Summary", message.summary));
  }
}

function replyCard({ content, model, usage, stopReason, errorMessage }: AssistantMessage, tools: Tool[]): Card {
  const parts = content.flatMap((block): Part[] => {
    if (block.type === "toolCall") return [callPart(block, tools)];
    if (block.type === "thinking") return folded("Thinking", block.thinking);
    return block.text ? [{ kind: "markdown", text: block.text }] : [];
  });
  if (stopReason === "error") parts.push({ kind: "text", text: errorMessage ?? "The request failed." });
  const title = stopReason === "aborted" ? "Assistant (interrupted)" : "Assistant";
  const note = `${model} · ${count(usage.totalTokens)} tokens · ${dollars(usage.cost.total)}`;
  return { kind: stopReason === "error" ? "error" : "assistant", title, note, parts };
}

function callPart(call: ToolCall, tools: Tool[]): Part {
  const lines = Object.entries(call.arguments).map(
    ([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value, null, 2)}`,
  );
  return { kind: "code", title: describeCall(tools, call), text: lines.join("\n") };
}

function resultCard({ toolName, content, details, isError }: ToolResultMessage): Card {
  const parts = partsOf(content, "code");
  const diff = isObject(details) && details.diff;
  if (diff && typeof diff === "string") parts.push({ kind: "diff", text: diff });
  return { kind: isError ? "error" : "tool", title: `${toolName} ${isError ? "failed" : "result"}`, parts };
}

function noteCard(title: string, parts: Part[] = []): Card {
  return { kind: "note", title, parts };
}

function folded(title: string, text: string): Part[] {
  return text ? [{ kind: "text", title, text: String(text) }] : [];
}

function partsOf(content: string | Content[], kind: "text" | "code"): Part[] {
  if (typeof content === "string") return [{ kind, text: content }];
  return content.flatMap((block): Part[] => {
    if (block.type === "image") return [{ kind: "image", data: block.data, mimeType: block.mimeType }];
    return block.text ? [{ kind, text: block.text }] : [];
  });
}

/** One formatter for all cards, since `toLocaleString` makes a new one each time. */
const NUMBERS = new Intl.NumberFormat("en");

function count(value: number): string {
  return NUMBERS.format(Number(value));
}

function dollars(value: number): string {
  return `$${(Number(value) || 0).toFixed(4)}`;
}
