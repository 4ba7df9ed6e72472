// Waiting for a lock that another pith holds.

import { tryLock } from "../core.ts";

const WAIT_LIMIT_MS = 30_000;

export async function withLock<T>(path: string, work: () => Promise<T>): Promise<T> {
  for (const deadline = Date.now() + WAIT_LIMIT_MS; Date.now() < deadline; await Bun.sleep(5)) {
    const release = tryLock(path);
    if (release) return work().finally(release);
  }
  throw new Error(`Another pith still holds ${path}. Wait for it, or close it.`);
}
