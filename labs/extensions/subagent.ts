// A subagent: a second pith does one task in a context of its own, and only its answer comes back.

import { Type } from "@sinclair/typebox";
import type { ExtensionAPI } from "../../src/index.ts";

/** Without `subagent`, so that a helper cannot start helpers. */
const HELPER_TOOLS = ["read", "bash", "edit", "write"];
const MAX_TURNS = 50;

export default function (pi: ExtensionAPI): void {
  pi.registerTool({
    name: "subagent",
    description:
      "Give a self-contained task to a helper with an empty context, and get back its answer. " +
      "Use it for searches that would read many files. Calls in one reply run side by side.",
    parameters: Type.Object({
      task: Type.String({ description: "All that the helper must know, and what to report" }),
    }),

    async execute(_id, { task }, signal, _onUpdate, ctx) {
      // The helper gets its parent's sandbox and no more tools. Extensions that were named with -e do not follow it.
      const flags = {
        model: `${ctx.model?.provider}/${ctx.model?.id}`,
        thinking: ctx.thinkingLevel,
        sandbox: pi.getSettings().sandbox,
        tools: HELPER_TOOLS.filter((name) => pi.getActiveTools().includes(name)).join(","),
        "max-turns": MAX_TURNS,
      };
      const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
      if (!ctx.isProjectTrusted()) args.push("--no-approve");
      // The prefix keeps a task that starts with -, @ or / from being read as an option, a file or a command.
      const run = await pi.exec(process.execPath, ["-p", "--no-session", ...args, `Your task: ${task}`], { signal });
      if (run.code !== 0) throw new Error(`The helper failed: ${run.stderr.trim() || `exit code ${run.code}`}`);
      return { content: [{ type: "text", text: run.stdout.trim() }] };
    },
  });
}
