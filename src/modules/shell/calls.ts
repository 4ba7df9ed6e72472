// Carries out a `bash` call: runs a command to its end, starts a job, or waits for a job and types into it.

import { orUndefined, type ToolContext, type ToolResult, textResult, within } from "../../core.ts";
import { type BashDetails, SILENT_SUCCESS } from "../../shared/shell/details.ts";
import type { FinalOutput } from "../../shared/shell/output.ts";
import { type BashArguments, startsAsJob } from "./bash.ts";
import { describeExit, Job, type OutputTest } from "./job.ts";
import type { Jobs } from "./jobs.ts";

interface Call {
  context: ToolContext;
  jobs: Jobs;
  args: BashArguments;
  signal: AbortSignal;
}

type Result = ToolResult<BashDetails>;

const UPDATE_MS = 100;
/** How long a call looks on after it has started a job or typed into one, unless it says what to wait for. */
const MOMENT_SECONDS = 1;
/** A program that wants a terminal asks something first, and may take this long to get there. */
const FIRST_QUESTION_SECONDS = 5;

export async function runCall(call: Call, onUpdate: (partial: Result) => void): Promise<Result> {
  const { context, jobs, args, signal } = call;
  const { command = "", unsandboxed, terminal, timeout } = args;
  const isWanted = outputTest(args);
  signal.throwIfAborted();
  const job = args.job ? jobs.find(args.job) : await Job.start(context, { command, unsandboxed, terminal, timeout });
  if (!job) throw new Error(`There is no job ${args.job}. Jobs do not outlast the pith that started them.`);

  let update: Timer | undefined;
  function sendUpdateSoon(): void {
    update ??= setTimeout(() => {
      update = undefined;
      onUpdate(textResult(job?.output.preview() ?? "", false, {}));
    }, UPDATE_MS);
  }
  job.output.listeners.add(sendUpdateSoon);
  if (job.output.preview()) sendUpdateSoon();
  try {
    if (!args.job && !startsAsJob(args)) return await runToEnd(call, job);
    if (!args.job) jobs.add(job);
    if (terminal) await job.wait(FIRST_QUESTION_SECONDS * 1000, signal, (text) => text.trim() !== "");
    if (args.input) typeInto(job, args.input);
    return await lookAt(call, job, isWanted);
  } finally {
    job.output.listeners.delete(sendUpdateSoon);
    clearTimeout(update);
  }
}

async function runToEnd({ context, jobs, args, signal }: Call, job: Job): Promise<Result> {
  const seconds = args.timeout ? Infinity : context.timeoutSeconds();
  const hasExited = await within(seconds * 1000, job.exited, signal);
  if (!hasExited && signal.aborted) await job.stop("user");
  else if (!hasExited) {
    jobs.add(job);
    jobs.noteShown(job);
    jobs.overdue = job;
    return introduce(job, take(context, job), `Still running after ${seconds} s, now as job ${job.id}.`);
  }

  const { exitCode = 0, stoppedBy } = job;
  const survivors = leftovers(jobs, job);
  const output = take(context, job);
  const hasFailed = exitCode !== 0 || stoppedBy !== undefined;
  const lines = [output.text.trimEnd() || (hasFailed ? "(no output)" : SILENT_SUCCESS)];
  if (stoppedBy) lines.push(stoppedBy === "user" ? "[Stopped by the user.]" : `[Stopped after ${args.timeout} s.]`);
  else if (exitCode !== 0) lines.push(`[Ended with ${describeExit(exitCode)}.]`);
  const details = { ...detailsOf(job, output), exitCode };
  if (job.id) {
    details.shown = `${lines.join("\n")}\nStill running as job ${job.id}.`;
    lines.push(`[Still running as job ${job.id}, with its log in ${job.logPath}: ${survivors.join("; ")}]`);
    jobs.noteShown(job);
  } else job.output.close();
  return textResult(lines.join("\n"), hasFailed, details);
}

/** The processes that a finished command has left, as `server &` does, become a job. */
export function leftovers(jobs: Jobs, job: Job): string[] {
  const survivors = job.running.survivors();
  if (survivors.length === 0) return [];
  job.exitCode = undefined;
  jobs.add(job);
  return survivors;
}

async function lookAt({ context, jobs, args, signal }: Call, job: Job, isWanted?: OutputTest): Promise<Result> {
  const isWaiting = Boolean(args.until || (args.job && !args.input));
  // On a new command, the timeout is the job's own.
  const chosen = args.job ? args.timeout : undefined;
  const seconds = chosen || (isWaiting ? context.timeoutSeconds() : MOMENT_SECONDS);
  const wasPrinted = await job.wait(seconds * 1000, signal, isWanted);
  const output = take(context, job);
  jobs.noteShown(job);
  if (isWaiting && !chosen && !wasPrinted && !job.hasEnded) jobs.overdue = job;
  job.firstOutput = args.job || args.until ? "" : output.text;
  const missed = args.until && !wasPrinted ? ` No new output matched ${JSON.stringify(args.until)}.` : "";
  if (!args.job && !job.hasEnded) return introduce(job, output, `Started job ${job.id}.${missed}`);
  const status = `[Job ${job.id} ${job.hasEnded ? job.ending : "is still running"}.${missed}]`;
  const hasFailed = job.hasEnded && Boolean(job.exitCode || job.stoppedBy);
  return textResult(`${output.text.trimEnd() || "(no new output)"}\n${status}`, hasFailed, detailsOf(job, output));
}

/** The first result about a job tells the model what it can do with it. */
function introduce(job: Job, output: FinalOutput, status: string): Result {
  const shown = `${output.text.trimEnd()}\n${status}`.trimStart();
  const stop = `To stop it${job.request.unsandboxed ? ", unsandboxed" : ""}: kill -- -${job.running.pid}`;
  const text = `${shown} Log: ${job.logPath}\nTo wait for it: bash {"job":${job.id}}. ${stop}`;
  return textResult(text, false, { ...detailsOf(job, output), shown });
}

function typeInto(job: Job, keys: string): void {
  if (!job.running.type) throw new Error(`Job ${job.id} takes no input. Start the command with terminal: true.`);
  job.running.type(keys);
  job.firstOutput = "";
}

/**
 * `until` is a guess at what a program prints, and a miss costs the whole wait. So case does not matter, and it also
 * counts as plain text, such as "(y/n". A terminal repeats what is typed, which is not the job's answer.
 */
function outputTest({ until, input = "" }: BashArguments): OutputTest | undefined {
  if (!until) return undefined;
  const pattern = orUndefined(() => new RegExp(until, "im"));
  return (text) => {
    const printed = text.replace(input.trim(), "");
    return pattern?.test(printed) || printed.toLowerCase().includes(until.toLowerCase());
  };
}

function take(context: ToolContext, job: Job): FinalOutput {
  return job.output.take(context.outputBytes(), true);
}

function detailsOf(job: Job, { truncated, path }: FinalOutput): BashDetails {
  const listed = job.id ? { job: { id: job.id, logPath: job.logPath } } : {};
  return { exitCode: job.exitCode, truncated, fullOutputPath: path, ...listed };
}
