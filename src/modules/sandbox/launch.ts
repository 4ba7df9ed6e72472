// Starts the supervisor of commands by way of linux-entry.ts.

import type { Launch } from "../../shared/shell/supervisor.ts";
import LINUX_ENTRY from "./linux-entry.ts" with { type: "text" };
import type { Confinement, Entry } from "./linux-entry.ts";

/** Defined by build.ts, and so absent where pith runs from source or as a library. */
declare const IS_PITH_EXECUTABLE: true | undefined;

/** pith's executable has linux-entry.ts compiled in. Any other host is Bun, or BUN_BE_BUN turns it back into Bun. */
function startOfEntry(): { args: string[]; env: Launch["env"] } {
  if (typeof IS_PITH_EXECUTABLE !== "undefined") return { args: ["--become-supervisor"], env: {} };
  return { args: ["--no-env-file", "--config=/dev/null", "-e", LINUX_ENTRY], env: { BUN_BE_BUN: "1" } };
}

/** On Linux an unconfined supervisor goes through the entry too, so that it adopts orphans. */
export function throughEntry(launch: Launch, confinement?: Confinement): Launch {
  if (process.platform !== "linux") return launch;
  const input = JSON.stringify({ ...launch, confinement } satisfies Entry);
  const { args, env } = startOfEntry();
  return { argv: [process.execPath, ...args, String(Buffer.byteLength(input))], env, input, adoptsOrphans: true };
}
