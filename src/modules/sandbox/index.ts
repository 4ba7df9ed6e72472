// Confines commands by a policy, and raises a concern about each file call that the same policy would not allow.
// policy.ts says what is allowed. landlock.ts and seatbelt.ts translate the policy for Linux and for macOS.

import type { Pith, SandboxMode } from "../../core.ts";
import { USERS_OWN_LIST } from "../../shared/setting-specs.ts";
import { oneOf } from "../../shared/usage.ts";
import type { Sandbox } from "./sandbox.ts";

declare module "../../core/app/settings.ts" {
  interface Settings {
    writablePaths: string[];
  }
}

/** From the loosest to the strictest. */
const MODES: SandboxMode[] = ["off", "workspace", "offline", "read-only"];

// A sandbox starts its supervisor through a second run of this executable, which never returns from here.
if (process.argv[2] === "--become-supervisor") await import("./linux-entry.ts");

export default function sandbox(pith: Pith): void {
  let loading: Promise<Sandbox> | undefined;
  function load(): Promise<Sandbox> {
    loading ??= import("./sandbox.ts").then(({ Sandbox }) => new Sandbox(pith));
    return loading;
  }

  pith.registerFlag("sandbox", {
    type: "string",
    value: "MODE",
    description: "workspace (default), offline, read-only or off",
    toOptions: (mode: string) => ({ sandbox: oneOf("--sandbox", mode, MODES) }),
  });
  pith.registerSetting("sandbox", {
    enum: MODES,
    default: "workspace",
    tighten: (own: SandboxMode, asked: SandboxMode) => (MODES.indexOf(asked) >= MODES.indexOf(own) ? asked : undefined),
  });
  pith.registerSetting("writablePaths", USERS_OWN_LIST);

  pith.registerOperations("sandbox", (inner) => ({
    ...inner,
    spawn: async (request) => (await load()).spawn(request),
    async writeFile(path, content) {
      await inner.writeFile(path, content);
      (await loading)?.afterWrite(path);
    },
  }));
  pith.on("tool_approval", async (event) => (await load()).raiseConcerns(event), "early");
  pith.on("tool_result", async (event) => (await load()).explainDenial(event), "late");
  pith.on("doctor", async ({ findings }) => {
    const { available, text } = await (await import("./describe.ts")).describeSandbox();
    findings.push([available ? "ok" : "note", "sandbox", text]);
  });
  pith.on("close", async () => (await loading)?.close());
}
