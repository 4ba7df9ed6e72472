// pith inside an editor: `--mode acp` speaks version 1 of the Agent Client Protocol on standard input and output.

import type { Pith } from "../../core.ts";
import { UsageError } from "../../shared/usage.ts";

export default function acp(pith: Pith): void {
  pith.registerClient("acp", async ({ message, files }) => {
    // An editor signs in by adding the arguments of an auth method to the command that starts the agent.
    const login = message === "login" && pith.registered.subcommands.byName().get("login");
    if (login) return login.run([]);
    const { session, fork, continue: latest } = pith.options;
    if (message || files.length > 0 || session || fork || latest)
      throw new UsageError("In ACP mode, the editor chooses the session and sends the prompts.");
    return (await import("./server.ts")).serve(pith);
  });
}
