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

const MAIN = join(import.meta.dir, "main.ts");
const withPith = (...args) => [MAIN, "--model", "mock/m", "--agents", "pith", "--pith", binary(), ...args];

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
  const { stdout } = await pith.run(withPith("--out", scratch(), "create-file", "typo"));
  expect(stdout).toContain("| pith | 1 of 2 | 5 | 500 | 500 | 1 |");
});

test("a model that the server does not know ends the command at once, with no table", async () => {
  const script = () => Response.json({ error: { message: "No such model" } }, { status: 404 });
  const pith = workspace({ script, program: process.execPath });
  const { code, stdout, stderr } = await pith.run(withPith("--out", scratch()));
  expect([code, stdout, pith.requests.length]).toEqual([2, "", 1]);
  expect(stderr).toContain("No such model");
});

test("Ctrl+C prints the attempts that were finished", async () => {
  const interrupt = () => {
    child.kill("SIGINT");
    return new Promise(() => {});
  };
  const pith = workspace({ script: ["Done.", interrupt], program: process.execPath });
  const child = pith.spawn(withPith("--out", scratch()), { stdout: "pipe", stderr: "ignore" });
  expect(await child.stdout.text()).toMatch(/\| pith \| 0 of 1 \|.*Interrupted/s);
  expect(await child.exited).toBe(130);
});

test("--help succeeds and names the tasks", async () => {
  const { code, stdout } = await workspace({ program: process.execPath }).run([MAIN, "--help"]);
  expect([code, stdout]).toEqual([0, expect.stringContaining("create-file")]);
});
