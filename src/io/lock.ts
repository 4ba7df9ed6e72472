// Locks between processes. A lock is a symlink whose target names its owner, so it appears whole in one step.

import { readFileSync, readlinkSync, rmSync, symlinkSync } from "node:fs";
import { codeOf } from "./errors.ts";

const WAIT_LIMIT_MS = 30_000;

/** Returns the function that releases the lock, or undefined when a live process holds it. */
export function tryLock(path: string): (() => void) | undefined {
  const release = (): void => rmSync(path, { force: true });
  if (claim(path)) return release;
  if (!isAbandoned(path)) return undefined;
  // Clearing takes a lock of its own: otherwise a slow process could clear what a fast one has just claimed.
  const doneClearing = tryLock(`${path}.clear`);
  if (!doneClearing) return undefined;
  if (isAbandoned(path)) release();
  doneClearing();
  return claim(path) ? release : undefined;
}

export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + WAIT_LIMIT_MS; Date.now() < deadline; await Bun.sleep(5)) {
    const release = tryLock(path);
    if (release) return work().finally(release);
  }
  throw new Error(`Another pith still holds ${path}. Close it, or delete that lock.`);
}

function claim(path: string): boolean {
  try {
    symlinkSync(identify(process.pid), path);
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

function isAbandoned(path: string): boolean {
  try {
    const owner = readlinkSync(path);
    const pid = Number.parseInt(owner, 10);
    process.kill(pid, 0);
    return identify(pid) !== owner;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}

/** The pid, and on Linux the process's start time: in a container, each pith gets the pid of the one before it. */
function identify(pid: number): string {
  try {
    const afterName = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1);
    return `${pid}:${afterName?.split(" ")[19]}`;
  } catch {
    return String(pid);
  }
}
