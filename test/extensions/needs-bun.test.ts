import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import * as library from "../../src/index.ts";
import { root } from "../support/pith.ts";
import { scratch } from "../support/scratch.ts";

function importing(runtime, statement) {
  const cwd = scratch({ "main.mjs": statement });
  mkdirSync(join(cwd, "node_modules"));
  symlinkSync(root, join(cwd, "node_modules/pith"));
  return Bun.spawnSync([runtime, "main.mjs"], { cwd, env: {} });
}

const everyName = `import { ${Object.keys(library)} } from "pith";`;

test.skipIf(!Bun.which("node"))("on Node, any import of the library says that it needs Bun", () => {
  for (const statement of [everyName, 'await import("pith");']) {
    const { stderr, exitCode } = importing(Bun.which("node"), statement);
    expect([stderr.toString(), exitCode]).toEqual([expect.stringContaining("Error: pith needs Bun"), 1]);
  }
});

test("on Bun, the same import works", () => {
  expect(importing(process.execPath, everyName).exitCode).toBe(0);
});
