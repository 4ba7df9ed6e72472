// Builds of pith with some of its modules, and copies of its source to change.

import { expect } from "bun:test";
import { cpSync, readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { root } from "../support/pith.ts";
import { scratch } from "../support/scratch.ts";

export const MODULES = readdirSync(join(root, "src/modules")).filter((name) => name !== "index.ts");

/** Returns the executable's path. It is bytecode, which is much quicker to make. */
export function build(args, source = root) {
  const outfile = join(scratch(), "pith");
  const env = { PITH_BUILD: "bytecode" };
  const done = Bun.spawnSync([process.execPath, "build.ts", "--outfile", outfile, ...args], { cwd: source, env });
  expect(done.stderr.toString()).toBe("");
  return outfile;
}

export function copyOfSource() {
  const copy = scratch();
  for (const name of ["src", "docs", "labs", "build.ts", "package.json", "tsconfig.json"]) {
    cpSync(join(root, name), join(copy, name), { recursive: true });
  }
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"));
  return copy;
}
