// Looking at and signalling processes that are not pith's own children.

import { readdirSync, readFileSync } from "node:fs";

export interface ProcessInfo {
  pid: number;
  group: number;
}

export function isAlive(pid: number): boolean {
  return send(pid, 0);
}

/** False when the group is empty. Signal 0 only asks. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  // Group 1 would mean every process of the user.
  return group > 1 && send(-group, signal);
}

function send(target: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(target, signal);
  } catch {
    return false;
  }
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
