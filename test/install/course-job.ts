// What every way of installing the course must manage, from a folder that is set up to run code in any Bun program.

import { expect } from "bun:test";
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { labNames, MINI_AGENT } from "../../labs/course/folder.ts";
import { STAGES } from "../../labs/course/stages.ts";
import { runCommand } from "../course/support.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { BUN_CONFIGURATION } from "./main-job.ts";

export async function expectCourse(command, cwd, env) {
  const folder = join(cwd, "my-agent");
  for (const each of [cwd, folder]) writeFiles(each, BUN_CONFIGURATION);
  const HOME = scratch();
  const course = (args, input) => runCommand([...command, ...args], { cwd, env: { HOME, ...env }, input });
  const gives = (code, text) => ({ code, output: expect.stringContaining(text) });

  expect(await course([])).toEqual(gives(1, "runTool is not written yet"));
  for (const { name, file } of STAGES) writeFileSync(join(folder, file), (await course(["answer", name])).output);
  expect(await course(["run"], "add 2 and 3\n")).toEqual(gives(0, "result: 5"));

  for (const name of labNames().filter((each) => each !== MINI_AGENT)) {
    expect(await course(["lab", name])).toEqual(gives(0, `lab ${name.slice(0, 2)} passed`));
  }
  expect(await course(["lab", MINI_AGENT], "hello\n")).toEqual(gives(0, "I am a script"));
  expect([cwd, folder].filter((each) => existsSync(join(each, "preload-ran")))).toEqual([]);
}
