// Folders and processes that last for one test.

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

const cleanups = [];

export function afterTest(cleanup) {
  cleanups.push(cleanup);
}

export async function cleanUp() {
  for (const cleanup of cleanups.splice(0).reverse()) await cleanup();
}

/** Files are `{ "a/b.txt": content }`; a plain object is written as JSON. */
export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    const path = join(folder, name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(
      path,
      typeof content === "string" || content instanceof Uint8Array ? content : JSON.stringify(content),
    );
  }
  return folder;
}

export function scratch(files = {}) {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "pith-test-")));
  afterTest(() => rmSync(folder, { recursive: true, force: true }));
  return writeFiles(folder, files);
}

/** Waits for a condition that no event announces, and returns its value. */
export async function until(condition, what = String(condition)) {
  for (const deadline = Date.now() + 30_000; Date.now() < deadline; await Bun.sleep(5)) {
    const value = await condition();
    if (value) return value;
  }
  throw new Error(`Never happened: ${what}`);
}
