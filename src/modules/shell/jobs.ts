// The numbered jobs, and how the model hears that one has ended.
//
// During a run, the notice of an ending joins the next request, and gets a turn of its own if the model was about to
// stop. A model that stops while its job runs is taken to be waiting. In the terminal, the ending then starts a new
// run, unless the user pressed Esc. In a script nothing can, so the model is told once that the job will be killed.

import { type CustomMessage, type Hooks, notice, type Pith, type Review } from "../../core.ts";
import type {} from "../../shared/plan-mode.ts";
import { withShortLines } from "../../shared/shell/output.ts";
import type {} from "../../shared/terminal/components.ts";
import { oneLine, plural } from "../../shared/text.ts";
import type { Job } from "./job.ts";

declare module "../../core/app/options.ts" {
  interface AppOptions {
    /** An editor is an `rpc` client that never asks the model unless its user does. */
    isEditor?: boolean;
  }
}

const LAST_LINES = 20;
const LAST_BYTES = 2000;
/** The exit code after a plain `kill`. Whoever sent that knows of the end. */
const TERMINATED = 128 + 15;

export class Jobs {
  /** A job that a call of this reply gave up waiting for. The calls after that one were written for its end. */
  overdue: Job | undefined;
  readonly #all: Job[] = [];
  /** The jobs whose end the model is waiting for. */
  readonly #awaited = new Set<Job>();
  /** Ended jobs that the model has yet to hear of, each with its notice. */
  readonly #untold = new Map<Job, CustomMessage>();
  /** Each settles when the job has ended and its notice is ready. */
  readonly #endings = new Map<Job, Promise<void>>();
  #fromBeforePlanMode: Job[] = [];
  #isClosing = false;

