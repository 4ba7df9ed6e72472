// The tree as clients show it. Nothing here recurses, since a branch may be any number of entries deep.

import type { AgentMessage, Entry, Session, Tool } from "../../core.ts";
import { messageIn, textOf, toolCallsOf, typedText } from "../../core.ts";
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

export interface TreeNode {
  entry: Entry;
  children: TreeNode[];
  label?: string;
}

/** A row for each visible message, in the order written. `leafId` is the last row of the active branch. */
export function treeRows(session: Session, tools: Tool[] = []): { rows: TreeRow[]; leafId: string | null } {
  const labels = labelsOf(session);
  const active = new Set(session.branch());
  const rowFor = new Map<string | null, TreeRow | undefined>();
  const rows: TreeRow[] = [];
  for (const entry of session.entries()) {
    const parent = rowFor.get(entry.parentId);
    const message = messageIn(entry);
    const label = labels.get(entry.id);
    if (!message || (message.role === "custom" && !message.display)) {
      rowFor.set(entry.id, parent);
      if (parent) parent.label ??= label;
      continue;
    }
    const place = { id: entry.id, parentId: parent?.id ?? null };
    const row = { ...place, kind: message.role, preview: previewOf(message, tools), label, active: active.has(entry) };
    rowFor.set(entry.id, row);
    rows.push(row);
  }
  return { rows, leafId: rowFor.get(session.leafId)?.id ?? null };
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
  return session.branch().flatMap((entry) => {
    const text = promptIn(entry);
    return text === undefined ? [] : [{ entryId: entry.id, text }];
  });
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
