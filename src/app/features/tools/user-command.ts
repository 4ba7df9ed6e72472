// A command that the user typed (`!cmd`). It is theirs, so it runs outside the sandbox and has no timeout.

import type { BashExecutionMessage } from "../../../agent/types.ts";
import { cleanOutput } from "../../../tools/shell/output.ts";
import { runCommand } from "../../../tools/shell/run-command.ts";
import type { Core } from "../../core.ts";
import { workbenchOf } from "./workbench.ts";

export type UserCommandResult = Pick<
  BashExecutionMessage,
  "output" | "exitCode" | "cancelled" | "truncated" | "fullOutputPath"
> & { fullOutputError?: string };

const MOST_HELD_BYTES = 64 * 1024;

export async function runUserCommand(
  core: Core,
  { id, command, excludeFromContext }: { id?: string; command: string; excludeFromContext?: boolean },
  signal: AbortSignal,
): Promise<UserCommandResult> {
  const bench = workbenchOf(core);
  let held = Buffer.alloc(0);
  const send = (length: number): void => {
    const delta = bench.mask(cleanOutput(held.subarray(0, length)));
    held = held.subarray(length);
    if (delta) void core.emit({ type: "bash_execution_update", id, delta });
  };
  // Whole lines only, so that no character, colour code or key is cut in two.
  const onProgress = (_soFar: unknown, chunk: Uint8Array): void => {
    held = Buffer.concat([held, chunk]);
    send(held.lastIndexOf("\n") + 1 || (held.length > MOST_HELD_BYTES ? held.length : 0));
  };
  const { output, exitCode, stoppedBy } = await runCommand(bench.context, {
    command,
    unsandboxed: true,
    signal,
    onProgress,
  });
  send(held.length);
  const result = {
    output: bench.mask(output.text),
    exitCode: stoppedBy ? undefined : exitCode,
    cancelled: stoppedBy !== undefined,
    truncated: output.truncated,
    fullOutputPath: output.path,
  };
  await core.tell({
    role: "bashExecution",
    command: bench.mask(command),
    ...result,
    excludeFromContext,
    timestamp: Date.now(),
  });
  return { ...result, fullOutputError: output.failure };
}
