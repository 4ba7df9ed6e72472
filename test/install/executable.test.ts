import { expect, test } from "bun:test";
import { copyFileSync, existsSync } from "node:fs";
import { join } from "node:path";
import { binary, workspace } from "../support/pith.ts";
import { scratch } from "../support/scratch.ts";
import { barePath } from "./bare-path.ts";
import { BUN_CONFIGURATION, expectMainJob } from "./main-job.ts";

test("plain Bun does run the preload and load the .env that the other tests set out", () => {
  const cwd = scratch({ ...BUN_CONFIGURATION, "main.ts": "console.log(process.env.FROM_DOTENV)" });
  const { stdout } = Bun.spawnSync([process.execPath, "main.ts"], { cwd, env: { HOME: scratch() } });
  expect(stdout.toString()).toBe("loaded\n");
  expect(existsSync(join(cwd, "preload-ran"))).toBe(true);
});

test("the executable works alone, without Bun or Node, and ignores the folder's bunfig.toml and .env", async () => {
  const copy = join(scratch(), "pith");
  copyFileSync(binary(), copy);
  await expectMainJob([copy], { env: { PATH: barePath() } });
});

test("a folder's .env cannot point pith at another home", async () => {
  const files = { ".env": "PITH_HOME=planted\n", "planted/models.json": { providers: {} } };
  const { run } = workspace({ script: ["From the real home."], files });
  expect(await run(["--model", "mock/m", "-p", "Hi"])).toMatchObject({ stdout: "From the real home.\n", code: 0 });
});

test("a broken bunfig.toml, package.json or tsconfig.json in the folder does not disturb pith", async () => {
  const files = { "bunfig.toml": "[[[", "package.json": "{ nope", "tsconfig.json": "{ nope" };
  const { run } = workspace({ script: ["Fine."], files });
  expect(await run(["--model", "mock/m", "-p", "Hi"])).toEqual({ stdout: "Fine.\n", stderr: "", code: 0 });
});

const canEmulate = process.arch === "x64" && Bun.which("qemu-x86_64");

test.skipIf(!canEmulate)("the executable runs on a CPU without AVX2 (needs qemu-user)", async () => {
  // The emulator does not pass Landlock through.
  await expectMainJob(["qemu-x86_64", "-cpu", "Nehalem", binary(), "--sandbox", "off"]);
});
