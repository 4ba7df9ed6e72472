// What a checkpoint carries beside the summariser's text, and how the model gets to read it.

import { effectsOf } from "../../agent/messages.ts";
import type { AgentMessage, Tool } from "../../agent/types.ts";
import { clipMiddle } from "../../io/text.ts";
import { toolCallsOf } from "../../model/messages.ts";
import type { ToolCall } from "../../model/types.ts";
import { type Carried, type Entry, messageIn, type Quote } from "../entries.ts";
import type { Session } from "../session.ts";
import { addQuotes } from "./quotes.ts";
import { BYTES_PER_TOKEN } from "./size.ts";

const MAX_FILES = 500;

type Files = Pick<Carried, "readFiles" | "modifiedFiles">;

/** What the latest checkpoint handed on. Another program's holds no quotes, so they are fetched from behind it. */
export function carriedSoFar(session: Session): Carried {
  const checkpoint = session.recent.findLast((entry) => entry.type === "compaction");
  const { narrative, quotes, readFiles, modifiedFiles } = checkpoint?.details ?? {};
  return {
    narrative: typeof narrative === "string" ? narrative : (checkpoint?.summary ?? ""),
    quotes: Array.isArray(quotes) ? quotes : addQuotes([], promptsBehindCheckpoint(session)),
    readFiles: Array.isArray(readFiles) ? readFiles : [],
    modifiedFiles: Array.isArray(modifiedFiles) ? modifiedFiles : [],
  };
}

/** Adds the files that these messages' calls read and changed, as their tools declare it. The most recent come last. */
export function addFiles(earlier: Files, messages: AgentMessage[], tools: readonly Tool[]): Files {
  const read = [...earlier.readFiles];
  const modified = [...earlier.modifiedFiles];
  const calls = new Map<string, ToolCall>();
  for (const message of messages) {
    if (message.role === "assistant") for (const call of toolCallsOf(message)) calls.set(call.id, call);
    const call = message.role === "toolResult" && !message.isError && calls.get(message.toolCallId);
    const { reads = [], writes = [] } = call ? effectsOf(tools, call) : {};
    read.push(...reads);
    modified.push(...writes);
  }
  const latest = (list: string[]): string[] => [...new Set(list.toReversed())].slice(0, MAX_FILES).reverse();
  const changed = new Set(modified);
  return { readFiles: latest(read.filter((path) => !changed.has(path))), modifiedFiles: latest(modified) };
}

/** It is all one text, so that Pi, which reads only `summary`, passes the same words on. */
export function renderSummary(carried: Carried, pins: string[], fileTokens: number): string {
  const fileList = (paths: string[]): string => clipMiddle(paths.join("\n"), (fileTokens / 2) * BYTES_PER_TOKEN);
  const aboutQuotes =
    "Their constraints hold unless a later message lifts them. Do not redo finished work or resume cancelled work.";
  const sections: [title: string, body: string][] = [
    ["Files read", fileList(carried.readFiles)],
    ["Files changed", fileList(carried.modifiedFiles)],
    [`The user's messages so far, word for word\n${aboutQuotes}`, carried.quotes.map(renderQuote).join("\n")],
    ["Pinned by the user, always in force", pins.map((pin) => `<pinned>${pin}</pinned>`).join("\n")],
  ];
  const filled = sections.filter(([, body]) => body).map(([title, body]) => `## ${title}\n${body}`);
  return [carried.narrative, ...filled].join("\n\n");
}

function renderQuote({ number, text, interrupted }: Quote): string {
  return `<user n="${number}"${interrupted ? ' note="the user interrupted this work"' : ""}>${text}</user>`;
}

function promptsBehindCheckpoint(session: Session): AgentMessage[] {
  const prompts = session.buildContext().messages.filter((message) => message.role === "user");
  const inTail = new Set(prompts.map((message) => JSON.stringify(message)));
  const edited = new Set<string>();
  const isWanted = (entry: Entry): boolean => {
    if (entry.type === "context_edit") edited.add(entry.targetId);
    if (entry.type !== "message" || entry.message.role !== "user") return false;
    return !edited.has(entry.id) && !inTail.has(JSON.stringify(entry.message));
  };
  return [...session.ancestors().filter(isWanted)].reverse().flatMap((entry) => messageIn(entry) ?? []);
}
