// Tells a command's change from someone else's by when it happened, which a file's `ctime` gives and nobody can set.

import { dirname } from "node:path";
import { statsOf } from "../../core/io/paths.ts";

/** How far the kernel's clock for files may lag. */
export const TICK_MS = 10;

export type Span = [from: number, to: number];

/** Whether a path that changed after `since` surely did so while no command ran. */
export function missedCommands(path: string, spans: Span[], since: number): boolean {
  const stats = statsOf(path);
  const exact = stats !== undefined && !stats.isDirectory() && stats.ctimeMs >= since;
  // A deletion, or a move with its folder, shows only in the folders above, where later changes hide it.
  const time = lastChange(path, since);
  // Some file systems keep whole seconds, and a file server may have another clock.
  if (time % 1000 === 0 || time > Date.now() + TICK_MS) return false;
  return !spans.some(([from, to]) => time >= from - TICK_MS && (!exact || time <= to + 1));
}

/** The time of the nearest thing at or above `path` that has changed, or 0. */
function lastChange(path: string, since: number): number {
  const time = statsOf(path)?.ctimeMs ?? 0;
  if (time >= since) return time;
  return dirname(path) === path ? 0 : lastChange(dirname(path), since);
}
