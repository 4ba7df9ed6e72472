// Work on many files is synchronous, which is several times quicker. It pauses often, so that the screen stays alive.

const PAUSE_EVERY_MS = 20;

/** Await the returned function between two files. It throws once `signal` is aborted. */
export function pauser(signal?: AbortSignal): () => Promise<void> | undefined {
  let last = performance.now();
  async function pause(): Promise<void> {
    await new Promise(setImmediate);
    signal?.throwIfAborted();
    last = performance.now();
  }
  return () => (performance.now() - last < PAUSE_EVERY_MS ? undefined : pause());
}
