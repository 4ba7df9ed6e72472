import { expect, test } from "bun:test";
import { appendFileSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json";
import { root } from "../support/pith.ts";
import { install } from "./installed.ts";
import { expectMainJob } from "./main-job.ts";

test("the installed command compiles once, and never loads the folder's bunfig.toml or .env", async () => {
  const { command, identity, env } = install("bun/bin/bun.exe");
  await expectMainJob([command], { env });
  const first = identity();
  await expectMainJob([command], { env });
  expect(identity()).toBe(first);
});

test("the installed command works where Bun's install script was not allowed to run", async () => {
  const { command, env } = install("@oven/bun-some-platform/bin/bun");
  await expectMainJob([command], { env });
});

test("the installed command says what to do when Bun is missing", () => {
  const { command, env } = install();
  const { exitCode, stderr } = Bun.spawnSync([command, "--version"], { env });
  expect(stderr.toString()).toContain("without --omit=optional");
  expect(exitCode).toBe(1);
});

test("the package has none of the scripts that break a global install from git", () => {
  const breaking = ["build", "prepare", "prepack", "preinstall", "install", "postinstall"];
  expect(breaking.filter((name) => name in manifest.scripts)).toEqual([]);
});

test("the build is skipped until a source changes, and a failed build keeps the last executable", () => {
  const { folder, build, identity } = install();
  build();
  const first = identity();
  build();
  expect(identity()).toBe(first);

  appendFileSync(join(folder, "src/main.ts"), "// A change.\n");
  build();
  const second = identity();
  expect(second).not.toBe(first);

  appendFileSync(join(folder, "src/main.ts"), "not TypeScript {\n");
  expect(build().success).toBe(false);
  expect(identity()).toBe(second);
});

test("the build names its platforms, musl among them, when given an unknown one", () => {
  const { exitCode, stderr } = Bun.spawnSync([process.execPath, "build.ts", "windows-x64"], { cwd: root });
  expect(stderr.toString()).toMatch(/Unknown platform "windows-x64".*linux-x64-musl.*linux-arm64-musl/);
  expect(exitCode).toBe(1);
});
