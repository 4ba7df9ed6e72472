// `bash`: runs a command to its end, within a time limit.

import { constants } from "node:os";
import { Type } from "@sinclair/typebox";
import { textResult } from "../agent/messages.ts";
import type { Tool } from "../agent/types.ts";
import { within } from "../io/within.ts";
import type { CommandRequest, RunningCommand, ToolContext } from "./operations.ts";
import { type FinalOutput, type Log, Output } from "./output.ts";

export interface BashDetails {
  /** Missing while the command runs. */
  exitCode?: number;
  truncated?: boolean;
  fullOutputPath?: string;
  /** What goes on in the background. */
  job?: { id: number; logPath: string };
}

export type ShellContext = ToolContext & { openLog?(): Log };

export interface CommandOptions extends Omit<CommandRequest, "onOutput"> {
  timeoutSeconds?: number;
  signal?: AbortSignal;
  /** Called for each chunk of output. `soFar` costs nothing unless it is called. */
  onProgress?(soFar: () => string, chunk: Uint8Array): void;
}

export interface CommandEnding {
  exitCode: number;
  stoppedBy?: "timeout" | "abort";
}

type FinishedCommand = CommandEnding & { output: FinalOutput };

const UPDATE_MS = 100;
const UNSANDBOXED = "Only after the sandbox denied this command: asks the user";

export const BASH_PARAMETERS = Type.Object({
  command: Type.String(),
  timeout: Type.Optional(Type.Number({ description: "Seconds", minimum: 0 })),
  unsandboxed: Type.Optional(Type.Boolean({ description: UNSANDBOXED })),
});

export function bashTool(context: ShellContext): Tool<typeof BASH_PARAMETERS, BashDetails> {
  return {
    name: "bash",
    description:
      "Run a command in a fresh shell in the working folder, with no terminal or stdin. Long output keeps its start and end.",
    parameters: BASH_PARAMETERS,
    effects: ({ command, unsandboxed }) => ({ command, unsandboxed, subject: command.trim() }),
    async execute(_id, { command, timeout, unsandboxed }, signal, onUpdate) {
      const timeoutSeconds = timeout || context.timeoutSeconds();
      let update: Timer | undefined;
      const onProgress = (soFar: () => string): void => {
        update ??= setTimeout(() => {
          update = undefined;
          onUpdate(textResult(soFar(), false, {}));
        }, UPDATE_MS);
      };
      const running = runCommand(context, { command, unsandboxed, timeoutSeconds, signal, onProgress });
      const { output, exitCode, stoppedBy } = await running.finally(() => clearTimeout(update));
      const lines = [output.text.trimEnd() || "(no output)"];
      if (stoppedBy === "timeout") lines.push(`[Stopped after ${timeoutSeconds} s. Raise timeout, or use background.]`);
      else if (stoppedBy === "abort") lines.push("[Stopped by the user.]");
      else if (exitCode !== 0) lines.push(`[Ended with ${describeExit(exitCode)}.]`);
      const details = { exitCode, truncated: output.truncated, fullOutputPath: output.path };
      return textResult(lines.join("\n"), exitCode !== 0 || stoppedBy !== undefined, details);
    },
  };
}

export async function runCommand(context: ShellContext, options: CommandOptions): Promise<FinishedCommand> {
  const { command, unsandboxed, signal } = options;
  signal?.throwIfAborted();
  const output = new Output(context.openLog);
  const onOutput = (chunk: Uint8Array): void => {
    output.add(chunk);
    options.onProgress?.(() => output.preview(), chunk);
  };
  const running = await context.operations.spawn({ command, unsandboxed, onOutput });
  const ending = await waitOrStop(running, options);
  return { ...ending, output: output.finish(context.outputBytes()) };
}

export async function waitOrStop(running: RunningCommand, options: CommandOptions): Promise<CommandEnding> {
  const exitCode = await within((options.timeoutSeconds || Infinity) * 1000, running.exited, options.signal);
  if (exitCode !== undefined) return { exitCode };
  const stoppedBy = options.signal?.aborted ? "abort" : "timeout";
  await running.stop();
  return { exitCode: await running.exited, stoppedBy };
}

/** Shells report a death by signal n as exit code 128 + n. */
export function describeExit(code: number): string {
  const signal = Object.entries(constants.signals).find(([, number]) => number === code - 128);
  return `exit code ${code}${signal ? ` (${signal[0]})` : ""}`;
}
