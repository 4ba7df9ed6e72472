// `bash`: runs a command to its end, or starts it as a background job.

import { Type } from "@sinclair/typebox";
import type { Tool, ToolResult } from "../agent/types.ts";
import { type ToolContext, withDetails } from "./context.ts";
import type { FileLedger } from "./files/ledger.ts";
import { describeExit } from "./shell/exit-code.ts";
import type { Job } from "./shell/jobs.ts";
import { type CommandOutcome, runCommand, startJob } from "./shell/run-command.ts";

export interface BashDetails {
  /** Missing while the command runs. */
  exitCode?: number;
  truncated?: boolean;
  fullOutputPath?: string;
  /** What goes on in the background. */
  job?: { id: number; logPath: string };
}

const UPDATE_MS = 100;

const parameters = Type.Object({
  command: Type.String(),
  timeout: Type.Optional(Type.Number({ description: "Seconds", minimum: 0 })),
  background: Type.Optional(
    Type.Boolean({ description: "For servers and long work: returns a log path at once; you are told when it ends" }),
  ),
  unsandboxed: Type.Optional(
    Type.Boolean({ description: "Only after the sandbox denied this command: asks the user" }),
  ),
});

export function bashTool(context: ToolContext, ledger: FileLedger): Tool<typeof parameters, BashDetails> {
  return {
    name: "bash",
    description:
      "Run a command in a fresh shell in the working folder, with no terminal or stdin. Long output keeps its start and end.",
    parameters,
    async execute(_id, { command, timeout, background, unsandboxed }, signal, onUpdate) {
      // One reply often edits a file and then runs the tests.
      await ledger.settled();
      if (background) return jobResult(await startJob(context, { command, unsandboxed, timeoutSeconds: timeout }));
      const timeoutSeconds = timeout || context.timeoutSeconds();
      let update: Timer | undefined;
      const onProgress = (soFar: () => string): void => {
        update ??= setTimeout(() => {
          update = undefined;
          onUpdate(withDetails(soFar(), {}));
        }, UPDATE_MS);
      };
      try {
        const outcome = await runCommand(context, { command, unsandboxed, timeoutSeconds, signal, onProgress });
        return commandResult(outcome, timeoutSeconds);
      } finally {
        clearTimeout(update);
      }
    },
  };
}

function jobResult({ id, logPath, pid }: Job): ToolResult<BashDetails> {
  return withDetails(`Started job ${id}. Log: ${logPath}\nTo stop it: kill -- -${pid}`, { job: { id, logPath } });
}

function commandResult(outcome: CommandOutcome, timeoutSeconds: number): ToolResult<BashDetails> {
  const { output, exitCode, stoppedBy, job, survivors } = outcome;
  const notes: string[] = [];
  if (stoppedBy === "timeout") notes.push(`Stopped after ${timeoutSeconds} s. Raise timeout, or use background.`);
  else if (stoppedBy === "abort") notes.push("Stopped by the user.");
  else if (exitCode !== 0) notes.push(`Ended with ${describeExit(exitCode)}.`);
  if (job) notes.push(`Still running as job ${job.id}, with its log in ${job.logPath}: ${survivors.join("; ")}`);
  const text = [output.text.trimEnd() || "(no output)", ...notes.map((note) => `[${note}]`)].join("\n");
  const details = {
    exitCode,
    truncated: output.truncated,
    fullOutputPath: output.path,
    job: job && { id: job.id, logPath: job.logPath },
  };
  return { ...withDetails(text, details), isError: exitCode !== 0 || stoppedBy !== undefined };
}
