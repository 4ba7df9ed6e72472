// One command, from its start until the last process that it started has gone. Every command is run as a `Job`, but
// only one that outlasts its call gets a number, and is called a job in front of the model and the user.

import { constants } from "node:os";
import { type CommandRequest, type RunningCommand, type ToolContext, within } from "../../core.ts";
import { cleanOutput } from "../../shared/shell/clean-output.ts";
import { Output, type OutputListener } from "../../shared/shell/output.ts";

export interface JobRequest extends Pick<CommandRequest, "command" | "unsandboxed" | "terminal"> {
  /** Seconds after which the command is stopped. */
  timeout?: number;
}

export type OutputTest = (text: string) => boolean;

/** No event announces the end of a process that is not our child. */
const POLL_MS = 250;
/** A pattern may begin in output that came earlier. */
const LOOK_BACK_BYTES = 4096;

export class Job {
  id = 0;
  /** The job will outlive pith. */
  kept = false;
  /** The shell's. It is missing for a job that is only what a finished command left running. */
  exitCode: number | undefined;
  stoppedBy: "timeout" | "user" | undefined;
  hasEnded = false;
  /** What the model need not hear again: the warning that the job will be killed, or its end. */
  told: "warning" | "end" | undefined;
  /** The sandbox mode that the job started in. */
  sandbox: string | undefined;
  /** What the call that started the job showed. The first wait also looks for its pattern in here. */
  firstOutput = "";
  /** The shell has exited. */
  readonly exited: Promise<true>;
  /** All of its processes have gone. */
  readonly ended: Promise<true>;

  static async start(context: ToolContext, request: JobRequest, listener?: OutputListener): Promise<Job> {
    const { command, unsandboxed, terminal } = request;
    const output = new Output(context.logFolder);
    if (listener) output.listeners.add(listener);
    const onOutput = (chunk: Uint8Array): void => output.add(chunk);
    return new Job(request, await context.operations.spawn({ command, unsandboxed, terminal, onOutput }), output);
  }

  private constructor(
    readonly request: JobRequest,
    readonly running: RunningCommand,
    readonly output: Output,
  ) {
    this.exited = this.#untilExit();
    this.ended = this.#untilGone();
  }

  get logPath(): string {
    return this.output.log().path;
  }

  /** Completes "Job 1 …". */
  get ending(): string {
    if (this.stoppedBy === "user") return "was stopped by the user";
    if (this.stoppedBy) return `was stopped at its timeout of ${this.request.timeout} s`;
    return this.exitCode === undefined ? "has ended" : `ended with ${describeExit(this.exitCode)}`;
  }

  /** Until the job ends, prints what `isWanted` accepts, or the time is up. True if the wanted output came. */
  async wait(ms: number, signal: AbortSignal, isWanted?: OutputTest): Promise<boolean> {
    if (isWanted?.(this.firstOutput + this.output.preview(Infinity))) return true;
    const printed = Promise.withResolvers<"printed">();
    const listener: OutputListener = (chunk) => {
      if (isWanted?.(this.output.preview(chunk.length + LOOK_BACK_BYTES))) printed.resolve("printed");
    };
    this.output.listeners.add(listener);
    const outcome = await within(ms, Promise.race([printed.promise, this.ended]), signal);
    this.output.listeners.delete(listener);
    return outcome === "printed";
  }

  async stop(by: Job["stoppedBy"]): Promise<void> {
    this.stoppedBy ??= by;
    await this.running.stop();
    await this.exited;
  }

  keep(): void {
    if (!this.running.keep) throw new Error("This job cannot outlive pith.");
    if (this.kept) return;
    this.running.keep(this.logPath);
    this.output.close();
    this.kept = true;
  }

  /** The end of the log, from the start of a line. */
  async lastOutput(bytes: number): Promise<string> {
    const file = Bun.file(this.logPath);
    const start = Math.max(file.size - bytes, 0);
    const text = await file
      .slice(start)
      .bytes()
      .then(cleanOutput, () => this.output.preview(bytes));
    return (start > 0 ? text.replace(/^.*\n(?=.)/, "") : text).trimEnd();
  }

  async #untilExit(): Promise<true> {
    const { timeout } = this.request;
    const stopLate = (): void => void (this.kept || this.stop("timeout"));
    const timer = timeout ? setTimeout(stopLate, timeout * 1000) : undefined;
    this.exitCode = await this.running.exited;
    clearTimeout(timer);
    return true;
  }

  async #untilGone(): Promise<true> {
    await this.exited;
    while (this.running.isRunning()) await new Promise((wake) => setTimeout(wake, POLL_MS).unref());
    this.output.close();
    this.hasEnded = true;
    return true;
  }
}

/** Shells report a death by signal n as exit code 128 + n. */
export function describeExit(code: number): string {
  const signal = Object.entries(constants.signals).find(([, number]) => number === code - 128);
  return `exit code ${code}${signal ? ` (${signal[0]})` : ""}`;
}
