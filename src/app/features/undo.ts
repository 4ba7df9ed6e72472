// Files follow the session. This part runs in every pith, so it only decides when the rest is needed:
// `undo/recording.ts` watches a run, and `undo/commands.ts` takes it back.

import type { MaybePromise } from "../../agent/types.ts";
import { textOf } from "../../model/messages.ts";
import type { Core } from "../core.ts";
import type { Feature, SlashCommand } from "../feature.ts";
import type { Recording } from "./undo/recording.ts";

/** A reply that takes longer than this leaves time for the snapshot. A quicker run may never need one. */
const SNAPSHOT_AFTER_MS = 30;

export function undo(core: Core) {
  let recording: Promise<Recording> | undefined;
  let timer: Timer | undefined;
  let prompt = "";

  function load(): Promise<Recording> {
    recording ??= import("./undo/recording.ts").then(({ Recording }) => new Recording(core));
    return recording;
  }

  function slashCommand(name: "undo" | "redo" | "diff", description: string): SlashCommand {
    return { name, description, run: async (args) => (await import("./undo/commands.ts"))[name](core, args) };
  }

  const slashCommands = [
    slashCommand("undo", "Take back the last run's changes to files"),
    slashCommand("redo", "Reverse the last undo"),
    slashCommand("diff", "Show what the last run changed"),
  ];

  return {
    commands: {},
    slashCommands: (): SlashCommand[] => slashCommands,
    beforeRun({ messages }): void {
      const first = messages.find((message) => message.role === "user");
      prompt = first ? textOf(first.content) : "queued messages";
      if (!core.settings.undo.enabled || core.activeTools?.includes("bash") === false) return;
      timer = setTimeout(async () => (await load()).prepare(prompt), SNAPSHOT_AFTER_MS);
    },
    async beforeToolCall(call, signal): Promise<undefined> {
      if (call.name === "read" || !core.settings.undo.enabled) return;
      await (await load()).beforeCall(prompt, call, signal);
    },
    // Ahead of the result's entry, so that the call counts as over at that point. The event covers calls that never ran.
    async afterToolCall(call): Promise<undefined> {
      await (await recording)?.afterCall(call.id);
    },
    onEvent(event): MaybePromise<void> {
      if (event.type === "tool_execution_end") return recording?.then((one) => one.afterCall(event.toolCallId));
      if (event.type !== "agent_end" && event.type !== "agent_settled") return;
      clearTimeout(timer);
      return recording?.then((one) => one.endRun());
    },
    async afterSessionChange({ reason, entryId }): Promise<void> {
      if (reason !== "tree" || !core.ui.available) return;
      await (await import("./undo/commands.ts")).offerToRestore(core, entryId ?? null);
    },
    close: async (): Promise<void> => (await recording)?.close(),
  } satisfies Feature;
}
