// Locks between processes. A lock is a symlink whose target is the owner's pid, so it appears whole in one step.

import { readlinkSync, rmSync, symlinkSync } from "node:fs";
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
    symlinkSync(String(process.pid), path);
    return true;
  } catch (error) {
    if (codeOf(error) === "EEXIST") return false;
    throw error;
  }
}

function isAbandoned(path: string): boolean {
  try {
    process.kill(Number(readlinkSync(path)), 0);
    return false;
  } catch (error) {
    return codeOf(error) === "ESRCH";
  }
}
