// /new, /resume, /rewind, /fork, /name and /export in the terminal.

import { messageOf, type Pith } from "../../core.ts";
import { askForLine, type Item, pick } from "../../shared/picker.ts";
import { renameSession, statsIn } from "../../shared/session-stats.ts";
import { age, oneLine, shortPath } from "../../shared/text.ts";
import { writeExport } from "./export/write.ts";
import { listSessions, type SessionInfo } from "./listing.ts";
import { deleteSession, forkSession, moveInTree, offerPrompt, startNewSession, switchSession } from "./moves.ts";
import { promptsOnBranch } from "./tree.ts";

export { browseTree } from "./tree-picker.ts";

export async function startNew(pith: Pith): Promise<void> {
  const { cancelled } = await startNewSession(pith);
  if (!cancelled) pith.ui.notify("New session. /resume goes back to the last one.", "info", "quiet");
}

/** Words after the command are looked for in the whole of each conversation. */
export async function resume(pith: Pith, query: string): Promise<void> {
  const list = (all: boolean): Promise<SessionInfo[]> => listSessions(pith.sessions.folder.files(all), query);
  let all = false;
  let sessions = await list(all);
  // The project may have been renamed.
  if (sessions.length === 0) [all, sessions] = [true, await list(true)];
  if (sessions.length === 0)
    throw new Error(query ? `No session mentions "${query}".` : "There are no saved sessions yet.");
  for (; ; sessions = await list(all)) {
    const chosen = await pick(pith.ui, {
      title: `Sessions of ${all ? "all folders" : "this folder"}`,
      items: sessions.map((session) => itemOf(pith, session, all)),
      exact: true,
      switches: { "app.session.toggleScope": all ? "this folder" : "all folders" },
      actions: { "app.session.delete": "delete" },
    });
    if (!chosen) return;
    if (!chosen.value) all = !all;
    else if (chosen.action)
      await remove(pith, chosen.value).catch((error) => pith.ui.notify(messageOf(error), "error"));
    else return void (await switchSession(pith, chosen.value.path));
  }
}

function itemOf(pith: Pith, session: SessionInfo, all: boolean): Item<SessionInfo> {
  const when = session.path === pith.session.file ? "current" : age(session.modified);
  // A fork has the same first prompt as its source.
  const kind = session.parentSession && "fork";
  const folder = all && oneLine(shortPath(session.cwd, pith.place.userHome));
  return {
    value: session,
    label: oneLine(session.name ?? session.firstMessage) || "(empty)",
    detail: [when, kind, folder].filter(Boolean).join(" · "),
    keywords: `${session.firstMessage} ${session.id} ${all ? session.cwd : ""}`,
  };
}

async function remove(pith: Pith, { name, firstMessage, path }: SessionInfo): Promise<void> {
  const [keep, erase] = ["Keep it", "Delete it for good"];
  const message = oneLine(name ?? firstMessage);
  if ((await pith.ui.select("Delete this session?", [keep, erase], { message })) === erase) deleteSession(pith, path);
}

export async function rewind(pith: Pith): Promise<void> {
  const entryId = await choosePrompt(pith, "Go back to which prompt? Nothing is deleted: /tree has all of it.");
  if (entryId) offerPrompt(pith, await moveInTree(pith, entryId));
}

async function choosePrompt(pith: Pith, title: string): Promise<string | undefined> {
  const items = promptsOnBranch(pith.session).map(({ entryId, text }) => ({ value: entryId, label: oneLine(text) }));
  if (items.length === 0) throw new Error("There is no earlier prompt yet.");
  return (await pick(pith.ui, { title, items, initial: items.at(-1)?.value, exact: true }))?.value;
}

export async function fork(pith: Pith): Promise<void> {
  const entryId = await choosePrompt(pith, "Fork from which prompt?");
  if (!entryId) return;
  const moved = await forkSession(pith, entryId);
  if (!moved.cancelled) pith.ui.notify("Forked into a new session.", "info", "quiet");
  offerPrompt(pith, moved);
}

export async function name(pith: Pith, given: string): Promise<void> {
  const name = given || (await askForLine(pith.ui, "Name this session", statsIn(pith.session).name));
  if (name !== undefined) await renameSession(pith, name);
}

export async function exportTo(pith: Pith, given: string): Promise<void> {
  const output = given.replace(/^(["'])(.*)\1$/, "$2");
  pith.ui.notify(`Saved to ${await writeExport(pith, pith.session, output)}`);
}
