// Shells report a death by signal n as exit code 128 + n.

import { constants } from "node:os";

export const KILLED = 128 + 9;

export function describeExit(code: number): string {
  const signal = Object.entries(constants.signals).find(([, number]) => number === code - 128);
  return `exit code ${code}${signal ? ` (${signal[0]})` : ""}`;
}
