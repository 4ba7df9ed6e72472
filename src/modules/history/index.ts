// Everything about sessions beyond saving and resuming one: names, the tree, forks, pins, lists and exports.

import type { Pith } from "../../core.ts";
import { CountingStore, renameSession } from "../../shared/session-stats.ts";
import { pin, restateAfterPiCompaction, reviewPins } from "./pins.ts";

declare module "../../core/app/options.ts" {
  interface AppOptions {
    /** Names the session. */
    name?: string;
  }
}

const PICKERS: [name: string, description: string, run: keyof typeof import("./pickers.ts")][] = [
  ["new", "Start a new session", "startNew"],
  ["resume", "Go on with an earlier session", "resume"],
  ["tree", "Move to any point of this session", "browseTree"],
  ["rewind", "Go back to an earlier prompt, to edit it", "rewind"],
  ["fork", "Start a new session from an earlier prompt", "fork"],
  ["name", "Name this session", "name"],
  ["export", "Save this session as .html or .md", "exportTo"],
];

export default function history(pith: Pith): void {
  pith.registerStore("counting", (store) => new CountingStore(store));
  for (const [name, description, run] of PICKERS) {
    const handler = async (args: string): Promise<void> => (await import("./pickers.ts"))[run](pith, args);
    pith.registerCommand(name, { description, terminalOnly: true, handler });
  }
  pith.registerCommand("pin", {
    description: "Keep a text through every compaction, or remove a pin",
    handler: (text) => (text ? pin(pith, text) : reviewPins(pith)),
  });
  pith.registerRpc("history", async () => (await import("./commands.ts")).historyCommands(pith));
  pith.registerFlag("name", { type: "string", value: "NAME", description: "name the session" });
  pith.registerFlag("export", {
    type: "string",
    value: "SESSION [FILE]",
    description: "write a session as HTML, or as Markdown for FILE.md",
    run: async (words, options) => (await import("./export/write.ts")).exportFromCommandLine(pith, words, options),
  });

  const { name } = pith.options;
  const applyName = (reason: string) => (name && reason === "startup" ? renameSession(pith, name) : undefined);
  pith.on("session_start", ({ reason }) => applyName(reason), "early");
  pith.on("before_agent_start", () => restateAfterPiCompaction(pith));
}
