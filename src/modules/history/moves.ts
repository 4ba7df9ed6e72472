// Going to another session, or to another point of this one. The pickers and the RPC commands both come here.

import { rmSync } from "node:fs";
import { resolve } from "node:path";
import type { MaybePromise, Pith, Session, SessionChange } from "../../core.ts";
import { budgetFor, canonicalPath, contextItems, FileStore, isMove, newHeader } from "../../core.ts";
import { takeQueued } from "../../shared/client.ts";
import { labelsOf } from "../../shared/session-stats.ts";
import { promptIn } from "./tree.ts";

interface Moved {
  cancelled: boolean;
  /** After a move to a prompt: its text, for the user to edit and send again. */
  text?: string;
}

export function startNewSession(pith: Pith, parent?: string): Promise<Moved> {
  return changeSession(pith, { reason: "new" }, () => pith.sessions.create(parent && resolve(pith.place.cwd, parent)));
}

export function switchSession(pith: Pith, pathOrId: string): Promise<Moved> {
  const path = pith.sessions.folder.stored(pathOrId);
  const open = () => (isOpen(pith, path) ? pith.session : pith.sessions.resume(path));
  return changeSession(pith, { reason: "resume", path }, open);
}

/** Opening the file first proves that it holds a session, and that no other process is using it. */
export function deleteSession(pith: Pith, pathOrId: string): void {
  const path = pith.sessions.folder.stored(pathOrId);
  if (isOpen(pith, path)) throw new Error("That is the open session. Start a new one first, then delete it.");
  const store = new FileStore(path, newHeader(""));
  try {
    rmSync(path);
  } finally {
    store.close();
  }
}

/** Goes on in a copy of one branch: up to an entry, or without one up to the leaf. */
export async function forkSession(pith: Pith, entryId?: string): Promise<Moved> {
  const point = entryId === undefined ? undefined : pointAt(pith.session, entryId);
  const { cancelled } = await changeSession(pith, { reason: "fork", entryId: entryId ?? pith.session.leafId }, () => {
    const copy = pith.sessions.create(pith.session.file);
    // The leaf is asked for only now, since a run that was being stopped still added entries.
    copyBranch(pith.session, point ? point.leafId : pith.session.leafId, copy);
    return copy;
  });
  return cancelled ? { cancelled } : { text: point?.text, cancelled };
}

/** The abandoned branch is summarised before the move, so a failed summary leaves the leaf where it was. */
export async function moveInTree(pith: Pith, entryId: string, summarize?: boolean, instructions?: string) {
  const { leafId, text } = pointAt(pith.session, entryId);
  const { cancelled } = await changeSession(pith, { reason: "tree", entryId }, async (signal) => {
    const { session } = pith;
    const fromId = session.leafId;
    const summary = summarize ? await summarizeAbandoned(pith, leafId, signal, instructions) : undefined;
    if (signal.aborted) return undefined;
    session.moveTo(leafId);
    if (summary?.text) session.append({ type: "branch_summary", fromId, summary: summary.text, usage: summary.usage });
    return session;
  });
  return cancelled ? { cancelled } : { cancelled, text };
}

/** Puts the prompt that was moved to into the editor, before any draft. */
export function offerPrompt({ ui }: Pith, { text }: Pick<Moved, "text">): void {
  if (text) ui.show({ method: "set_editor_text", text, keepDraft: true });
}

/** A move to a user's message ends just before it. */
function pointAt(session: Session, entryId: string): { leafId: string | null; text?: string } {
  const entry = session.requireEntry(entryId);
  const text = promptIn(entry);
  return { leafId: text === undefined ? entry.id : entry.parentId, text };
}

async function summarizeAbandoned(pith: Pith, leafId: string | null, signal: AbortSignal, instructions?: string) {
  const kept = new Set(pith.session.branch(leafId));
  const messages = contextItems(pith.session.branch().filter((entry) => !kept.has(entry))).map((item) => item.message);
  const { model } = pith.agent.state;
  const sizes = { summaryTokens: budgetFor(model).userWords, pieceTokens: model.contextWindow / 2 };
  return pith.compaction.summarize({ messages, instructions, ...sizes }, signal).catch((error: unknown): undefined => {
    if (!signal.aborted) throw error;
  });
}

function isOpen({ session: { file } }: Pith, path: string): boolean {
  return file !== undefined && canonicalPath(file) === canonicalPath(path);
}

/** Entries keep their ids, and their labels even where those were set from another branch. */
export function copyBranch(source: Session, leafId: string | null, target: Session): void {
  const labels = labelsOf(source);
  const branch = source.branch(leafId).filter((entry) => !isMove(entry));
  // The totals and the name that the source noted on its entries cover its other branches too.
  for (const { id, parentId, timestamp, totalsBefore, sessionName, ...body } of branch)
    target.append(body, id, timestamp);
  const copied = labelsOf(target);
  for (const { id } of branch) {
    if (labels.get(id) !== copied.get(id)) target.append({ type: "label", targetId: id, label: labels.get(id) });
  }
}

/**
 * Ends any run, then goes on in the session that `apply` gives: another one, or the same one with its leaf moved.
 * The old session closes only once the new one is open, so a failure changes nothing. Giving none cancels.
 */
async function changeSession(
  pith: Pith,
  change: SessionChange,
  apply: (signal: AbortSignal) => MaybePromise<Session | undefined>,
): Promise<{ cancelled: boolean }> {
  const { reason, entryId: targetId = null } = change;
  if (!(await mayStopRun(pith)) || (await isVetoed(pith, change))) return { cancelled: true };
  await pith.stop();
  giveBackQueued(pith);
  if (reason !== "tree") await pith.fire("session_shutdown", { reason });
  const { file: previousSessionFile, leafId: oldLeafId } = pith.session;
  const changing = pith.work(async (signal) => {
    const session = await apply(signal);
    if (!session) return false;
    pith.useSession(session);
    await pith.emit({ type: "session_changed", ...change });
    return true;
  });
  const isChanged = await changing.catch(async (error) => {
    if (reason !== "tree") await pith.fire("session_start", { reason: "resume" });
    throw error;
  });
  if (!isChanged) return { cancelled: true };
  pith.tools.ledger.forget();
  await pith.modelChoice.restore();
  if (reason === "tree") await pith.fire("session_tree", { targetId, oldLeafId, newLeafId: pith.session.leafId });
  else await pith.fire("session_start", { reason, previousSessionFile });
  return { cancelled: false };
}

/** What waits in the queues follows from the conversation that is being left, and must not run in another. */
function giveBackQueued(pith: Pith): void {
  if (!pith.agent.hasQueued) return;
  const { steering, followUp } = takeQueued(pith.agent);
  offerPrompt(pith, { text: [...steering, ...followUp].join("\n\n") });
}

/** A program that asks for a move knows what it does. A person may have forgotten the command that is running. */
async function mayStopRun({ busy, options, ui }: Pith): Promise<boolean> {
  return !busy || options.mode !== "tui" || ui.confirm("pith is still working. Stop it?", "");
}

async function isVetoed(pith: Pith, change: SessionChange): Promise<boolean | undefined> {
  const { reason, entryId: targetId = null, path } = change;
  const oldLeafId = pith.session.leafId;
  if (reason === "tree")
    return (await pith.fire("session_before_tree", { preparation: { targetId, oldLeafId } })).cancel;
  if (reason === "fork")
    return (await pith.fire("session_before_fork", { entryId: targetId ?? oldLeafId ?? "" })).cancel;
  return (await pith.fire("session_before_switch", { reason, targetSessionFile: path })).cancel;
}
