// The two ways to run a command: waiting for it, as the model's `bash` and the user's `!` do, or as a job.

import { within } from "../../io/within.ts";
import type { ToolContext } from "../context.ts";
import type { RunningCommand } from "../operations.ts";
import type { Job } from "./jobs.ts";
import { LogFile } from "./log-file.ts";
import { type FinalOutput, Output } from "./output.ts";

interface Launch {
  command: string;
  unsandboxed?: boolean;
  timeoutSeconds?: number;
}

interface Watch {
  signal: AbortSignal;
  /** Called for each chunk of output. `soFar` costs nothing unless it is called. */
  onProgress(soFar: () => string, chunk: Uint8Array): void;
}

export interface CommandOutcome {
  output: FinalOutput;
  exitCode: number;
  stoppedBy?: "timeout" | "abort";
  /** What the command left running, which goes on as `job`. */
  survivors: string[];
  job?: Job;
}

const LONGEST_TIMER_MS = 2 ** 31 - 1;

export async function runCommand(context: ToolContext, options: Launch & Watch): Promise<CommandOutcome> {
  const { command, unsandboxed, signal } = options;
  signal.throwIfAborted();
  const output = new Output(context.logFolder);
  let sink = (chunk: Uint8Array): void => {
    output.add(chunk);
    options.onProgress(() => output.preview(), chunk);
  };
  const running = await context.operations.spawn({ command, unsandboxed, onOutput: (chunk) => sink(chunk) });
  const ending = await waitOrStop(running, options.timeoutSeconds, signal);
  const survivors = ending.stoppedBy ? [] : running.survivors();
  const log = survivors.length > 0 ? new LogFile(context.logFolder, "latest") : undefined;
  sink = (chunk) => log?.append(chunk);
  const job = log && context.jobs.add(command, running, log);
  return { ...ending, output: output.finish(context.outputBytes()), survivors, job };
}

export async function startJob(context: ToolContext, { command, unsandboxed, timeoutSeconds }: Launch): Promise<Job> {
  const log = new LogFile(context.logFolder, "latest");
  try {
    const running = await context.operations.spawn({ command, unsandboxed, onOutput: (chunk) => log.append(chunk) });
    return context.jobs.add(command, running, log, waitOrStop(running, timeoutSeconds));
  } catch (error) {
    log.close();
    throw error;
  }
}

async function waitOrStop(
  running: RunningCommand,
  timeoutSeconds?: number,
  signal?: AbortSignal,
): Promise<Pick<CommandOutcome, "exitCode" | "stoppedBy">> {
  const limit = timeoutSeconds ? Math.min(timeoutSeconds * 1000, LONGEST_TIMER_MS) : Infinity;
  const exitCode = await within(limit, running.exited, signal);
  if (exitCode !== undefined) return { exitCode };
  const stoppedBy = signal?.aborted ? "abort" : "timeout";
  await running.stop();
  return { exitCode: await running.exited, stoppedBy };
}
