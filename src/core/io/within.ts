// Waiting with a limit.

/** A timer that is set further ahead than this fires at once. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** The work's result, or undefined once `ms` have passed or `signal` aborts. The work itself goes on. */
export function within<T>(ms: number, work: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  const { promise: overdue, resolve } = Promise.withResolvers<undefined>();
  const giveUp = (): void => resolve(undefined);
  const timer = ms === Infinity ? undefined : setTimeout(giveUp, Math.min(ms, MAX_TIMER_MS));
  if (signal?.aborted) giveUp();
  signal?.addEventListener("abort", giveUp);
  return Promise.race([work, overdue]).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  });
}
