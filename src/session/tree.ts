// The tree as clients show it. Nothing here recurses, since a branch may be any number of entries deep.

import type { AgentMessage } from "../agent/types.ts";
import { textOf, toolCallsOf } from "../model/messages.ts";
import type { ToolCall, UserMessage } from "../model/types.ts";
import { oneLine } from "../text/excerpt.ts";
import { type Entry, messageIn } from "./entries.ts";
import type { Session } from "./session.ts";

const EXPANDED_SKILL = /^<skill name="([^"]+)".*?\n<\/skill>\s*/s;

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
export function treeRows(session: Session): { rows: TreeRow[]; leafId: string | null } {
  const labels = session.labels();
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
    const row = { ...place, kind: message.role, preview: previewOf(message), label, active: active.has(entry) };
    rowFor.set(entry.id, row);
    rows.push(row);
  }
  return { rows, leafId: rowFor.get(session.leafId)?.id ?? null };
}

/** The roots, with every entry nested under its parent. */
export function treeNodes(session: Session): TreeNode[] {
  const labels = session.labels();
  const nodes = new Map<string | null, TreeNode>();
  const roots: TreeNode[] = [];
  for (const entry of session.entries()) {
    const node = { entry, children: [], label: labels.get(entry.id) };
    (nodes.get(entry.parentId)?.children ?? roots).push(node);
    nodes.set(entry.id, node);
  }
  return roots;
}

/** The entries of the active branch that a move to `id` would leave behind. */
export function entriesLeftBehind(session: Session, id: string | null): Entry[] {
  const kept = new Set(session.branch(id));
  return session.branch().filter((entry) => !kept.has(entry));
}

/** What the user typed, without the attachments after it. Undefined for any other entry. */
export function typedText(entry: Entry): string | undefined {
  return entry.type === "message" && entry.message.role === "user" ? asTyped(entry.message) : undefined;
}

function asTyped({ content }: UserMessage): string {
  const text = typeof content === "string" ? content : (content.find((block) => block.type === "text")?.text ?? "");
  return text.replace(EXPANDED_SKILL, "/skill:$1 ");
}

export function previewOf(message: AgentMessage): string {
  if (message.role === "bashExecution") return oneLine(`! ${message.command}`);
  if (message.role === "toolResult") return oneLine(`${message.toolName}: ${textOf(message.content).slice(0, 500)}`);
  if ("summary" in message) return oneLine(String(message.summary));
  if (message.role === "user") return oneLine(asTyped(message)) || "(attachment)";
  if (message.role === "custom") return oneLine(textOf(message.content)) || "(image)";
  if (message.role !== "assistant") return "";
  const calls = toolCallsOf(message).map(describeCall).join(", ");
  return oneLine(textOf(message.content).trim() || calls || message.errorMessage || `(${message.stopReason})`);
}

/** The tool and its main argument, such as `read src/main.ts`. */
export function describeCall({ name, arguments: args }: ToolCall): string {
  const main = [args.path, args.command, ...Object.values(args)].find((value) => typeof value === "string");
  return oneLine(`${name} ${main?.slice(0, 500) ?? ""}`);
}
