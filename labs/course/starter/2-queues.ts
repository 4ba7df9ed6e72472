// Stage 2: the two queues.
//
// People type while the agent works, and they mean one of two things. Steering ("use tabs") changes the task that is
// under way, so the model should read it at the next request. A follow-up ("then write the docs") is the next task, so
// it waits until the model has finished. Neither may be appended at once: it could land between a call and its result.
//
//   user       Fix the bug
//   assistant  calls edit          meanwhile: followUp("Then write the docs"), steer("Use tabs")
//   tool       done
//   user       Use tabs            steering enters before the next request
//   assistant  Fixed, with tabs.
//   user       Then write the docs the follow-up enters when the model would stop
//   assistant  Written.
//
// Build this on your `runLoop`, which needs no change. It calls `context` before each request, so you can hand it a
// setup whose `context` first appends the steering and then calls the real one with the same signal.

import { runLoop } from "./1-loop.ts";
import type { Ending, Setup } from "./types.ts";

export class Agent {
  // Add the fields that you need.

  constructor(readonly setup: Setup) {}

  /** True from the call of `prompt` until its run has ended. */
  get running(): boolean {
    throw new Error("TODO: running");
  }

  /**
   * Appends the text as a user message, and runs {@link runLoop} until it finishes with both queues empty.
   * When the loop fails or is aborted, it returns that ending at once, and what is queued waits for the next run.
   * During a run it rejects, and changes nothing.
   */
  async prompt(text: string): Promise<Ending> {
    throw new Error("TODO: prompt");
  }

  /** Queues a message. All the steering enters, in order, before the next request, and ahead of any follow-up. */
  steer(text: string): void {
    throw new Error("TODO: steer");
  }

  /** Queues a message. One follow-up enters each time that the model has finished and no steering waits. */
  followUp(text: string): void {
    throw new Error("TODO: followUp");
  }

  /** Aborts the signal of the current run, if there is one. A later `prompt` works as usual. */
  abort(): void {
    throw new Error("TODO: abort");
  }

  /** Empties both queues and returns their texts, steering first, so that nothing that the user typed is lost. */
  takeQueued(): string[] {
    throw new Error("TODO: takeQueued");
  }
}
