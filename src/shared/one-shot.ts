// What print and JSON mode share: send one prompt, wait until all work is done, and say how it ended.

import { type Halt, nearestWord, type Pith, plainText, statsOf, type Task, writeErr, writeOut } from "../core.ts";
import { SLASH_COMMAND, UsageError } from "./usage.ts";

const EXIT_CODES: Record<Halt["kind"], number> = { error: 1, stuck: 1, limit: 3, aborted: 130 };

/** Notices and the reason for a failure go to stderr, so that stdout holds only output. */
export function report(message: string): void {
  writeErr(`pith: ${plainText(message)}\n`);
}

/** Returns the exit code. */
export async function runOnce(pith: Pith, task: Task): Promise<number> {
  let halt: Halt | undefined;
  let commandFailed = false;
  pith.subscribe((event) => {
    if (event.type === "agent_settled") halt = event.halt;
    if (event.type === "extension_ui_request" && event.method === "notify") {
      const isOutput = event.format === "diff" && pith.options.mode === "print";
      if (isOutput) writeOut(`${plainText(event.message)}\n`);
      else report(event.message);
    }
    if (event.type === "extension_error") report(`${event.extensionPath} failed in ${event.event}: ${event.error}`);
    if (event.type === "extension_error" && event.event.startsWith("/")) commandFailed = true;
    if (event.type === "compaction_end" && event.errorMessage) report(event.errorMessage);
    if (event.type === "auto_retry_start") {
      const wait = (event.delayMs / 1000).toFixed(1);
      report(`${event.errorMessage} Retry ${event.attempt} of ${event.maxAttempts} in ${wait} s.`);
    }
  });
  await pith.start();
  refuseUnknownCommand(pith, task.message);
  // An extension may already have started a run.
  await pith.prompts.send({ ...task, streamingBehavior: "followUp" });
  await pith.prompts.waitForIdle();
  if (!halt) return commandFailed ? 1 : 0;
  report(halt.reason);
  return EXIT_CODES[halt.kind];
}

/** Given the name of a mistyped or skipped template, a model would guess at a task, and pith would exit with 0. */
function refuseUnknownCommand({ prompts }: Pith, message: string): void {
  const [, name] = SLASH_COMMAND.exec(message) ?? [];
  if (!name || prompts.commands().has(name) || statsOf(`/${name}`)) return;
  const guess = nearestWord(name, [...prompts.commands().keys()]);
  const advice = `${guess ? `Did you mean /${guess}? ` : ""}To send it as text, begin the prompt with another word.`;
  throw new UsageError(`There is no command /${name}. ${advice}`);
}
