// Concerns that pith raises with the sandbox off too: reading `.env` files, git commands that nothing can take back,
// and changes to what git or pith will later run outside the sandbox.

import { basename, relative } from "node:path";
import type { Handler, Operations, Pith, RunningCommand } from "../../core.ts";
import { canonicalPath, effectsOf, notice } from "../../core.ts";
import { TEMPLATE } from "../../shared/secrets.ts";
import type {} from "../../shared/watching.ts";
import { GitWatch } from "./git-watch.ts";
import { irreversibleEffect } from "./irreversible.ts";

const MAX_NAMED = 5;
const ENV_FILE = /^\.env(rc|\..+)?$/i;

export default function guards(pith: Pith): void {
  const watch = new GitWatch(pith.place);
  for (const folder of pith.options.addedFolders ?? []) watch.addFolder(canonicalPath(folder));
  const running = new Set<RunningCommand>();
  let openCalls = 0;
  /** A confined command is running, so nobody has approved a trigger that appears. */
  let isConfined = false;

  function pauseIfIdle(): void {
    for (const command of running) if (!command.isRunning()) running.delete(command);
    if (running.size === 0) watch.pause();
  }

  function reportChanges(): string | undefined {
    const changed = watch.changes(isConfined);
    isConfined = false;
    if (changed.length === 0) return undefined;
    const more = changed.length > MAX_NAMED ? `, and ${changed.length - MAX_NAMED} more` : "";
    const report = `A command changed what git or pith will run outside the sandbox: ${changed.slice(0, MAX_NAMED).join(", ")}${more}`;
    pith.ui.warn(report);
    return `[${report}. The user has been told.]`;
  }

  function tellChanges(): void {
    const text = reportChanges();
    if (text) void pith.tell(notice("guard", text, false));
  }

  function isTrigger(path: string): boolean {
    return /(^|\/)\.(git|pith)(\/|$)/i.test(relative(pith.place.root, path)) || watch.covers(path);
  }

  pith.on("tool_approval", ({ call, effects: { command, reads = [], writes = [] }, concerns }) => {
    const effect = command && irreversibleEffect(command);
    if (effect) concerns.push({ about: "command", why: `It ${effect}.` });
    for (const path of writes.filter(isTrigger)) {
      concerns.push({ about: "write", path, why: "It can make git or pith run code outside the sandbox." });
    }
    // `.env` may be a link to a file with another name, so the path that the model gave is checked too.
    const spellings = effectsOf(pith.agent.state.tools, call).reads ?? [];
    for (const path of reads.filter((path, index) => isEnvFile(path) || isEnvFile(spellings[index] ?? ""))) {
      concerns.push({ about: "read", path, why: "Such files often hold secrets." });
    }
  });

  const trackCommands = (inner: Operations): Operations => ({
    ...inner,
    async spawn(request) {
      const command = await inner.spawn(request);
      running.add(command);
      return command;
    },
  });
  const addReport: Handler<"tool_result"> = ({ toolName: name, input, content }) => {
    const text = effectsOf(pith.agent.state.tools, { name, arguments: input }).command && reportChanges();
    return text ? { content: [...content, { type: "text", text }] } : undefined;
  };

  pith.registerOperations("guards", trackCommands, "late");
  pith.on("open_folder", ({ path }) => watch.addFolder(path));
  pith.on("agent_start", pauseIfIdle);
  pith.on("tool_execution_start", () => void openCalls++);
  pith.on("tool_execution_end", () => void openCalls--);
  pith.on("watch_start", ({ observers }) => void observers.push(watch));
  pith.on("tool_decided", async (pending) => {
    const { effects, verdict } = pending;
    if (verdict.decision === "denied") return;
    if (effects.command === undefined) return openCalls === 1 ? pauseIfIdle() : undefined;
    const { isWatched } = await pith.fire("watch_status", { pending, folders: [], isWatched: false });
    // What changed before this command, perhaps by the user's hand, is not to be disarmed.
    if (openCalls === 1) pauseIfIdle();
    tellChanges();
    isConfined = !effects.unsandboxed && pith.settings.sandbox !== "off";
    watch.begin(isWatched);
  });
  pith.on("tool_result", addReport, "late");
  pith.on("message_end", ({ message }) => {
    if (message.role === "custom" && message.customType === "job") tellChanges();
  });
}

function isEnvFile(path: string): boolean {
  return ENV_FILE.test(basename(path)) && !TEMPLATE.test(path);
}
