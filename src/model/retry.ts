// Whether a failed request is worth sending again, and when.

import type { Failure } from "./types.ts";

const FIRST_DELAY_MS = 500;
const LONGEST_BACKOFF_MS = 8000;
const LONGEST_ASKED_DELAY_MS = 60_000;

/** Milliseconds to wait after failure number `attempt` (from 1), or undefined when the same request would fail again. */
export function retryDelay(failure: Failure | undefined, attempt: number): number | undefined {
  if (failure?.kind !== "network" && failure?.kind !== "rateLimit") return undefined;
  if (failure.delayMs !== undefined) return Math.min(failure.delayMs, LONGEST_ASKED_DELAY_MS);
  const backoff = Math.min(FIRST_DELAY_MS * 2 ** (attempt - 1), LONGEST_BACKOFF_MS);
  return Math.round(backoff * (1 - Math.random() / 4));
}

/** The wait that a response asks for, in milliseconds. A value that makes no sense counts as none. */
export function askedDelay(headers: Headers): number | undefined {
  const after = headers.get("retry-after");
  const readings = [
    Number(headers.get("retry-after-ms") || Number.NaN),
    Number(after || Number.NaN) * 1000,
    after?.endsWith("GMT") ? Date.parse(after) - Date.now() : Number.NaN,
  ];
  return readings.find((delay) => Number.isFinite(delay) && delay >= 0);
}
