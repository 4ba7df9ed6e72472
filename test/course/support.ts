import { expect } from "bun:test";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { STAGES } from "../../labs/course/stages.ts";
import { scratch } from "../support/scratch.ts";

export const COURSE = join(import.meta.dir, "../../labs/course");
export const MAIN = [process.execPath, join(COURSE, "main.ts")];

export const sourceOf = (kind, file) => readFileSync(join(COURSE, kind, file), "utf8");

/** A learner's folder with the worked answers, and then these files. The command adds the given files itself. */
export function solved(files = {}) {
  return scratch({ ...Object.fromEntries(STAGES.map(({ file }) => [file, sourceOf("answers", file)])), ...files });
}

/** A worked answer with each `[old, new]` replaced, as `{ file: text }`. */
export function changed(number, ...edits) {
  const { file } = STAGES[number - 1];
  let source = sourceOf("answers", file);
  for (const [old, replacement] of edits) {
    expect(source).toContain(old);
    source = source.replace(old, () => replacement);
  }
  return { [file]: source };
}

export async function runCommand(command, { input = "", cwd, env = {} }) {
  const child = Bun.spawn(command, { cwd, env, stdin: Buffer.from(input), stderr: "pipe" });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
  return { code, output: stdout + stderr };
}

export const course = (cwd, ...args) => runCommand([...MAIN, ...args], { cwd });
export const checkIn = (folder, ...args) => course(folder, "--dir", ".", ...args);
