// The watcher tells when a command opens a file, but not when it has finished writing. Linux's /proc does.
// On other systems there is no watcher, and nothing here finds anything.

import { readlinkSync } from "node:fs";
import { orUndefined } from "../../core.ts";
import { descendantsOf, statFields } from "../../shared/shell/processes.ts";
import { namesIn, pathFromBytes, statsAt } from "./disk.ts";

const OPEN_FOR_WRITING = 0o200;

/** Whether a thread is running or waits for the disk. If not, its last call has taken effect. */
export function isBusy(pid: number): boolean {
  const [state = ""] = statFields(pid);
  return /[RD]/.test(state);
}

/** Every process of a command descends from pith, because the supervisor adopts orphans. */
export function filesBeingWritten(): Set<string> {
  const links = descendantsOf(process.pid).flatMap(({ pid }) =>
    (namesIn(`/proc/${pid}/fd`) ?? []).map((fd) => `/proc/${pid}/fd/${fd}`),
  );
  const written = links.filter((link) => (statsAt(link)?.mode ?? 0) & OPEN_FOR_WRITING);
  return new Set(written.flatMap((link) => orUndefined(() => pathFromBytes(readlinkSync(link, "buffer"))) ?? []));
}
