// Looking at processes that are not pith's own children.

import { readdirSync, readFileSync } from "node:fs";
import { codeOf, orUndefined } from "../../core.ts";

export interface ProcessInfo {
  pid: number;
  group: number;
}

/** The list comes from /proc, so it is empty on systems other than Linux. */
export function childrenOf(pid: number, threads = [String(pid)]): ProcessInfo[] {
  const pids = threads.flatMap((thread) => procFile(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  return pids.flatMap((child) => {
    const [state, , group] = statFields(child);
    return group && state !== "Z" ? [{ pid: Number(child), group: Number(group) }] : [];
  });
}

export function descendantsOf(pid: number): ProcessInfo[] {
  const threads = orUndefined(() => readdirSync(`/proc/${pid}/task`)) ?? [];
  return childrenOf(pid, threads).flatMap((child) => [child, ...descendantsOf(child.pid)]);
}

export function commandLineOf(pid: number): string {
  return procFile(`${pid}/cmdline`).replaceAll("\0", " ").trim();
}

/** The fields of `/proc/PID/stat` that follow the program's name. */
export function statFields(pid: number | string): string[] {
  return procFile(`${pid}/stat`).replace(/.*\) /s, "").split(" ");
}

/** Another user's process counts too, though it cannot be signalled. */
export function isAlive(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === "EPERM";
  }
}

/** Empty when the process has gone. */
function procFile(name: string): string {
  return orUndefined(() => readFileSync(`/proc/${name}`, "utf8")) ?? "";
}
