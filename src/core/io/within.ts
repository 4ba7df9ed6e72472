// Waiting with a limit.

/** The work's result, or undefined once `ms` have passed or `signal` aborts. The work itself goes on. */
export function within<T>(ms: number, work: Promise<T>, signal?: AbortSignal): Promise<T | undefined> {
  const { promise: overdue, resolve } = Promise.withResolvers<undefined>();
  const giveUp = (): void => resolve(undefined);
  const timer = ms === Infinity ? undefined : setTimeout(giveUp, ms);
  if (signal?.aborted) giveUp();
  signal?.addEventListener("abort", giveUp);
  return Promise.race([work, overdue]).finally(() => {
    clearTimeout(timer);
    signal?.removeEventListener("abort", giveUp);
  });
}
