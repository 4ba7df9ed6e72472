// Changing how pith is set up while it runs: /model, /thinking, /settings and /reload.

import type { Pith } from "../../core/app/app.ts";

export default function settings(pith: Pith): void {
  const load = (): Promise<typeof import("./commands.ts")> => import("./commands.ts");

  pith.registerCommand("model", {
    description: "Choose the model",
    handler: async (words) => (await load()).chooseModel(pith, words),
  });
  pith.registerCommand("thinking", {
    description: "Choose how hard the model thinks",
    handler: async (word) => (await load()).chooseThinking(pith, word),
  });
  pith.registerCommand("settings", {
    description: "Change a setting",
    terminalOnly: true,
    handler: async (query) => (await load()).changeSettings(pith, query),
  });
  pith.registerCommand("reload", {
    description: "Read settings, context files, skills, prompts and extensions again",
    handler: () => pith.reload(),
  });
  pith.registerRpc("settings", async () => (await load()).settingCommands(pith));
}
