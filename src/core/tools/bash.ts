// `bash` at its plainest: runs a command to its end, within a time limit. The `shell` module replaces it with one that
// has jobs and logs.

import { Type } from "@sinclair/typebox";
import { textResult } from "../agent/messages.ts";
import type { Tool } from "../agent/types.ts";
import { plainText } from "../io/text.ts";
import { within } from "../io/within.ts";
import type { RunningCommand, ToolContext } from "./operations.ts";

/** Models often mean milliseconds. The limit turns most such slips into an error. */
export const MAX_TIMEOUT_SECONDS = 3600;

export const BASH_PARAMETERS = Type.Object({
  command: Type.String(),
  timeout: Type.Optional(Type.Number({ description: "Seconds", minimum: 0, maximum: MAX_TIMEOUT_SECONDS })),
  unsandboxed: Type.Optional(Type.Boolean({ description: "Only after a sandbox denial; needs approval" })),
});

export function bashTool(context: ToolContext): Tool<typeof BASH_PARAMETERS, { exitCode: number }> {
  return {
    name: "bash",
    description: "Run a command in a fresh shell in the working folder, with no stdin. Long output keeps its end.",
    parameters: BASH_PARAMETERS,
    effects: ({ command, unsandboxed }) => ({ command, unsandboxed, subject: command.trim() }),
    async execute(_id, { command, timeout, unsandboxed }, signal) {
      const [seconds, room] = [timeout || context.timeoutSeconds(), context.outputBytes()];
      let output = Buffer.alloc(0);
      const onOutput = (chunk: Uint8Array): void => {
        output = Buffer.concat([output, chunk]).subarray(-room);
      };
      const running = await context.operations.spawn({ command, unsandboxed, onOutput });
      const isStopped = await waitOrStop(running, { timeoutSeconds: seconds, signal });
      const exitCode = await running.exited;
      const lines = [plainText(output.toString()).trimEnd() || "(no output)"];
      if (output.length === room) lines.unshift("[The start of the output is left out.]");
      if (isStopped)
        lines.push(signal.aborted ? "[Stopped by the user.]" : `[Stopped at its timeout of ${seconds} s.]`);
      else if (exitCode !== 0) lines.push(`[Ended with exit code ${exitCode}.]`);
      return textResult(lines.join("\n"), exitCode !== 0 || isStopped, { exitCode });
    },
  };
}

type Limits = { timeoutSeconds?: number; signal?: AbortSignal };

/** True if the command had to be stopped. */
export async function waitOrStop(running: RunningCommand, { timeoutSeconds = Infinity, signal }: Limits) {
  const isLate = (await within(timeoutSeconds * 1000, running.exited, signal)) === undefined;
  if (isLate) await running.stop();
  return isLate;
}
