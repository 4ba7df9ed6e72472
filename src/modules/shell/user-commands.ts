// A command that the user typed (`!cmd`). It is theirs, so it runs outside the sandbox and has no timeout.

import { Type } from "@sinclair/typebox";
import type { BashExecutionMessage } from "../../core/agent/types.ts";
import type { Pith } from "../../core/app/app.ts";
import type { Hooks } from "../../core/app/hooks.ts";
import { runCommand, type ShellContext } from "../../core/tools/bash.ts";
import { cleanOutput } from "../../core/tools/output.ts";
import { command } from "../../shared/rpc.ts";
import { keepingLeftovers } from "./bash.ts";
import type { Jobs } from "./jobs.ts";

declare module "../../shared/rpc.ts" {
  interface RpcCommands extends ReturnType<typeof shellCommands> {}
}

const MAX_HELD_BYTES = 64 * 1024;

export function shellCommands(pith: Pith, jobs: Jobs) {
  let running = new AbortController();
  const fields = {
    command: Type.String(),
    excludeFromContext: Type.Optional(Type.Boolean()),
    id: Type.Optional(Type.Unknown()),
  };
  return {
    bash: command(fields, async (request) => {
      const { output, exitCode, cancelled, truncated, fullOutputPath, fullOutputError } = await runUserCommand(
        pith,
        jobs,
        { ...request, signal: running.signal },
      );
      return { output, exitCode, cancelled, truncated, fullOutputPath, fullOutputError };
    }),
    abort_bash: command({}, () => {
      running.abort();
      running = new AbortController();
    }),
  };
}

export async function runUserCommand(
  pith: Pith,
  jobs: Jobs,
  { id, command, excludeFromContext, signal }: Hooks["user_command"] & { id?: unknown },
): Promise<BashExecutionMessage & { fullOutputError?: string }> {
  let held = Buffer.alloc(0);
  const send = (length: number): void => {
    const delta = pith.mask(cleanOutput(held.subarray(0, length)));
    held = held.subarray(length);
    if (delta) void pith.emit({ type: "bash_execution_update", id: id as string | undefined, delta });
  };
  // Whole lines only, so that no character, colour code or key is cut in two.
  const onProgress = (_soFar: unknown, chunk: Uint8Array): void => {
    held = Buffer.concat([held, chunk]);
    send(held.lastIndexOf("\n") + 1 || (held.length > MAX_HELD_BYTES ? held.length : 0));
  };
  const run = (context: ShellContext) => runCommand(context, { command, unsandboxed: true, signal, onProgress });
  const { output, exitCode, stoppedBy } = (await keepingLeftovers(pith.tools.context, jobs, run)).result;
  send(held.length);
  const message = pith.mask<BashExecutionMessage>({
    role: "bashExecution",
    command,
    output: output.text,
    exitCode: stoppedBy ? undefined : exitCode,
    cancelled: stoppedBy !== undefined,
    truncated: output.truncated,
    fullOutputPath: output.path,
    excludeFromContext,
    timestamp: Date.now(),
  });
  await pith.tell(message);
  return { ...message, fullOutputError: output.failure };
}
