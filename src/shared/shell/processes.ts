// Looking at processes that are not pith's own children.

import { readdirSync, readFileSync } from "node:fs";
import { orUndefined } from "../../core.ts";

export interface ProcessInfo {
  pid: number;
  group: number;
}

/** The list comes from /proc, so it is empty on systems other than Linux. */
export function childrenOf(pid: number, threads = [String(pid)]): ProcessInfo[] {
  const pids = threads.flatMap((thread) => procFile(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  return pids.flatMap((child) => {
    const [state, , group] = procFile(`${child}/stat`).replace(/.*\) /s, "").split(" ");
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

/** Empty when the process has gone. */
function procFile(name: string): string {
  return orUndefined(() => readFileSync(`/proc/${name}`, "utf8")) ?? "";
}