  constructor(private readonly pith: Pith) {
    pith.on("tool_call", () => {
      const reason = `Not run: it was to come after job ${this.overdue?.id}, which is still running.`;
      return this.overdue && { block: true, reason };
    });
    pith.on("before_request", async () => {
      this.overdue = undefined;
      await this.#catchUp();
      await this.#tell();
    });
    pith.on("after_turn", (turn) => this.#beforeStopping(turn));
    pith.on("agent_settled", ({ halt }) => (halt ? this.#stopWaiting() : this.#showStatus()));
    for (const event of ["escape", "session_changed"] as const) pith.on(event, () => this.#stopWaiting());
    pith.on("plan_mode_changed", ({ isOn }) => {
      this.#fromBeforePlanMode = isOn ? this.running() : [];
      for (const job of this.#fromBeforePlanMode)
        pith.ui.warn(`Job ${job.id} (${this.label(job)}) began before plan mode, and can still write. /jobs stops it.`);
    });
    pith.on("before_quit", ({ stopping }) => {
      for (const job of this.running()) if (!job.kept) stopping.push(`job ${job.id}: ${this.label(job)}`);
    });
  }

  running(): Job[] {
    return this.#all.filter((job) => !job.hasEnded);
  }

  find(id: number): Job | undefined {
    return this.#all[id - 1];
  }

  /** A job keeps the sandbox that it started in, so what is typed into it may escape the one in force now. */
  isOutsideSandbox(job: Job): boolean {
    const hasOtherMode = job.sandbox !== this.pith.settings.sandbox;
    return job.request.unsandboxed || hasOtherMode || this.#fromBeforePlanMode.includes(job);
  }

  label(job: Job): string {
    return oneLine(this.pith.mask(job.request.command), 100);
  }

  add(job: Job): void {
    job.id = this.#all.push(job);
    job.sandbox = this.pith.settings.sandbox;
    job.output.log().keeps = "latest";
    const noted = job.ended.then(() => this.#noteEnd(job));
    this.#endings.set(job, noted);
    void noted.then(() => this.#tellWhenIdle());
    this.#showStatus();
  }

  /** A result is showing the model this job as it is now: as ended, or else as something to wait for. */
  noteShown(job: Job): void {
    if (job.hasEnded) job.told = "end";
    else this.#awaited.add(job);
    this.#untold.delete(job);
  }

  close(): void {
    this.#isClosing = true;
    for (const job of this.running()) {
      if (!job.kept) this.pith.ui.warn(`Job ${job.id} had not ended, and stops with pith: ${this.label(job)}`);
    }
  }

  async #noteEnd(job: Job): Promise<void> {
    const { pith } = this;
    const lines = withShortLines(await job.lastOutput(LAST_BYTES)).split("\n");
    this.#endings.delete(job);
    if (this.#isClosing) return;
    this.#showStatus();
    if (job.told === "end") return;
    if (job.stoppedBy === "user" || (job.exitCode === TERMINATED && !job.stoppedBy)) this.#awaited.delete(job);
    const { failure, path } = job.output.log();
    const headline = `Job ${job.id} (${this.label(job)}) ${job.ending}.`;
    const last = lines.slice(-LAST_LINES).join("\n");
    const where = failure ? `Its log is incomplete: ${failure}` : `Log: ${path}`;
    const shown = [headline, ...lines.filter((line) => line.trim()).slice(-3)].join("\n").trim();
    const details = { shown, job: { id: job.id, logPath: path }, exitCode: job.exitCode };
    const text = `${headline} ${where}${last && `\nIts last output:\n${last}`}`;
    this.#untold.set(job, pith.mask(notice("job", text, true, details)));
  }

  async #tellWhenIdle(): Promise<void> {
    const { pith } = this;
    while (pith.busy) await pith.idle();
    if (this.#isClosing) return;
    if (pith.options.mode === "tui" && this.#isAwaitedUntold()) pith.deliver(this.#takeUntold());
    else await this.#tell();
  }

  /** An end is found by polling. A job that the last command killed must be told of now, or it costs another turn. */
  async #catchUp(): Promise<void> {
    for (const [job, noted] of this.#endings) if (!job.running.isRunning()) await noted;
  }

  async #beforeStopping({ more, nudge, toolResults }: Hooks["after_turn"]): Promise<Review | undefined> {
    const { mode, isEditor } = this.pith.options;
    // An RPC client decides for itself when the model is asked.
    if (more || nudge || toolResults.length > 0 || (mode === "rpc" && !isEditor)) return undefined;
    await this.#catchUp();
    if (this.#isAwaitedUntold()) {
      const text = "A job ended while you wrote that. Act on it if you must, then give your final answer again.";
      return { nudge: notice("nudge", text, false) };
    }
    const doomed = this.running().filter((job) => this.#awaited.has(job) && !job.told);
    if (mode === "tui" || doomed.length === 0) return undefined;
    for (const job of doomed) job.told = "warning";
    const shown = doomed.map((job) => `Job ${job.id} (${this.label(job)}) is still running.`).join(" ");
    const choice = `If it must finish, wait for it: bash {"job":${doomed[0]?.id}}. If not, give your final answer again.`;
    const fate = isEditor
      ? "Nothing will wake you when it ends, and it is killed if the session closes."
      : `${doomed.length > 1 ? "Each" : "It"} will be killed when you stop.`;
    return { nudge: notice("job", `${shown} ${fate} ${choice}`, true, { shown }) };
  }

  #isAwaitedUntold(): boolean {
    return this.#untold.keys().some((job) => this.#awaited.has(job));
  }

  #takeUntold(): CustomMessage[] {
    const messages = [...this.#untold.values()];
    this.#untold.clear();
    return messages;
  }

  async #tell(): Promise<void> {
    for (const message of this.#takeUntold()) await this.pith.tell(message);
  }

  #stopWaiting(): void {
    this.#awaited.clear();
    this.#showStatus();
  }

  #showStatus(): void {
    if (this.pith.options.mode !== "tui" || this.#all.length === 0) return;
    const running = this.running();
    const willWake = running.some((job) => this.#awaited.has(job));
    const text = plural(running.length, "job") + (willWake ? ", awaited (Esc cancels)" : "");
    this.pith.ui.show({ method: "setStatus", statusKey: "jobs", statusText: running.length > 0 ? text : undefined });
  }
}
