// Changing how pith is set up while it runs: /model, /thinking, /settings and /reload.

import type { Pith } from "../../core.ts";

const CHOOSERS = [
  ["model", "Choose the model; --default saves the choice", "chooseModel"],
  ["thinking", "Choose how hard the model thinks; --default saves the choice", "chooseThinking"],
  ["settings", "Change a setting", "changeSettings"],
] as const;

export default function settings(pith: Pith): void {
  const load = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");
  for (const [name, description, choose] of CHOOSERS) {
    const handler = async (words: string): Promise<void> => (await load())[choose](pith, words);
    pith.registerCommand(name, { description, handler, terminalOnly: name === "settings" });
  }
  pith.registerCommand("reload", {
    description: "Read settings, context files, skills, prompts and extensions again",
    handler: () => pith.reload(),
  });
  pith.registerRpc("settings", async () => (await load()).settingCommands(pith));
}
