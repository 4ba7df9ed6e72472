// Replaces a file's content in one step, so that a crash or a full disk never leaves half of it.

import { realpathSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";

/** Follows a symlink and keeps the mode. `newMode` is for a file that does not exist yet. */
export function replaceFile(path: string, content: string | Uint8Array, newMode = 0o666): void {
  const old = statSync(path, { throwIfNoEntry: false });
  const target = old ? realpathSync(path) : path;
  const temporary = `${target}.${process.pid}.tmp`;
  try {
    writeFileSync(temporary, content, { mode: old?.mode ?? newMode });
    renameSync(temporary, target);
  } finally {
    rmSync(temporary, { force: true });
  }
}
