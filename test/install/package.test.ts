import { expect, test } from "bun:test";
import { appendFileSync, cpSync, existsSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../package.json";
import { root } from "../support/pith.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { barePath } from "./bare-path.ts";
import { expectMainJob } from "./main-job.ts";

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
  return path;
}

/** The package's files as a package manager lays them out, with Bun's binary at `bunAt` in node_modules. */
function install(bunAt) {
  const prefix = join(scratch(), "a folder with spaces");
  const modules = join(prefix, "node_modules");
  const folder = join(modules, "pith");
  for (const name of [...manifest.files, "package.json", "README.md"].filter((each) => existsSync(join(root, each)))) {
    cpSync(join(root, name), join(folder, name), { recursive: true });
  }
  for (const name of Object.keys(manifest.dependencies).filter((each) => each !== "bun")) {
    link(join(root, "node_modules", name), join(modules, name));
  }
  writeFiles(modules, { "bun/package.json": {} });
  if (bunAt) link(process.execPath, join(modules, bunAt));
  const command = link(join("../node_modules/pith", manifest.bin.pith), join(prefix, "bin/pith"));
  // Bytecode is much quicker to make.
  const env = { PATH: barePath("readlink"), PITH_BUILD: "bytecode" };
  const build = (...args) => Bun.spawnSync([process.execPath, "build.ts", ...args], { cwd: folder, env });
  const identity = () => statSync(join(folder, "dist/pith")).mtimeMs;
  return { folder, command, build, identity, env };
}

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
