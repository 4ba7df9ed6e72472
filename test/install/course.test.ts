import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { scratch } from "../support/scratch.ts";
import { expectCourse } from "./course-job.ts";
import { install } from "./installed.ts";

test("the course and every lab work from the installed package, and write nothing into it", async () => {
  const { folder, course, env } = install("bun/bin/bun.exe");
  const listing = () => readdirSync(folder, { recursive: true }).sort();
  const before = listing();
  await expectCourse([course], scratch(), env);
  expect(listing()).toEqual(before);
});

test("the installed course says what to do when Bun is missing", () => {
  const { course, env } = install();
  const { exitCode, stderr } = Bun.spawnSync([course], { cwd: scratch(), env });
  expect([exitCode, stderr.toString()]).toEqual([1, expect.stringContaining("without --omit=optional")]);
});
