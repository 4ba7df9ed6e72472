// `pith -p`: the answer on stdout, and progress on stderr for a person who watches.

import type { App } from "../app/app.ts";
import type { AppEvent } from "../app/events.ts";
import { writeErr, writeOut } from "../io/stdio.ts";
import { textOf } from "../model/messages.ts";
import { plainText } from "../text/plain.ts";
import { runOnce, type Task } from "./one-shot.ts";

export async function runPrint(app: App, task: Task, showProgress: boolean): Promise<number> {
  let answer = "";
  app.subscribe((event) => {
    if (event.type === "message_end" && event.message.role === "assistant") {
      const { stopReason, content } = event.message;
      answer = stopReason === "stop" || stopReason === "length" ? textOf(content).trim() : "";
    }
    const line = showProgress && progressLine(event);
    if (line) writeErr(`${plainText(line)}\n`);
  });
  const code = await runOnce(app, task);
  if (answer) writeOut(`${plainText(answer)}\n`);
  return code;
}

function progressLine(event: AppEvent): string | undefined {
  switch (event.type) {
    case "message_end":
      return event.message.role === "assistant" && event.message.stopReason === "toolUse"
        ? textOf(event.message.content).trim()
        : undefined;
    case "tool_execution_start":
      return `  ${event.toolName} ${firstLine(String(event.args.command ?? event.args.path ?? ""))}`;
    case "tool_execution_end":
      return event.isError ? `    failed: ${firstLine(textOf(event.result.content))}` : undefined;
    case "compaction_start":
      return "  compacting the conversation";
    case "files_changed":
      return `  changed: ${event.files.map((file) => file.path).join(", ")}`;
  }
}

function firstLine(text: string): string {
  return Bun.sliceAnsi(text.trim().split("\n", 1)[0] ?? "", 0, 100, "…");
}
