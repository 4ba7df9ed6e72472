// The time limit on an extension's code. The clock stops while it waits for the user, or for a program that has a
// limit of its own.

import type { Pith } from "../../core.ts";

const AFTER_ABORT_LIMIT_MS = 500;
const TICK_MS = 100;

export class Clock {
  #pauses = 0;

  constructor(private readonly pith: Pith) {}

  readonly pausedDuring = <T>(work: Promise<T>): Promise<T> => {
    this.#pauses++;
    return work.finally(() => this.#pauses--);
  };

  /** The work's result, or undefined when its time is up. `work` must not reject. */
  wait<T>(work: Promise<T>, limitMs: number): Promise<T | undefined> {
    const { promise: timeUp, resolve } = Promise.withResolvers<undefined>();
    const tickMs = Math.min(TICK_MS, limitMs);
    let leftMs = limitMs;
    const clock = setInterval(() => {
      if (this.pith.signal?.aborted) leftMs = Math.min(leftMs, AFTER_ABORT_LIMIT_MS);
      else if (this.#pauses > 0) return;
      leftMs -= tickMs;
      if (leftMs <= 0) resolve(undefined);
    }, tickMs);
    return Promise.race([work, timeUp]).finally(() => clearInterval(clock));
  }
}
