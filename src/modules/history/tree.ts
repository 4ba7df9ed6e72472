// The tree as clients show it. Nothing here recurses, since a branch may be any number of entries deep.

import type { AgentMessage, Entry, Tool } from "../../core.ts";
import { MemoryStore, messageIn, Session, textOf, toolCallsOf, typedText } from "../../core.ts";
import { labelsOf } from "../../shared/session-stats.ts";
import { describeCall, oneLine } from "../../shared/text.ts";

export interface TreeRow {
  id: string;
  /** The nearest ancestor that has a row. */
  parentId: string | null;
  kind: AgentMessage["role"];
  preview: string;
  label?: string;
  /** On the way from the root to the leaf. */
  active: boolean;
}

type Summary = Pick<TreeRow, "kind" | "preview">;

export interface TreeNode {
  entry: Entry;
  children: TreeNode[];
  label?: string;
}

/** A row for each visible message, in the order written. `leafId` is the last row of the active branch. */
export function treeRows(session: Session, tools: Tool[] = []): { rows: TreeRow[]; leafId: string | null } {
  const outline = outlineOf(session, tools);
  const labels = labelsOf(outline);
  const active = new Set(outline.branch(session.leafId));
  const rowFor = new Map<string | null, TreeRow | undefined>();
  const rows: TreeRow[] = [];
  for (const entry of outline.entries()) {
    const parent = rowFor.get(entry.parentId);
    const summary = entry.type === "custom" && (entry.data as Summary | undefined);
    const label = labels.get(entry.id);
    if (!summary) {
      rowFor.set(entry.id, parent);
      if (parent) parent.label ??= label;
      continue;
    }
    const { kind, preview } = summary;
    const row = { id: entry.id, parentId: parent?.id ?? null, kind, preview, label, active: active.has(entry) };
    rowFor.set(entry.id, row);
    rows.push(row);
  }
  return { rows, leafId: rowFor.get(session.leafId)?.id ?? null };
}

/** The same tree with a summary in the place of each visible message, so that a long session need not fit in memory. */
function outlineOf({ store, header }: Session, tools: Tool[]): Session {
  const entries = Array.from(store.newestFirst(), (entry): Entry => {
    if (entry.type === "label") return entry;
    const message = messageIn(entry);
    const isVisible = message && (message.role !== "custom" || message.display);
    const data: Summary | undefined = isVisible
      ? { kind: message.role, preview: previewOf(message, tools) }
      : undefined;
    return { type: "custom", customType: "summary", id: entry.id, parentId: entry.parentId, timestamp: "", data };
  });
  return new Session(new MemoryStore(header, entries.reverse()));
}

/** The roots, with every entry nested under its parent. */
export function treeNodes(session: Session): TreeNode[] {
  const labels = labelsOf(session);
  const nodes = new Map<string | null, TreeNode>();
  const roots: TreeNode[] = [];
  for (const entry of session.entries()) {
    const node = { entry, children: [], label: labels.get(entry.id) };
    (nodes.get(entry.parentId)?.children ?? roots).push(node);
    nodes.set(entry.id, node);
  }
  return roots;
}

/** What the user typed. Undefined for any other entry. */
export function promptIn(entry: Entry): string | undefined {
  return entry.type === "message" && entry.message.role === "user" ? typedText(entry.message) : undefined;
}

export function promptsOnBranch(session: Session): { entryId: string; text: string }[] {
  const prompts = session.ancestors().flatMap((entry) => {
    const text = promptIn(entry);
    return text === undefined ? [] : [{ entryId: entry.id, text }];
  });
  return [...prompts].reverse();
}

export function previewOf(message: AgentMessage, tools: Tool[]): string {
  if (message.role === "bashExecution") return oneLine(`! ${message.command}`);
  if (message.role === "toolResult") return oneLine(`${message.toolName}: ${textOf(message.content).slice(0, 500)}`);
  if ("summary" in message) return oneLine(String(message.summary));
  if (message.role === "user") return oneLine(typedText(message)) || "(attachment)";
  if (message.role === "custom") return oneLine(textOf(message.content)) || "(image)";
  if (message.role !== "assistant") return "";
  const calls = toolCallsOf(message).map((call) => describeCall(tools, call));
  const text = textOf(message.content).trim() || calls.join(", ") || message.errorMessage;
  return oneLine(text || `(${message.stopReason})`);
}
