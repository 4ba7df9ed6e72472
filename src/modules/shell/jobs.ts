// Commands that go on in the background: those started as jobs, and what other commands left running.

import { type CommandEnding, describeExit, type RunningCommand } from "../../core.ts";
import type { LogFile } from "../../shared/shell/log-file.ts";

export interface Job {
  id: number;
  pid: number;
  command: string;
  logPath: string;
  /** The job will outlive pith. */
  kept: boolean;
  stop(): Promise<void>;
  keep(): void;
}

/** No event announces the end of a process that is not our child. */
const POLL_MS = 250;

export class Jobs {
  #running = new Map<number, Job>();
  #lastId = 0;

  /** `onEnd` gets a sentence for the model. */
  constructor(private readonly onEnd: (sentence: string) => void) {}

  list(): Job[] {
    return [...this.#running.values()];
  }

  /** `ending` is left out when the shell has already exited, and only its survivors remain. */
  add(command: string, running: RunningCommand, log: LogFile, ending?: Promise<CommandEnding>): Job {
    let stoppedByUser = false;
    const job: Job = {
      id: ++this.#lastId,
      pid: running.pid,
      command,
      logPath: log.path,
      kept: false,
      async stop() {
        stoppedByUser = true;
        await running.stop();
        await ended;
      },
      keep() {
        if (!running.keep) throw new Error("This job cannot outlive pith.");
        if (!job.kept) running.keep(log.path);
        job.kept = true;
      },
    };
    const ended = untilGone(running, ending).then((how) => {
      log.close();
      this.#running.delete(job.id);
      const where = log.failure ? `Its log is incomplete: ${log.failure}` : `Log: ${log.path}`;
      const what = stoppedByUser ? "was stopped by the user" : how;
      this.onEnd(`Job ${job.id} (${command.slice(0, 200)}) ${what}. ${where}`);
    });
    this.#running.set(job.id, job);
    return job;
  }
}

async function untilGone(running: RunningCommand, ending?: Promise<CommandEnding>): Promise<string> {
  const end = await ending;
  while (running.isRunning()) await new Promise((wake) => setTimeout(wake, POLL_MS).unref());
  if (!end) return "has ended";
  return end.stoppedBy ? "reached its timeout and was stopped" : `ended with ${describeExit(end.exitCode)}`;
}
