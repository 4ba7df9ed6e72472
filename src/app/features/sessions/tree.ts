// The commands that show the session's tree and move within it.

import { Type } from "@sinclair/typebox";
import { budgetFor } from "../../../model/budget.ts";
import { contextItems } from "../../../session/context.ts";
import type { Entry } from "../../../session/entries.ts";
import {
  entriesLeftBehind,
  type TreeNode,
  type TreeRow,
  treeNodes,
  treeRows,
  typedText,
} from "../../../session/tree.ts";
import { oneLine } from "../../../text/excerpt.ts";
import type { Core } from "../../core.ts";
import { command } from "../../feature.ts";
import { askForSummary } from "../compaction.ts";

/** JSON that is nested deeper overflows the stack of whoever writes or reads it. */
const DEEPEST_NESTED_TREE = 5000;

const Navigation = {
  entryId: Type.String(),
  summarize: Type.Optional(Type.Boolean()),
  customInstructions: Type.Optional(Type.String()),
};

interface Moved {
  cancelled: boolean;
  /** The text of the user message that was moved to. */
  editorText?: string;
}

interface Leaf {
  leafId: string | null;
}

export function treeCommands(core: Core) {
  function entriesSince({ since }: { since?: string }): Leaf & { entries: Entry[] } {
    const entries = core.session.entries();
    const start = since === undefined ? 0 : entries.indexOf(core.session.requireEntry(since)) + 1;
    return { entries: entries.slice(start), leafId: core.session.leafId };
  }

  function nestedTree(): Leaf & { tree: TreeNode[] } {
    const tree = treeNodes(core.session);
    for (let level = tree, depth = 0; level.length > 0; level = level.flatMap((node) => node.children)) {
      if (++depth <= DEEPEST_NESTED_TREE) continue;
      throw new Error(`This tree is over ${DEEPEST_NESTED_TREE} entries deep. Use get_tree_rows or get_entries.`);
    }
    return { tree, leafId: core.session.leafId };
  }

  function forkMessages(): { messages: { entryId: string; text: string }[] } {
    const prompts = core.session.branch().flatMap((entry) => {
      const text = typedText(entry);
      return text === undefined ? [] : [{ entryId: entry.id, text }];
    });
    return { messages: prompts };
  }

  function setLabel(targetId: string, label = ""): void {
    core.session.requireEntry(targetId);
    core.session.append({ type: "label", targetId, label: oneLine(label) || undefined });
  }

  /** A move to a user message ends just before it, so that it can be sent again, edited. */
  async function navigate(entryId: string, summarize?: boolean, instructions?: string): Promise<Moved> {
    const entry = core.session.requireEntry(entryId);
    const editorText = typedText(entry);
    const target = editorText === undefined ? entry.id : entry.parentId;
    const moved = await core.changeSession({ reason: "tree", entryId }, (signal) =>
      summarize ? moveWithSummary(core, target, signal, instructions) : core.session.moveTo(target),
    );
    return moved ? { cancelled: false, editorText } : { cancelled: true };
  }

  return {
    get_entries: command({ since: Type.Optional(Type.String()) }, entriesSince),
    get_tree: command({}, nestedTree),
    get_tree_rows: command({}, (): Leaf & { rows: TreeRow[] } => treeRows(core.session)),
    get_fork_messages: command({}, forkMessages),
    set_label: command({ entryId: Type.String(), label: Type.Optional(Type.String()) }, ({ entryId, label }): void =>
      setLabel(entryId, label),
    ),
    navigate_tree: command(
      Navigation,
      ({ entryId, summarize, customInstructions }): Promise<Moved> => navigate(entryId, summarize, customInstructions),
    ),
  };
}

/** The summary comes first, so that the leaf stays where it is if that fails. */
async function moveWithSummary(
  core: Core,
  target: string | null,
  signal: AbortSignal,
  instructions?: string,
): Promise<"cancel" | undefined> {
  const { session, model } = core;
  if (!model) throw new Error("No model is set up to write the summary. Run `pith login`.");
  const fromId = session.leafId;
  const messages = contextItems(entriesLeftBehind(session, target)).map((item) => item.message);
  const job = {
    messages,
    instructions,
    summaryTokens: budgetFor(model).userWords,
    pieceTokens: model.contextWindow / 2,
  };
  const summary = await askForSummary(core, job, signal).catch((error: unknown) => {
    if (!signal.aborted) throw error;
  });
  if (!summary || signal.aborted) return "cancel";
  session.moveTo(target);
  if (summary.text) session.append({ type: "branch_summary", fromId, summary: summary.text, usage: summary.usage });
  return undefined;
}
