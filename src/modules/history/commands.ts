// The RPC commands for sessions and their trees.

import { Type } from "@sinclair/typebox";
import type { Entry, Pith, Session } from "../../core.ts";
import { command } from "../../shared/rpc.ts";
import { renameSession, setLabel } from "../../shared/session-stats.ts";
import { writeExport } from "./export/write.ts";
import { listSessions } from "./listing.ts";
import { deleteSession, forkSession, moveInTree, startNewSession, switchSession } from "./moves.ts";
import { promptsOnBranch, type TreeNode, treeNodes, treeRows } from "./tree.ts";

declare module "../../shared/rpc.ts" {
  interface RpcCommands extends ReturnType<typeof historyCommands> {}
}

/** JSON that is nested deeper overflows the stack of whoever writes or reads it. */
const MAX_TREE_DEPTH = 5000;

const text = Type.String();
const optionalText = Type.Optional(text);
const optionalFlag = Type.Optional(Type.Boolean());

export function historyCommands(pith: Pith) {
  const exportAs = (format: "html" | "md") =>
    command({ outputPath: optionalText }, async ({ outputPath }) => ({
      path: await writeExport(pith, pith.session, outputPath, format),
    }));
  const labelling = { entryId: text, label: optionalText };
  const move = { entryId: text, summarize: optionalFlag, customInstructions: optionalText };

  return {
    new_session: command({ parentSession: optionalText }, ({ parentSession }) => startNewSession(pith, parentSession)),
    switch_session: command({ sessionPath: text }, ({ sessionPath }) => switchSession(pith, sessionPath)),
    delete_session: command({ sessionPath: text }, ({ sessionPath }) => deleteSession(pith, sessionPath)),
    list_sessions: command({ all: optionalFlag, query: optionalText }, async ({ all, query }) => ({
      sessions: await listSessions(pith.sessions.folder.files(all), query),
    })),
    fork: command({ entryId: text }, ({ entryId }) => forkSession(pith, entryId)),
    clone: command({}, () => forkSession(pith)),
    navigate_tree: command(move, async ({ entryId, summarize, customInstructions }) => {
      const { cancelled, text: editorText } = await moveInTree(pith, entryId, summarize, customInstructions);
      return { cancelled, editorText };
    }),
    set_session_name: command({ name: text }, ({ name }) => renameSession(pith, name)),
    set_label: command(labelling, ({ entryId, label }) => setLabel(pith.session, entryId, pith.mask(label))),
    get_entries: command({ since: optionalText }, ({ since }) => entriesSince(pith.session, since)),
    get_tree: command({}, () => nestedTree(pith.session)),
    get_tree_rows: command({}, () => treeRows(pith.session, pith.tools.all())),
    get_fork_messages: command({}, () => ({ messages: promptsOnBranch(pith.session) })),
    export_html: exportAs("html"),
    export_markdown: exportAs("md"),
  };
}

function entriesSince(session: Session, since?: string): { entries: Entry[]; leafId: string | null } {
  const entries = session.entries();
  const start = since === undefined ? 0 : entries.indexOf(session.requireEntry(since)) + 1;
  return { entries: entries.slice(start), leafId: session.leafId };
}

function nestedTree(session: Session): { tree: TreeNode[]; leafId: string | null } {
  const tree = treeNodes(session);
  for (let level = tree, depth = 0; level.length > 0; level = level.flatMap((node) => node.children)) {
    if (++depth <= MAX_TREE_DEPTH) continue;
    throw new Error(`This tree is over ${MAX_TREE_DEPTH} entries deep. Use get_tree_rows or get_entries.`);
  }
  return { tree, leafId: session.leafId };
}
