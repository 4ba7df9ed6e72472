// `bash` with background jobs and logs, built around the core's own.

import { type Static, Type } from "@sinclair/typebox";
import type { BashDetails, CommandRequest, Log, RunningCommand, ShellContext, Tool, ToolContext } from "../../core.ts";
import { BASH_PARAMETERS, bashTool, textOf, textResult, waitOrStop } from "../../core.ts";
import { LogFile } from "../../shared/shell/log-file.ts";
import type { Job, Jobs } from "./jobs.ts";

const { command, timeout, unsandboxed } = BASH_PARAMETERS.properties;
const background = Type.Optional(
  Type.Boolean({ description: "For servers and long work: returns a log path at once; you are told when it ends" }),
);
const parameters = Type.Object({ command, timeout, background, unsandboxed });

export function bashWithJobs(context: ToolContext, jobs: Jobs): Tool<typeof parameters, BashDetails> {
  const plain = bashTool(context);
  return {
    ...plain,
    parameters,
    effects: (args) => ({ ...plain.effects?.(args), background: args.background }),
    async execute(id, args, signal, onUpdate) {
      if (args.background) {
        const { id, logPath, pid } = await startJob(context, jobs, args);
        const text = `Started job ${id}. Log: ${logPath}\nTo stop it: kill -- -${pid}`;
        return textResult(text, false, { job: { id, logPath } });
      }
      const run = (watched: ShellContext) => bashTool(watched).execute(id, args, signal, onUpdate);
      const { result, job, survivors } = await keepingLeftovers(context, jobs, run);
      if (!job) return result;
      const note = `[Still running as job ${job.id}, with its log in ${job.logPath}: ${survivors.join("; ")}]`;
      const details = { ...result.details, job: { id: job.id, logPath: job.logPath } };
      return textResult(`${textOf(result.content)}\n${note}`, result.isError, details);
    },
  };
}

/** Calls `run`, which starts one command. The processes that the command leaves, as `server &` does, become a job. */
export async function keepingLeftovers<Result>(
  context: ToolContext,
  jobs: Jobs,
  run: (context: ShellContext) => Promise<Result>,
): Promise<{ result: Result; job?: Job; survivors: string[] }> {
  let started: { command: string; running: RunningCommand } | undefined;
  let laterOutput: ((chunk: Uint8Array) => void) | undefined;
  async function spawn(request: CommandRequest): Promise<RunningCommand> {
    const onOutput = (chunk: Uint8Array): void => (laterOutput ?? request.onOutput)(chunk);
    started = { command: request.command, running: await context.operations.spawn({ ...request, onOutput }) };
    return started.running;
  }
  const openLog = (): Log => new LogFile(context.logFolder, "start");
  const result = await run({ ...context, openLog, operations: { ...context.operations, spawn } });
  const survivors = started?.running.survivors() ?? [];
  const log = survivors.length > 0 ? new LogFile(context.logFolder, "latest") : undefined;
  laterOutput = (chunk) => log?.append(chunk);
  return { result, survivors, job: log && started && jobs.add(started.command, started.running, log) };
}

async function startJob(context: ToolContext, jobs: Jobs, args: Static<typeof parameters>): Promise<Job> {
  const { command, unsandboxed, timeout } = args;
  const log = new LogFile(context.logFolder, "latest");
  try {
    const running = await context.operations.spawn({ command, unsandboxed, onOutput: (chunk) => log.append(chunk) });
    return jobs.add(command, running, log, waitOrStop(running, { command, timeoutSeconds: timeout }));
  } catch (error) {
    log.close();
    throw error;
  }
}
