// Undo takes back what a run did to files and to git, including what its commands did.
//
// Each run has a journal (journal.ts), and a store holds the old states (store.ts). The recorder (recorder.ts) learns of
// a change before it happens: from the sandbox's watcher, or from a tool that declares the files it writes. Where
// nothing watches a call, it compares the files before and after instead (snapshot.ts). A restore is planned first
// (plan.ts) and writes a journal too (restore.ts), so it can be finished if it is cut off, and be redone.
//
//   run    edit a.ts, then `rm b.ts`    journal 1: a.ts v1 → v2, b.ts v1 → none
//   /undo  reverses journal 1           journal 2: a.ts v2 → v1, b.ts none → v1    journal 1 is now undone
//   /redo  reverses journal 2           journal 3: a.ts v1 → v2, b.ts v1 → none    2 is undone, 1 is in effect again
//
// This file is loaded at every start, so it only decides when the other files are needed.

import { type Hooks, isObject, type Pith, typedText } from "../../core.ts";
import type { Commands } from "./commands.ts";
import type { Recording } from "./recording.ts";

declare module "../../core/app/settings.ts" {
  interface Settings {
    undo: { enabled: boolean; maxMegabytes: number };
  }
}

export default function undo(pith: Pith): void {
  let recording: Recording | undefined;
  let prompt = "";
  /** The time of the entry that a fork starts from. */
  let forkedAt: string | undefined;

  const commands = async (): Promise<Commands> => (await import("./commands.ts")).Commands.open(pith, recording);

  async function load(): Promise<Recording> {
    const { Recording } = await import("./recording.ts");
    recording ??= new Recording(pith);
    return recording;
  }

  async function beforeCall(pending: Hooks["tool_decided"]): Promise<void> {
    const { reads, writes, command } = pending.effects;
    const onlyReads = reads !== undefined && !writes?.length && command === undefined;
    if (onlyReads || pending.verdict.decision === "denied") return;
    if (pith.settings.undo.enabled) await (recording ?? (await load())).beforeCall(prompt, pending);
    else await recording?.close();
  }

  pith.registerSetting("undo.enabled", {
    type: "boolean",
    default: true,
    help: "Record each run, so that /undo can take it back",
  });
  pith.registerSetting("undo.maxMegabytes", {
    type: "number",
    minimum: 0,
    maximum: 1_000_000,
    default: 1024,
    help: "The room for undo's copies, for all projects together",
  });
  pith.registerCommand("undo", {
    description: "Take back the last run's changes to files and git",
    handler: async (args) => (await commands()).reverse("undo", args),
  });
  pith.registerCommand("redo", {
    description: "Reverse the last undo",
    handler: async (args) => (await commands()).reverse("redo", args),
  });
  pith.registerCommand("diff", {
    description: "Show what the last run changed, or with all the whole session",
    handler: async (args) => (await commands()).showDiff(args),
  });
  pith.registerSubcommand("undo", {
    usage: "[--yes]",
    description: "restore the files that the last run here changed",
    run: async (args) => (await import("./subcommand.ts")).undoFromShell(pith, args),
  });
  pith.registerOperations(
    "undo",
    (inner) => ({
      ...inner,
      async spawn(request) {
        const command = await inner.spawn(request);
        recording?.noteCommand(command);
        return command;
      },
    }),
    "late",
  );

  pith.on("watch_start", async ({ observers }) => void observers.push(await load()));
  pith.on(
    "before_agent_start",
    ({ messages }) => {
      const first = messages.find((message) => message.role === "user");
      prompt = first ? typedText(first) : "";
    },
    "late",
  );
  pith.on("tool_decided", beforeCall, "late");
  // A call must end before its result is saved, so that /tree counts the call as over at that entry.
  pith.on(
    "tool_result",
    ({ toolCallId, details }) => recording?.afterCall(toolCallId, isObject(details) && "job" in details),
    "late",
  );
  // A call that was approved but never ran has no `tool_result`.
  pith.on("tool_execution_end", ({ toolCallId }) => recording?.afterCall(toolCallId));
  pith.on("agent_end", () => recording?.endRun(), "early");
  pith.on("agent_settled", () => recording?.endRun(), "early");
  pith.on("close", () => recording?.close(), "late");

  pith.on("session_tree", async ({ targetId }) => {
    const { timestamp } = targetId ? pith.session.requireEntry(targetId) : pith.session.header;
    if (pith.ui.available) await (await commands()).offerToRestore(timestamp);
  });
  pith.on("session_before_fork", ({ entryId }) => {
    forkedAt = entryId && entryId !== pith.session.leafId ? pith.session.requireEntry(entryId).timestamp : undefined;
  });
  pith.on("session_start", async ({ reason }) => {
    if (reason === "fork" && forkedAt && pith.ui.available) await (await commands()).offerToRestore(forkedAt);
  });
}
