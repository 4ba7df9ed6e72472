// Starts the supervisor of commands by way of linux-entry.ts.

import { ownProgram } from "../../shared/shell/own-program.ts";
import type { Launch } from "../../shared/shell/supervisor.ts";
import LINUX_ENTRY from "./linux-entry.ts" with { type: "text" };
import type { Confinement, Entry } from "./linux-entry.ts";

/** On Linux an unconfined supervisor goes through the entry too, so that it adopts orphans. */
export function throughEntry(launch: Launch, confinement?: Confinement): Launch {
  if (process.platform !== "linux") return launch;
  const input = JSON.stringify({ ...launch, confinement } satisfies Entry);
  const { argv, env } = ownProgram("--become-supervisor", LINUX_ENTRY);
  return { argv: [...argv, String(Buffer.byteLength(input))], env, input, adoptsOrphans: true };
}
