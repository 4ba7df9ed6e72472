// How the supervisor of commands is started on each system, confined by a policy or not.

import { type Launch, SupervisorFailed } from "../../shared/shell/supervisor.ts";
import { landlockRules } from "./landlock.ts";
import LINUX_ENTRY from "./linux-entry.ts" with { type: "text" };
import type { Entry } from "./linux-entry.ts";
import type { Policy } from "./policy.ts";
import { seatbeltCommand } from "./seatbelt.ts";

/** Defined by build.ts, and so absent where pith runs from source or as a library. */
declare const IS_PITH_EXECUTABLE: true | undefined;

/** pith's executable has linux-entry.ts compiled in. Any other host is Bun, or BUN_BE_BUN turns it back into Bun. */
function startOfEntry(): { args: string[]; env: Launch["env"] } {
  if (typeof IS_PITH_EXECUTABLE !== "undefined") return { args: ["--become-supervisor"], env: {} };
  return { args: ["--no-env-file", "--config=/dev/null", "-e", LINUX_ENTRY], env: { BUN_BE_BUN: "1" } };
}

/** Throws where there is no sandbox for a policy. */
export function confine(launch: Launch, policy?: Policy): Launch {
  if (process.platform === "linux") {
    const entry: Entry = { ...launch, confinement: policy && landlockRules(policy) };
    const input = JSON.stringify(entry);
    const { args, env } = startOfEntry();
    return { argv: [process.execPath, ...args, String(Buffer.byteLength(input))], env, input, adoptsOrphans: true };
  }
  if (!policy) return launch;
  if (process.platform === "darwin") return { ...launch, argv: seatbeltCommand(policy, launch.argv) };
  throw new SupervisorFailed(`pith has none for ${process.platform}`);
}
