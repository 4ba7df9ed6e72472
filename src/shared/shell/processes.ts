// Looking at processes that are not pith's own children.

import { readdirSync, readFileSync } from "node:fs";

export interface ProcessInfo {
  pid: number;
  group: number;
}

/** Only Linux tells; elsewhere the list is empty. */
export function childrenOf(pid: number, threads = [String(pid)]): ProcessInfo[] {
  const pids = threads.flatMap((thread) => procFile(`${pid}/task/${thread}/children`).match(/\d+/g) ?? []);
  return pids.flatMap((child) => {
    const [state, , group] = procFile(`${child}/stat`).replace(/.*\) /s, "").split(" ");
    return group && state !== "Z" ? [{ pid: Number(child), group: Number(group) }] : [];
  });
}

export function descendantsOf(pid: number): ProcessInfo[] {
  try {
    return childrenOf(pid, readdirSync(`/proc/${pid}/task`)).flatMap((child) => [child, ...descendantsOf(child.pid)]);
  } catch {
    return [];
  }
}

export function commandLineOf(pid: number): string {
  return procFile(`${pid}/cmdline`).replaceAll("\0", " ").trim();
}

/** Empty when the process has gone. */
function procFile(name: string): string {
  try {
    return readFileSync(`/proc/${name}`, "utf8");
  } catch {
    return "";
  }
}
