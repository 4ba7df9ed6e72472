// The watcher tells when a command opens a file, but not when it has finished writing. Linux's /proc does.
// On other systems there is no watcher, and nothing here finds anything.

import { readlinkSync } from "node:fs";
import { orUndefined } from "../../core.ts";
import { statFields } from "../../shared/shell/processes.ts";
import { namesIn, pathFromBytes, statsAt } from "./disk.ts";

const OPEN_FOR_WRITING = 0o200;
const [STATE_FIELD, START_TIME_FIELD] = [0, 19];

/** By pid, for the processes that were there at the last look. */
let startTimes = new Map<string, number>();

/** Whether a thread is running or waits for the disk. If not, its last call has taken effect. */
export function isBusy(pid: number): boolean {
  return /[RD]/.test(statFields(pid)[STATE_FIELD] ?? "");
}

/** Only a process that is younger than pith can belong to a command, so the others are not looked into. */
export function filesBeingWritten(): Set<string> {
  const pids = (namesIn("/proc") ?? []).filter((name) => /^\d/.test(name));
  startTimes = new Map(pids.map((pid) => [pid, startTimes.get(pid) ?? Number(statFields(pid)[START_TIME_FIELD])]));
  const own = String(process.pid);
  const young = pids.filter((pid) => pid !== own && (startTimes.get(pid) ?? 0) >= (startTimes.get(own) ?? 0));
  const links = young.flatMap((pid) => (namesIn(`/proc/${pid}/fd`) ?? []).map((fd) => `/proc/${pid}/fd/${fd}`));
  const written = links.filter((link) => (statsAt(link)?.mode ?? 0) & OPEN_FOR_WRITING);
  return new Set(written.flatMap((link) => orUndefined(() => pathFromBytes(readlinkSync(link, "buffer"))) ?? []));
}
