// What the user does with the shell: `!command`, the RPC commands for the same, and `/jobs`.

import { Type } from "@sinclair/typebox";
import type { BashExecutionMessage, Hooks, Pith, ShellContext, Ui } from "../../core.ts";
import { cleanOutput, runCommand } from "../../core.ts";
import { command } from "../../shared/rpc.ts";
import { keepingLeftovers } from "./bash.ts";
import type { Job, Jobs } from "./jobs.ts";

declare module "../../shared/rpc.ts" {
  interface RpcCommands extends ReturnType<typeof shellCommands> {}
}

const MAX_HELD_BYTES = 64 * 1024;
const CHOICES = { stop: "Stop it", keep: "Keep it running after pith exits" };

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

/** `/jobs` lists the background jobs, stops one, or keeps one after pith exits. */
export async function jobsCommand(ui: Ui, jobs: Jobs, args: string): Promise<void> {
  const all = jobs.list();
  if (args.trim()) {
    const [, verb, id] = args.trim().match(/^(stop|keep)\s+(\d+)$/) ?? [];
    if (!verb) throw new Error("Use /jobs, /jobs stop ID or /jobs keep ID.");
    const job = all.find((one) => String(one.id) === id);
    if (!job) throw new Error(`No job ${id} is running.`);
    return act(ui, job, verb === "stop" ? CHOICES.stop : CHOICES.keep);
  }
  const labels = all.map(labelOf);
  if (all.length === 0 || !ui.available) return ui.notify(labels.join("\n") || "No job is running.");
  const job = all[labels.indexOf((await ui.select("Background jobs", labels)) ?? "")];
  if (!job) return;
  const message = `${job.command}\n\nLog: ${job.logPath}`;
  await act(ui, job, await ui.select(`Job ${job.id}`, Object.values(CHOICES), { message }));
}

async function act(ui: Ui, job: Job, choice: string | undefined): Promise<void> {
  if (choice === CHOICES.stop) await job.stop();
  if (choice !== CHOICES.keep) return;
  job.keep();
  ui.notify(`Job ${job.id} will outlive pith. Its log is ${job.logPath}`);
}

function labelOf({ id, command, kept }: Job): string {
  return `${id}  ${command.replace(/\s+/g, " ").slice(0, 100)}${kept ? "  (kept)" : ""}`;
}
