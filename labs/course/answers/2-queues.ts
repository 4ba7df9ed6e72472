// Stage 2, a worked answer. pith's own is in src/core/agent/agent.ts and loop.ts.

import { runLoop } from "./1-loop.ts";
import type { Ending, Message, Setup } from "./types.ts";

export class Agent {
  private readonly steering: string[] = [];
  private readonly followUps: string[] = [];
  /** Each run has its own, since an aborted signal stays aborted. */
  private controller: AbortController | undefined;

  constructor(private readonly setup: Setup) {}

  get running(): boolean {
    return this.controller !== undefined;
  }

  async prompt(text: string): Promise<Ending> {
    if (this.running) throw new Error("The agent is busy. Steer it, or queue a follow-up.");
    this.controller = new AbortController();
    try {
      this.say(text);
      return await this.runUntilEmpty(this.controller.signal);
    } finally {
      this.controller = undefined;
    }
  }

  steer(text: string): void {
    this.steering.push(text);
  }

  followUp(text: string): void {
    this.followUps.push(text);
  }

  abort(): void {
    this.controller?.abort();
  }

  takeQueued(): string[] {
    return [...this.steering.splice(0), ...this.followUps.splice(0)];
  }

  private async runUntilEmpty(signal: AbortSignal): Promise<Ending> {
    const context = (): Promise<readonly Message[]> => {
      for (const text of this.steering.splice(0)) this.say(text);
      return this.setup.context(signal);
    };
    while (true) {
      const ending = await runLoop({ ...this.setup, context }, signal);
      if (ending.kind !== "finished") return ending;
      // Steering that was typed during the last reply has not entered yet.
      if (this.steering.length > 0) continue;
      const next = this.followUps.shift();
      if (next === undefined) return ending;
      this.say(next);
    }
  }

  private say(text: string): void {
    this.setup.append({ role: "user", text });
  }
}
