// Undo takes back what a run did to files, including what its commands did.
//
// Each run has a journal (journal.ts), and a store holds copies of files (store.ts). A tool that declares the files it
// writes costs a copy of just those files. A command can change anything, so a snapshot of the project is taken before
// the run's first command and compared afterwards (scan.ts), and the journal notes when commands ran. A change made at
// any other time is the user's, and is left alone (attribution.ts). An undo writes a journal too, so it can be redone.
//
//   run    edit a.ts, then `rm b.ts`    journal 1: a.ts v1 → v2, b.ts v1 → none
//   /undo  reverses journal 1           journal 2: a.ts v2 → v1, b.ts none → v1    journal 1 is now undone
//   /redo  reverses journal 2           journal 3: a.ts v1 → v2, b.ts v1 → none    2 is undone, 1 is in effect again
//
// This file is loaded at every start, so it only decides when the other files are needed.

import { type CallIdentity, type Hooks, type Pith, typedText } from "../../core.ts";
import type { Recording } from "./recording.ts";

declare module "../../core/app/settings.ts" {
  interface Settings {
    undo: { enabled: boolean; maxMegabytes: number };
  }
}

/** A reply that takes longer than this leaves time for the snapshot. A quicker run may never need one. */
const SNAPSHOT_AFTER_MS = 30;

export default function undo(pith: Pith): void {
  const commands = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");
  let recording: Promise<Recording> | undefined;
  let timer: Timer | undefined;
  let prompt = "";

  function load(): Promise<Recording> {
    recording ??= import("./recording.ts").then(({ Recording }) => new Recording(pith));
    return recording;
  }

  function beginRun({ messages }: Hooks["before_agent_start"]): void {
    const first = messages.find((message) => message.role === "user");
    prompt = first ? typedText(first) : "queued messages";
    if (!pith.settings.undo.enabled || pith.options.tools?.includes("bash") === false) return;
    timer = setTimeout(async () => (await load()).prepare(prompt), SNAPSHOT_AFTER_MS);
  }

  async function endRun(): Promise<void> {
    clearTimeout(timer);
    await (await recording)?.endRun();
  }

  const endCall = async ({ toolCallId }: CallIdentity): Promise<void> => (await recording)?.afterCall(toolCallId);

  pith.registerSetting("undo.enabled", { type: "boolean", default: true });
  pith.registerSetting("undo.maxMegabytes", { type: "number", minimum: 0, maximum: 1_000_000, default: 1024 });
  pith.registerCommand("undo", {
    description: "Take back the last run's changes to files",
    handler: async (args) => (await commands()).reverse(pith, "undo", args),
  });
  pith.registerCommand("redo", {
    description: "Reverse the last undo",
    handler: async (args) => (await commands()).reverse(pith, "redo", args),
  });
  pith.registerCommand("diff", {
    description: "Show what the last run changed",
    handler: async (args) => (await commands()).showDiff(pith, args),
  });
  pith.registerSubcommand("undo", {
    usage: "[--yes]",
    description: "restore the files that the last run here changed",
    run: async (args) => (await import("./subcommand.ts")).undoFromShell(pith, args),
  });

  pith.on("before_agent_start", beginRun, "late");
  pith.on("tool_decided", async (pending) => {
    const { reads, writes, command } = pending.effects;
    const onlyReads = reads !== undefined && !writes?.length && command === undefined;
    if (onlyReads || pending.verdict.decision === "denied" || !pith.settings.undo.enabled) return;
    await (await load()).beforeCall(prompt, pending);
  });
  // A call must end before its result is saved, so that /tree counts the call as over at that entry.
  pith.on("tool_result", endCall, "late");
  // A call that was approved but never ran has no `tool_result`.
  pith.on("tool_execution_end", endCall);
  pith.on("agent_end", endRun, "early");
  pith.on("agent_settled", endRun, "early");
  pith.on("session_tree", async ({ targetId }) => {
    if (pith.ui.available) await (await commands()).offerToRestore(pith, targetId);
  });
  pith.on("close", async () => (await recording)?.close());
}
