// Decides on each call: by the user's rules where they settle it, and otherwise by asking about its concerns.
// Without this module nobody decides, so a call with a concern does not run.

import type { Pith } from "../../core.ts";
import { GROWING_LIST, USERS_OWN_LIST } from "../../shared/setting-specs.ts";
export default function approvals(pith: Pith): void {
  const remembered = () => import("./remembered.ts");

  pith.registerSetting("permissions.allow", { ...USERS_OWN_LIST, help: "What needs no yes, such as net(example.com)" });
  pith.registerSetting("permissions.ask", { ...GROWING_LIST, help: "What always asks, such as bash(git push*)" });
  pith.registerSetting("permissions.deny", { ...GROWING_LIST, help: "What never runs, such as read(secrets/)" });
  const stopWaitingForFirstCall = pith.on("tool_call", async () => {
    await (await remembered()).openRememberedFolders(pith);
    stopWaitingForFirstCall();
  });
  pith.on("tool_approval", async (event) => (await import("./judge.ts")).decide(pith, event), "late");
  pith.on("doctor", async ({ findings }) => {
    for (const mistake of (await import("./judge.ts")).mistakesInRules(pith))
      findings.push(["problem", "permissions", mistake]);
  });
  pith.on("remembered_hosts", async () => ({ hosts: (await remembered()).rememberedNames(pith, "net") }));
  pith.on("host_approval", async (event) => ({ decision: await (await import("./ask.ts")).askAboutHost(pith, event) }));
}
