// How the supervisor of commands is started on each system, confined by a policy or not.

import type { Launch } from "../../tools/shell/supervisor.ts";
import { landlockRules } from "./landlock.ts";
import LINUX_ENTRY from "./linux-entry.ts" with { type: "text" };
import type { Entry } from "./linux-entry.ts";
import type { Policy } from "./policy.ts";
import { seatbeltCommand } from "./seatbelt.ts";

/** Throws where there is no sandbox for a policy. */
export function confine(launch: Launch, policy?: Policy): Launch {
  if (process.platform === "linux") {
    const entry: Entry = { ...launch, confinement: policy && landlockRules(policy) };
    const input = JSON.stringify(entry);
    // This is either Bun, or a program that Bun compiled, which BUN_BE_BUN turns back into Bun.
    const bun = [process.execPath, "--no-env-file", "--config=/dev/null"];
    const argv = [...bun, "-e", LINUX_ENTRY, String(Buffer.byteLength(input))];
    return { argv, env: { BUN_BE_BUN: "1" }, input, adoptsOrphans: true };
  }
  if (!policy) return launch;
  if (process.platform === "darwin") return { ...launch, argv: seatbeltCommand(policy, launch.argv) };
  throw new Error(`pith has none for ${process.platform}`);
}
