// A subagent: a second pith does one task in a context of its own, and only its answer comes back.

import { Type } from "@sinclair/typebox";
import type { AppEvent, ExtensionAPI } from "../../src/index.ts";

/** Without `subagent`, so that a helper cannot start helpers. */
const HELPER_TOOLS = ["read", "bash", "edit", "write"];
const MAX_TURNS = 50;
const STEPS_SHOWN = 5;

export default function (pi: ExtensionAPI): void {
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
      const isPlanning = (await pi.fire("plan_mode", {})).isOn;
      // The helper gets its parent's sandbox and no more tools. Extensions that were named with -e do not follow it.
      const flags = {
        model: `${ctx.model?.provider}/${ctx.model?.id}`,
        thinking: ctx.thinkingLevel,
        sandbox: isPlanning ? "read-only" : pi.getSettings().sandbox,
        tools: HELPER_TOOLS.filter((name) => pi.getActiveTools().includes(name)).join(","),
        "max-turns": MAX_TURNS,
      };
      const args = Object.entries(flags).map(([name, value]) => `--${name}=${value}`);
      if (!ctx.isProjectTrusted()) args.push("--no-approve");

      const steps: string[] = [];
      let answer = "";
      const onStdout = eventReader((event) => {
        if (event.type === "message_end" && event.message.role === "assistant")
          answer = event.message.content.map((block) => (block.type === "text" ? block.text : "")).join("");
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
