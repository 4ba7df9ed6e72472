import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { join } from "node:path";
import { binary, workspace } from "../support/pith.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { isSolved } from "./task.ts";
import { TASKS } from "./tasks.ts";

test.each(TASKS.map((task) => [task.name, task]))(
  "the check of %s fails before its fix and passes after",
  async (_, task) => {
    const project = scratch(task.files);
    expect(await isSolved(task, project)).toBe(false);
    for (const [path, content] of Object.entries(task.fix)) {
      if (content === null) rmSync(join(project, path));
      else writeFiles(project, { [path]: content });
    }
    expect(await isSolved(task, project)).toBe(true);
  },
);

test("neither a weakened test nor an early exit passes a check", async () => {
  const task = TASKS.find(({ name }) => name === "failing-test");
  expect(await isSolved(task, scratch({ ...task.files, "test.js": "" }))).toBe(false);
  expect(await isSolved(task, scratch({ ...task.files, "sum.js": "process.exit(0);" }))).toBe(false);
});

test("the command counts solved tasks, turns, tokens and rejected calls", async () => {
  const usage = { prompt_tokens: 90, completion_tokens: 10 };
  const call = (name, args) => ({ calls: [{ name, args }], usage });
  const done = { text: "Done.", usage };
  const solving = [
    call("read", {}),
    call("bash", { command: "exit 3" }),
    call("write", { path: ".nvmrc", content: "22" }),
  ];
  const pith = workspace({ script: [...solving, done, done], program: process.execPath });
  const options = ["--model", "mock/m", "--agents", "pith", "--pith", binary()];
  const { stdout } = await pith.run([join(import.meta.dir, "main.ts"), ...options, "create-file", "typo"]);
  expect(stdout).toContain("| pith | 1 of 2 | 5 | 500 | 500 | 1 |");
});
