// Turns a policy into Landlock rules, which `linux-entry.ts` then applies.
// Landlock can only grant, and a grant covers all beneath a folder. So a folder that holds something more restricted
// is granted entry by entry. With `~` readable and `~/.ssh` closed, each entry of `~` but `.ssh` gets a grant, and an
// entry that appears in `~` later has none.

import { existsSync, readFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { canonicalPath, isWithin, orUndefined, pathsIn, statsOf } from "../../core.ts";
import { HARMLESS_DEVICE } from "./known-paths.ts";
import type { Grant } from "./linux-entry.ts";
import { type Access, accessTo, type Policy } from "./policy.ts";

const LEAST_ACCESS_FIRST: Access[] = ["none", "read", "write"];

export function landlockGrants(policy: Policy): Grant[] {
  const paths = new Map([...policy.paths].filter(([path]) => existsSync(path)));
  paths.set("/dev", "none");
  const grants: Grant[] = [];
  const visited = new Set<string>();

  function grant(path: string, inherited: Access): void {
    if (visited.has(path)) return;
    visited.add(path);
    const floor = leastAccessWithin(paths, path);
    if (floor !== "none" && floor !== inherited) grants.push([path, floor]);
    if (floor !== accessTo({ paths }, path)) for (const entry of pathsIn(path)) grant(entry, floor);
  }

  for (const path of paths.keys()) grant(path, "none");
  for (const path of pathsIn("/dev")) if (HARMLESS_DEVICE.test(path)) grants.push([path, "device"]);
  for (const path of socketsOf(policy)) grants.push([path, "connect"]);
  // Chromium's own sandbox writes /proc/self/uid_map. For root, this would open the kernel's settings too.
  if (process.geteuid?.() !== 0) grants.push(["/proc", "device"]);
  return grants;
}

/**
 * Landlock lets no file move to where it would gain a right. So that files can move from /tmp into the project, a
 * writable folder is not opened as a whole, but only the sockets that listen in it now.
 */
export function socketsOf(policy: Policy): string[] {
  const table = orUndefined(() => readFileSync("/proc/net/unix", "utf8")) ?? "";
  const bound = [...table.matchAll(/^(?:\S+ +){7}([^@\n].*)/gm)].map(([, name = ""]) => resolve(policy.project, name));
  const isSocket = (path: string): boolean =>
    Boolean(statsOf(path)?.isSocket()) && canonicalPath(dirname(path)) === dirname(path);
  const listening = [...new Set(bound)].filter((path) => policy.sockets.some((one) => isWithin(path, one)));
  const whole = policy.sockets.filter((path) => accessTo(policy, path) !== "write" || isSocket(path));
  return [...whole, ...listening.filter(isSocket)];
}

/** Whether commands can create entries in this folder under Landlock. */
export function isWhollyWritable(policy: Policy, folder: string): boolean {
  const matters = (path: string): boolean => isWithin(folder, path) || (isWithin(path, folder) && existsSync(path));
  return leastAccessWithin(new Map([...policy.paths].filter(([path]) => matters(path))), folder) === "write";
}

function leastAccessWithin(paths: Map<string, Access>, folder: string): Access {
  const present = [accessTo({ paths }, folder)];
  for (const [path, access] of paths) if (isWithin(path, folder)) present.push(access);
  return LEAST_ACCESS_FIRST.find((access) => present.includes(access)) ?? "none";
}
