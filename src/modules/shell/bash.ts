// The `bash` tool with jobs: what the model is told about it, and the effects of each call. calls.ts carries them out.

import { type Static, Type } from "@sinclair/typebox";
import { BASH_PARAMETERS, type Effects, MAX_TIMEOUT_SECONDS, type Tool } from "../../core.ts";
import type { BashDetails } from "../../shared/shell/details.ts";
import type { Jobs } from "./jobs.ts";

export type BashArguments = Static<typeof parameters>;
export type BashTool = Tool<typeof parameters, BashDetails>;

const { command, timeout, unsandboxed } = BASH_PARAMETERS.properties;
const parameters = Type.Object({
  command: Type.Optional(command),
  timeout,
  background: Type.Optional(Type.Boolean({ description: "Start as a job" })),
  terminal: Type.Optional(Type.Boolean({ description: "As a job that takes input" })),
  job: Type.Optional(Type.Integer({ description: "No command: wait for this job, up to timeout" })),
  until: Type.Optional(Type.String({ description: "Regex of job output to wait for" })),
  input: Type.Optional(Type.String({ description: "Keys to type; \\n is Enter" })),
  unsandboxed,
});

/** A command that sleeps between its looks at something is a way to wait. */
const SLEEPS = /\bsleep\s+[0.]*[1-9]/;

/** There are no `jobs` before the first command. */
export function bashWithJobs(jobs: () => Jobs | undefined, execute: BashTool["execute"]): BashTool {
  function effects(args: BashArguments): Effects {
    const { command = "", job: id, input, until, unsandboxed } = args;
    if (!id) {
      // Keys can be a command too, so they are judged as one.
      const all = input ? `${command}\n${input}` : command;
      return {
        command: all,
        unsandboxed,
        background: startsAsJob(args),
        waits: SLEEPS.test(command),
        subject: all.trim(),
      };
    }
    const job = jobs()?.find(id);
    if (!input)
      return {
        reads: [],
        waits: job?.hasEnded === false,
        subject: `wait for job ${id}${until ? ` to print ${until}` : ""}`,
      };
    return {
      command: input,
      unsandboxed: job && jobs()?.isOutsideSandbox(job),
      background: true,
      subject: input.trim() || "(Enter)",
      detail: `(typed into job ${id})`,
    };
  }
  return {
    name: "bash",
    description: "Run a command (grep, mv, rm, tests) in a fresh shell in the working folder, no stdin.",
    parameters,
    prepareArguments,
    effects,
    execute,
  };
}

export function startsAsJob({ background, terminal, until }: BashArguments): boolean {
  return Boolean(background || terminal || until);
}

/** Refuses what the schema alone cannot explain. */
function prepareArguments(args: Record<string, unknown>): Record<string, unknown> {
  const { command, job, timeout } = args;
  if (Number(timeout) > MAX_TIMEOUT_SECONDS) {
    throw new Error(`timeout is in seconds, up to ${MAX_TIMEOUT_SECONDS}. For longer work, leave it out.`);
  }
  if (command && job) throw new Error("Give either command or job. To type into a job, use input.");
  // A model that sends `input` with an ordinary command means its stdin, and would take the echo for its output.
  if (!job && args.input && !args.terminal) throw new Error("input needs terminal: true. For stdin, use a pipe.");
  if (job && (args.background || args.terminal)) throw new Error("background and terminal are only for a new command.");
  if (!job && (command ?? undefined) === undefined)
    throw new Error("Give a command, or the number of a job to wait for.");
  return args;
}
