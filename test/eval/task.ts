// Judges one task. The check runs in a process of its own, because it loads code that a model wrote:
//
//   bun test/eval/task.ts NAME FOLDER

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { TASKS } from "./tasks.ts";

/** Printed after the check, since code that calls `process.exit(0)` must not count as a pass. */
const PASSED = "The check passed.";

export async function isSolved(task, folder) {
  const options = { cwd: import.meta.dir, env: {}, stdout: "pipe", stderr: "ignore", timeout: 20_000 };
  const check = Bun.spawn([process.execPath, "--no-install", import.meta.path, task.name, folder], options);
  return (await check.stdout.text()).endsWith(`${PASSED}\n`);
}

if (import.meta.main) {
  const [name, folder] = process.argv.slice(2);
  process.chdir(folder);
  TASKS.find((task) => task.name === name).check({
    assert,
    exists: (path) => existsSync(path),
    read: (path) => readFileSync(path, "utf8"),
    load: (path) => createRequire(import.meta.url)(join(folder, path)),
  });
  console.log(PASSED);
}
