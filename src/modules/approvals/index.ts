// Decides on each call: by the user's rules where they settle it, and otherwise by asking about its concerns.
// Without this module nobody decides, so a call with a concern does not run.

import type { Pith } from "../../core.ts";
import { GROWING_LIST, USERS_OWN_LIST } from "../../shared/setting-specs.ts";
export default function approvals(pith: Pith): void {
  pith.registerSetting("permissions.allow", USERS_OWN_LIST);
  pith.registerSetting("permissions.ask", GROWING_LIST);
  pith.registerSetting("permissions.deny", GROWING_LIST);
  pith.on("tool_approval", async (event) => (await import("./judge.ts")).decide(pith, event), "late");
}
