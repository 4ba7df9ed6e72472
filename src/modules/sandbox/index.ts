// Confines commands by a policy, and raises a concern about each file call that the same policy would not allow.
// policy.ts says what is allowed. landlock.ts and seatbelt.ts translate the policy for Linux and for macOS.
// On Linux, watcher/ also sees each change and connection before it happens.

import { statSync } from "node:fs";
import { resolve } from "node:path";
import {
  type AppOptions,
  canonicalPath,
  expandHome,
  notice,
  type Pith,
  type SandboxMode,
  statsOf,
} from "../../core.ts";
import type {} from "../../shared/plan-mode.ts";
import { USERS_OWN_LIST } from "../../shared/setting-specs.ts";
import { oneOf, UsageError } from "../../shared/usage.ts";
import type {} from "../../shared/watching.ts";
import { registerNetwork } from "./network/index.ts";
import type { Sandbox, SandboxState } from "./sandbox.ts";

declare module "../../core/app/settings.ts" {
  interface Settings {
    writablePaths: string[];
  }
}

/** From the loosest to the strictest. */
const MODES: SandboxMode[] = ["off", "workspace", "offline", "read-only"];
const PROMPTS: Record<SandboxMode, string> = {
  off: "",
  workspace: "Commands are sandboxed: they write only in the project, $TMPDIR and caches. New hosts need approval.",
  offline: "Commands are sandboxed: no network, and they write only in the project, $TMPDIR and caches.",
  "read-only": "Commands are sandboxed: no network, and the project is read-only.",
};

// These helper programs are further runs of this executable, which never return from here.
if (process.argv[2] === "--become-supervisor") await import("./linux-entry.ts");
if (process.argv[2] === "--doctor-trial") await import("./doctor-trial.ts");
if (process.argv[2] === "--answer-kept-jobs") await import("./watcher/keeper.ts");

export default function sandbox(pith: Pith): void {
  const state: SandboxState = {
    addedFolders: pith.options.addedFolders?.map((path) => canonicalPath(path)) ?? [],
    isPlanning: false,
  };
  const gate = registerNetwork(pith);
  let loading: Promise<Sandbox> | undefined;
  function load(): Promise<Sandbox> {
    loading ??= import("./sandbox.ts").then(({ Sandbox }) => new Sandbox(pith, state, gate));
    return loading;
  }

  let shownMode: SandboxMode = "workspace";
  function showMode(): void {
    const mode = pith.settings.sandbox;
    if (mode === shownMode) return;
    shownMode = mode;
    pith.ui.show({
      method: "setStatus",
      statusKey: "sandbox",
      statusText: mode === "workspace" ? undefined : `sandbox: ${mode}`,
    });
  }

  pith.registerFlag("sandbox", {
    type: "string",
    value: "MODE",
    description: "workspace (default), offline, read-only or off",
    toOptions: (mode: string) => ({ sandbox: oneOf("--sandbox", mode, MODES) }),
  });
  pith.registerFlag("add-dir", {
    type: "string",
    multiple: true,
    value: "PATH",
    description: "one more folder to work in; repeatable",
    toOptions: (paths: string[], options) => ({ addedFolders: paths.map((path) => existingFolder(path, options)) }),
  });
  pith.registerSetting("sandbox", {
    enum: MODES,
    default: "workspace",
    help: "What commands may write and reach",
    tighten: (own: SandboxMode, asked: SandboxMode) => (MODES.indexOf(asked) >= MODES.indexOf(own) ? asked : undefined),
  });
  pith.registerSetting("writablePaths", { ...USERS_OWN_LIST, help: "More folders that commands may write in" });
  pith.registerSection("sandbox", () => PROMPTS[pith.settings.sandbox]);

  pith.registerOperations("sandbox", (inner) => ({
    ...inner,
    spawn: async (request) => (await load()).spawn(request),
    async writeFile(...args) {
      await inner.writeFile(...args);
      (await loading)?.afterWrite(args[0]);
    },
  }));
  pith.on("tool_approval", async (event) => (await load()).raiseConcerns(event), "early");
  pith.on("tool_result", async (event) => (await loading)?.explainDenial(event), "late");
  pith.on("message_end", async ({ message }) => {
    const text = message.role === "custom" && message.customType === "job" && (await loading)?.explainJobDenial();
    if (text) void pith.tell(notice("sandbox", text, false));
  });
  pith.on("watch_status", async (event) => (await load()).watchStatus(event));
  pith.on("open_folder", ({ path }) => {
    state.addedFolders = [...new Set(state.addedFolders).add(path)];
  });
  pith.on("plan_mode_changed", async ({ isOn }) => {
    state.isPlanning = isOn;
    return isOn ? (await load()).renew() : undefined;
  });
  pith.on("session_start", showMode);
  pith.on("agent_start", showMode);
  pith.on("doctor", async ({ findings }) => {
    findings.push(...(await (await import("./doctor.ts")).tryGuards(pith)));
  });
  pith.on("close", async () => (await loading)?.close());
}

function existingFolder(path: string, { cwd, env }: AppOptions): string {
  const folder = resolve(cwd, expandHome(path, env.HOME ?? "~"));
  if (statsOf(folder, statSync)?.isDirectory()) return folder;
  throw new UsageError(`--add-dir needs a folder that exists, and ${folder} is none.`);
}
