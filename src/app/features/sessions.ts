// Opens the session, records the conversation in it, and switches to other sessions.

import { resolve } from "node:path";
import { Type } from "@sinclair/typebox";
import { toolResultMessage } from "../../agent/messages.ts";
import { copyBranch } from "../../session/fork.ts";
import type { SessionInfo } from "../../session/listing.ts";
import type { Session } from "../../session/session.ts";
import { typedText } from "../../session/tree.ts";
import { oneLine } from "../../text/excerpt.ts";
import type { Core } from "../core.ts";
import type { AppEvent, SessionChange } from "../events.ts";
import { command, type Feature } from "../feature.ts";
import { SessionFiles } from "./sessions/files.ts";
import { pinCommand } from "./sessions/pins.ts";
import { UnsentMessages } from "./sessions/queue.ts";
import { reportCommands } from "./sessions/reports.ts";
import { treeCommands } from "./sessions/tree.ts";

const NAME_LENGTH = 200;

interface Outcome {
  cancelled: boolean;
}

export function sessions(core: Core) {
  const files = new SessionFiles(core);
  const slashCommands = [pinCommand(core)];
  const unsent = new UnsentMessages(core);

  /** A result is saved as it finishes, ahead of its message, which waits for the whole batch. */
  function record(event: AppEvent): void {
    if (event.type === "tool_execution_end") core.session.appendMessage(toolResultMessage(event, event.result));
    if (event.type === "message_end" && event.message.role !== "toolResult") core.session.appendMessage(event.message);
    unsent.onEvent(event);
  }

  /** The old session closes only once the new one is open, so a failure changes nothing. */
  async function replace(change: SessionChange, open: () => Session): Promise<Outcome> {
    const changed = await core.changeSession(change, () => {
      const old = core.session;
      core.session = open();
      if (core.session !== old) old.close();
    });
    return { cancelled: !changed };
  }

  function switchTo(path: string): Promise<Outcome> {
    return replace({ reason: "resume", path }, () => (files.isCurrent(path) ? core.session : files.resume(path)));
  }

  /** `leafId` is asked for late, since a run that is being stopped still adds entries. */
  function fork(entryId: string | null, leafId: () => string | null): Promise<Outcome> {
    return replace({ reason: "fork", entryId }, () => {
      const copy = files.create(core.session.file);
      copyBranch(core.session, leafId(), copy);
      return copy;
    });
  }

  /** A fork at a user message ends just before it, and hands its text back for editing. */
  async function forkAt(entryId: string): Promise<Outcome & { text?: string }> {
    const entry = core.session.requireEntry(entryId);
    const text = typedText(entry);
    const { cancelled } = await fork(entryId, () => (text === undefined ? entry.id : entry.parentId));
    return cancelled ? { cancelled } : { text, cancelled };
  }

  async function rename(wanted: string): Promise<void> {
    const name = oneLine(wanted, NAME_LENGTH) || undefined;
    if (name !== core.session.name) core.session.append({ type: "session_info", name });
    await core.emit({ type: "session_info_changed", name });
  }

  async function list(all?: boolean, query?: string): Promise<{ sessions: SessionInfo[] }> {
    const { listSessions } = await import("../../session/listing.ts");
    return { sessions: await listSessions(files.folder.files(all), query) };
  }

  return {
    async start() {
      core.session = files.first();
      core.syncContext();
      if (core.options.name) await rename(core.options.name);
    },
    beforeRun: ({ messages }) => unsent.beforeRun(messages),
    onEvent: record,
    close: () => core.session.close(),
    slashCommands: () => slashCommands,
    commands: {
      new_session: command(
        { parentSession: Type.Optional(Type.String()) },
        ({ parentSession }): Promise<Outcome> =>
          replace({ reason: "new" }, () => files.create(parentSession && resolve(core.options.cwd, parentSession))),
      ),
      switch_session: command(
        { sessionPath: Type.String() },
        ({ sessionPath }): Promise<Outcome> => switchTo(files.folder.stored(sessionPath)),
      ),
      fork: command({ entryId: Type.String() }, ({ entryId }): Promise<Outcome & { text?: string }> => forkAt(entryId)),
      clone: command({}, (): Promise<Outcome> => fork(core.session.leafId, () => core.session.leafId)),
      set_session_name: command({ name: Type.String() }, ({ name }): Promise<void> => rename(name)),
      list_sessions: command(
        { all: Type.Optional(Type.Boolean()), query: Type.Optional(Type.String()) },
        ({ all, query }): Promise<{ sessions: SessionInfo[] }> => list(all, query),
      ),
      delete_session: command({ sessionPath: Type.String() }, ({ sessionPath }): void =>
        files.delete(files.folder.stored(sessionPath)),
      ),
      ...treeCommands(core),
      ...reportCommands(core),
    },
  } satisfies Feature;
}
