// pith for programs: `--mode json`, `--mode rpc`, and the general commands that RPC and the library's `App.send` take.

import type { Pith } from "../../core.ts";
import { UsageError } from "../../shared/usage.ts";

export default function rpc(pith: Pith): void {
  let isCompacting = false;
  pith.subscribe(({ type }) => {
    if (type === "compaction_start" || type === "compaction_end") isCompacting = type === "compaction_start";
  });
  pith.registerRpc("general", async () => (await import("./commands.ts")).generalCommands(pith, () => isCompacting));
  pith.registerClient("json", async (task) => (await import("./json.ts")).runJson(pith, task));
  pith.registerClient("rpc", async ({ message, files }) => {
    if (message || files.length > 0) throw new UsageError("In RPC mode, send the prompt as a command on stdin.");
    return (await import("./rpc.ts")).runRpc(pith);
  });
}
