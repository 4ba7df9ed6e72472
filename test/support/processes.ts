// Watching processes that a test had a command start.

import { existsSync, readFileSync } from "node:fs";
import { until } from "./scratch.ts";

/** A zombie counts as gone: whether anything reaps it depends on the machine. */
export function isRunning(pid) {
  try {
    process.kill(pid, 0);
    return process.platform !== "linux" || !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, "utf8"));
  } catch {
    return false;
  }
}

/** Waits for `echo $$ > file`. */
export function pidIn(file) {
  return until(() => existsSync(file) && Number(readFileSync(file, "utf8")), `a pid in ${file}`);
}
