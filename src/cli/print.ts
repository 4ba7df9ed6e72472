// `pith -p`: the answer on stdout, and progress on stderr for a person who watches.

import { type AppEvent, type Pith, plainText, type Task, textOf, writeErr, writeOut } from "../core.ts";
import { runOnce } from "../shared/one-shot.ts";
import { shownText } from "../shared/shown.ts";
import { describeCall } from "../shared/text.ts";

export async function runPrint(pith: Pith, task: Task, showProgress: boolean): Promise<number> {
  let answer = "";
  pith.subscribe((event) => {
    if (event.type === "message_end" && event.message.role === "assistant") {
      const { stopReason, content } = event.message;
      answer = stopReason === "stop" || stopReason === "length" ? textOf(content).trim() : "";
    }
    const line = showProgress && progressLine(pith, event);
    if (line) writeErr(`${plainText(line)}\n`);
  });
  const code = await runOnce(pith, task);
  if (answer) writeOut(`${plainText(answer)}\n`);
  return code;
}

function progressLine(pith: Pith, event: AppEvent): string | undefined {
  switch (event.type) {
    case "message_end":
      return event.message.role === "assistant" && event.message.stopReason === "toolUse"
        ? textOf(event.message.content).trim()
        : undefined;
    case "tool_execution_start":
      return `  ${describeCall(pith.tools.all(), { name: event.toolName, arguments: event.args })}`;
    case "tool_execution_end": {
      const { content, details } = event.result;
      return event.isError ? `    failed: ${firstLine(shownText(details) ?? textOf(content))}` : undefined;
    }
    case "compaction_start":
      return "  compacting the conversation";
    case "files_changed":
      return `  changed: ${event.files.map((file) => file.path).join(", ")}`;
  }
}

function firstLine(text: string): string {
  return Bun.sliceAnsi(text.trim().split("\n", 1)[0] ?? "", 0, 100, "…");
}
