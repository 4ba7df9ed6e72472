// Hands each event to every listener, and lets the sender wait for those that are slow.

import type { Listener, MaybePromise } from "./types.ts";

export class Emitter<Event> {
  #listeners = new Set<Listener<Event>>();

  /** Returns the function that unsubscribes. */
  subscribe(listener: Listener<Event>): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }

  /** Makes a promise only when a listener does, because this runs for every delta. */
  emit(event: Event): MaybePromise<void> {
    let waits: Promise<void>[] | undefined;
    for (const listener of this.#listeners) {
      const result = listener(event);
      if (result instanceof Promise) waits = [...(waits ?? []), result];
    }
    return waits && Promise.all(waits).then(() => {});
  }
}
