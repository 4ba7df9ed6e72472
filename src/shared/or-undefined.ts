// For work on files and processes that may be gone or closed, where the reason for a failure does not matter.

/** The result of `work`, or undefined if `work` throws. */
export function orUndefined<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}
