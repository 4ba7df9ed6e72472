// Waking up for each delta costs more than drawing it. Since the screen changes only once a frame, a long stream is
// held back for a frame at a time, and what arrived meanwhile is then read in one go.

import { FRAME_MS } from "./terminal/screen.ts";

/** A reply's first deltas are never held, so its first words are not late and a short reply does not wait at all. */
const FREE_DELTAS = 100;
const CATCH_UP_MS = 2;

export class Pacer {
  #deltas = 0;
  #catchingUp: Timer | undefined;

  reset(): void {
    this.#deltas = 0;
  }

  /** Call for each delta. The agent waits for the promise, if there is one. */
  pause(): Promise<void> | undefined {
    if (++this.#deltas <= FREE_DELTAS || this.#catchingUp) return undefined;
    this.#catchingUp = setTimeout(() => {
      this.#catchingUp = undefined;
    }, FRAME_MS + CATCH_UP_MS);
    return Bun.sleep(FRAME_MS);
  }
}
