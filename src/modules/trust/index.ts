// Decides whether a project's own settings, extensions, MCP servers, skills and prompts load.
// Without this module, only `--approve` lets them.

import type { Pith } from "../../core.ts";
import { foldersNeedingTrust } from "./folders.ts";

export default function trust(pith: Pith): void {
  const ask = (): Promise<typeof import("./ask.ts")> => import("./ask.ts");

  pith.on("project_trust", async () => {
    const folders = pith.options.approve ? [] : foldersNeedingTrust(pith.place);
    return folders.length > 0 ? { trusted: await (await ask()).decideTrust(pith, folders) } : undefined;
  });
  pith.registerCommand("trust", {
    description: "Decide whether this project's .pith folder and skills load",
    handler: async () => (await ask()).askAgain(pith, foldersNeedingTrust(pith.place)),
  });
}
