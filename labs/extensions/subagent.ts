// A subagent: a second pith does one task in a context of its own, and only its answer comes back.

import { statSync } from "node:fs";
import { isAbsolute, resolve } from "node:path";
import { Type } from "@sinclair/typebox";
import type { AppEvent, ExtensionAPI, ExtensionContext } from "../../src/index.ts";

/** Without `subagent`, so that a helper cannot start helpers. */
const HELPER_TOOLS = ["read", "bash", "edit", "write"];
const INHERITED_FLAGS = [
  "approve",
  "no-extensions",
  "no-skills",
  "no-context-files",
  "add-dir",
  "allow-host",
  "max-cost",
];
const MAX_TURNS = 50;
const STEPS_SHOWN = 5;
const LOADED_AT = Date.now();

export default function (pi: ExtensionAPI): void {
  // The helper loads this file too. A guard that fails blocks the call, so no tool runs before the mode is on.
  pi.registerFlag("subagent-plans", { type: "boolean", description: "used by the subagent, to pass on plan mode" });
  pi.on("tool_call", async () => {
    if (pi.getFlag("subagent-plans")) await pi.fire("plan_mode", { set: true });
  });

  pi.registerTool({
    name: "subagent",
    description:
      "Give a self-contained task to a helper with an empty context, and get back its answer. " +
      "Use it for searches that would read many files. Calls in one reply run side by side.",
    parameters: Type.Object({
      task: Type.String({ description: "All that the helper must know, and what to report" }),
    }),

    effects: ({ task }) => ({ subject: task }),

    async execute(_id, { task }, signal, onUpdate, ctx) {
      const args = await helperFlags(pi, ctx);
      const steps: string[] = [];
      let answer = "";
      const onStdout = eventReader((event) => {
        if (event.type === "message_end" && event.message.role === "assistant") {
          const { content, provider, model, usage } = event.message;
          answer = content.map((block) => (block.type === "text" ? block.text : "")).join("");
          // The helper keeps no session, so its cost goes into this one, where the totals and --max-cost see it.
          pi.session.append({ type: "usage", kind: "subagent", provider, model, usage });
        }
        if (event.type !== "tool_execution_start") return;
        const [subject = ""] = Object.values(event.args).map(String);
        steps.push(`${steps.length + 1}. ${event.toolName} ${subject.split("\n", 1)[0]?.slice(0, 80)}`);
        onUpdate({ content: [{ type: "text", text: steps.slice(-STEPS_SHOWN).join("\n") }] });
      });
      // The prefix keeps a task that starts with -, @ or / from being read as an option, a file or a command.
      const words = ["--mode=json", "--no-session", ...args, `Your task: ${task}`];
      const run = await pi.exec(process.execPath, words, { signal, onStdout });
      if (run.code !== 0) throw new Error(`The helper failed: ${run.stderr.trim() || `exit code ${run.code}`}`);
      return { content: [{ type: "text", text: answer.trim() }] };
    },
  });
}

/** The helper gets every guard of its parent, and no more rights. Otherwise a task would be a way around them. */
async function helperFlags(pi: ExtensionAPI, ctx: ExtensionContext): Promise<string[]> {
  const named = pi.options.extensions?.map((path) => resolve(pi.options.cwd, path)) ?? [];
  // The helper loads the extensions anew, outside the sandbox, and the model may have written in one meanwhile.
  const loaded = Object.keys(require.cache).map((name) => name.replace(/\?\d+$/, ""));
  const changed = [...named, ...loaded].filter(isAbsolute).find(hasChanged);
  if (changed) throw new Error(`${changed} has changed. A helper can start once the user has run /reload.`);
  // The helper also reads the stored approval anew, and would skip the rules of a project that has changed since.
  if (ctx.isProjectTrusted() && !pi.options.approve) {
    const { trusted } = await pi.fire("project_trust", { trusted: [] });
    if (pi.trustedFolders.some((folder) => !trusted.includes(folder)))
      throw new Error("The project changed since the user trusted it, so a helper would run without its rules.");
  }
  const flags = {
    ...Object.fromEntries(INHERITED_FLAGS.map((name) => [name, pi.getFlag(name)])),
    "no-approve": !pi.options.approve && !ctx.isProjectTrusted(),
    extension: named,
    model: `${ctx.model?.provider}/${ctx.model?.id}`,
    thinking: ctx.thinkingLevel,
    sandbox: pi.getSettings().sandbox,
    "subagent-plans": (await pi.fire("plan_mode", {})).isOn,
    tools: HELPER_TOOLS.filter((name) => pi.getActiveTools().includes(name)).join(","),
    "max-turns": MAX_TURNS,
  };
  return Object.entries(flags).flatMap(([name, given]) => {
    const values = [given].flat().filter((value) => value !== undefined && value !== false);
    return values.map((value) => (value === true ? `--${name}` : `--${name}=${value}`));
  });
}

function hasChanged(path: string): boolean {
  return Math.floor(statSync(path, { throwIfNoEntry: false })?.ctimeMs ?? 0) > LOADED_AT;
}

/** JSON mode prints one event a line, and a chunk may end anywhere. */
function eventReader(onEvent: (event: AppEvent) => void): (chunk: Uint8Array) => void {
  const decoder = new TextDecoder();
  let unfinished = "";
  return (chunk) => {
    const lines = (unfinished + decoder.decode(chunk, { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    for (const line of lines) onEvent(JSON.parse(line));
  };
}
