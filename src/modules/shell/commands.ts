// What the user does with the shell: `!command`, the RPC commands for the same, and `/jobs`.

import { Type } from "@sinclair/typebox";
import { type BashExecutionMessage, type Hooks, type Pith, waitOrStop } from "../../core.ts";
import { command } from "../../shared/rpc.ts";
import { CleanLines } from "../../shared/shell/clean-output.ts";
import { leftovers } from "./calls.ts";
import { Job } from "./job.ts";
import type { Jobs } from "./jobs.ts";

declare module "../../shared/rpc.ts" {
  interface RpcCommands extends ReturnType<typeof shellCommands> {}
}

const SHOWN_LOG_BYTES = 256 * 1024;
const CHOICES = { log: "Show its log", stop: "Stop it", keep: "Keep it running after pith exits" };

export function shellCommands(pith: Pith, jobs: Jobs) {
  let running = new AbortController();
  const flag = Type.Optional(Type.Boolean());
  const fields = { command: Type.String(), excludeFromContext: flag, id: Type.Optional(Type.Unknown()) };
  return {
    bash: command(fields, async (request) => {
      const message = await runUserCommand(pith, jobs, { ...request, signal: running.signal });
      const { output, exitCode, cancelled, truncated, fullOutputPath, fullOutputError } = message;
      return { output, exitCode, cancelled, truncated, fullOutputPath, fullOutputError };
    }),
    abort_bash: command({}, () => {
      running.abort();
      running = new AbortController();
    }),
  };
}

/** The command is the user's own, so it runs outside the sandbox and has no timeout. */
export async function runUserCommand(
  pith: Pith,
  jobs: Jobs,
  { id, command, excludeFromContext, signal }: Hooks["user_command"] & { id?: unknown },
): Promise<BashExecutionMessage & { fullOutputError?: string }> {
  const lines = new CleanLines((text) => {
    void pith.emit({ type: "bash_execution_update", id: id as string | undefined, delta: pith.mask(text) });
  });
  signal.throwIfAborted();
  const { context } = pith.tools;
  const job = await Job.start(context, { command, unsandboxed: true }, (chunk) => lines.add(chunk));
  const cancelled = await waitOrStop(job.running, { signal });
  const exitCode = await job.running.exited;
  job.output.listeners.clear();
  lines.flush();
  leftovers(jobs, job);
  const output = job.output.take(context.outputBytes(), true);
  if (!job.id) job.output.close();
  const message = pith.mask<BashExecutionMessage>({
    role: "bashExecution",
    command,
    output: output.text,
    exitCode: cancelled ? undefined : exitCode,
    cancelled,
    truncated: output.truncated,
    fullOutputPath: output.path,
    excludeFromContext,
    timestamp: Date.now(),
  });
  await pith.tell(message);
  return { ...message, fullOutputError: output.failure };
}

/** `/jobs` lists the jobs, shows the log of one, stops one, or keeps one after pith exits. */
export async function jobsCommand(pith: Pith, jobs: Jobs, args: string): Promise<void> {
  const { ui } = pith;
  async function act(job: Job, choice: string | undefined): Promise<void> {
    if (choice === CHOICES.stop) await job.stop("user");
    if (choice === CHOICES.log) {
      const log = pith.mask(await job.lastOutput(SHOWN_LOG_BYTES));
      ui.notify(`Job ${job.id}: ${jobs.label(job)}\n${log || "(no output)"}`, "info", "page");
    }
    if (choice !== CHOICES.keep) return;
    job.keep();
    ui.notify(`Job ${job.id} will outlive pith. Its log is ${job.logPath}`);
  }

  if (args.trim()) {
    const [, verb = "log", id] = args.trim().match(/^(?:(log|stop|keep)\s+)?(\d+)$/) ?? [];
    if (!id) throw new Error("Use /jobs, /jobs log ID, /jobs stop ID or /jobs keep ID.");
    const job = jobs.find(Number(id));
    if (!job || (job.hasEnded && verb !== "log")) throw new Error(`No job ${id} is running.`);
    return act(job, CHOICES[verb as keyof typeof CHOICES]);
  }
  const running = jobs.running();
  const labels = running.map((job) => `${job.id}  ${jobs.label(job)}${job.kept ? "  (kept)" : ""}`);
  if (running.length === 0 || !ui.available) return ui.notify(labels.join("\n") || "No job is running.");
  const job = running[labels.indexOf((await ui.select("Background jobs", labels)) ?? "")];
  if (!job) return;
  const last = (await job.lastOutput(2000)).split("\n").slice(-8).join("\n");
  const message = pith.mask(`${job.request.command}\n\n${last}\n\nLog: ${job.logPath}`);
  await act(job, await ui.select(`Job ${job.id}`, Object.values(CHOICES), { message }));
}
