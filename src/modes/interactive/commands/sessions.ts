// /new, /resume, /fork, /name, /compact and /export.

import type { Result } from "../../../app/features/index.ts";
import type { Item } from "../../../terminal/list.ts";
import { oneLine } from "../../../text/excerpt.ts";
import type { Client } from "../client.ts";
import { age, shortPath } from "../views/format.ts";

type Listed = Result<{ type: "list_sessions" }>["sessions"][number];

export async function startNew({ app, transcript }: Client): Promise<void> {
  const { cancelled } = await app.send({ type: "new_session" });
  if (!cancelled) transcript.remark("New session. /resume goes back to the last one.");
}

/** Words after the command are looked for in the whole of each conversation. */
export async function resume(client: Client, query: string): Promise<void> {
  const { app, host } = client;
  const list = async (all: boolean): Promise<Listed[]> =>
    (await app.send({ type: "list_sessions", all, query })).sessions;
  let all = false;
  let sessions = await list(all);
  // The project may have been renamed.
  if (sessions.length === 0) [all, sessions] = [true, await list(true)];
  if (sessions.length === 0)
    throw new Error(query ? `No session mentions "${query}".` : "There are no saved sessions yet.");
  for (; ; sessions = await list(all)) {
    const chosen = await host.choose({
      title: `Sessions of ${all ? "all folders" : "this folder"}`,
      items: sessions.map((session) => itemOf(session, all, client)),
      exact: true,
      switches: { "app.session.toggleScope": all ? "this folder" : "all folders" },
      actions: { "app.session.delete": "delete" },
    });
    if (!chosen) return;
    if (!chosen.value) all = !all;
    else if (chosen.action) await client.attempt(() => chosen.value && remove(client, chosen.value));
    else return open(client, chosen.value);
  }
}

async function open({ app, transcript }: Client, session: Listed): Promise<void> {
  transcript.holdNotes();
  await app.send({ type: "switch_session", sessionPath: session.path }).finally(() => transcript.releaseNotes());
}

function itemOf(session: Listed, all: boolean, { app, status }: Client): Item<Listed> {
  const when = session.path === status.state?.sessionFile ? "current" : age(session.modified);
  return {
    value: session,
    label: oneLine(session.name ?? session.firstMessage) || "(empty)",
    detail: all ? `${when} · ${oneLine(shortPath(session.cwd, app.options.env.HOME))}` : when,
    keywords: `${session.firstMessage} ${session.id} ${all ? session.cwd : ""}`,
  };
}

async function remove({ app, host }: Client, { name, firstMessage, path }: Listed): Promise<void> {
  const items = [
    { value: false, label: "Keep it" },
    { value: true, label: "Delete it for good" },
  ];
  const chosen = await host.choose({ title: "Delete this session?", message: oneLine(name ?? firstMessage), items });
  if (chosen?.value) await app.send({ type: "delete_session", sessionPath: path });
}

export async function fork({ app, host, transcript }: Client): Promise<void> {
  const { messages } = await app.send({ type: "get_fork_messages" });
  if (messages.length === 0) throw new Error("There is no prompt to fork from yet.");
  const items = messages.map(({ entryId, text }) => ({ value: entryId, label: oneLine(text) }));
  const chosen = await host.choose({
    title: "Fork from which prompt?",
    items,
    initial: items.at(-1)?.value,
    exact: true,
  });
  if (!chosen?.value) return;
  const { cancelled, text } = await app.send({ type: "fork", entryId: chosen.value });
  if (cancelled) return;
  transcript.remark("Forked into a new session.");
  if (text) host.giveBack(text);
}

export async function name({ app, host, status }: Client, given: string): Promise<void> {
  const name =
    given || (await host.ask({ title: "Name this session", initial: status.state?.sessionName, singleLine: true }));
  if (name !== undefined) await app.send({ type: "set_session_name", name });
}

export async function compact({ app }: Client, instructions: string): Promise<void> {
  await app.send({ type: "compact", customInstructions: instructions || undefined });
}

export async function exportTo({ app, transcript }: Client, given: string): Promise<void> {
  const outputPath = given.replace(/^(["'])(.*)\1$/, "$2") || undefined;
  const type = /\.(?:md|markdown)$/i.test(outputPath ?? "") ? "export_markdown" : "export_html";
  transcript.note(`Saved to ${(await app.send({ type, outputPath })).path}`);
}
