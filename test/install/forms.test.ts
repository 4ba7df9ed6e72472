// The executable is machine code where Bun can make that, and bytecode everywhere else.

import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { build } from "../modules/builds.ts";
import { binary, root } from "../support/pith.ts";
import { scratch } from "../support/scratch.ts";
import { expectMainJob } from "./main-job.ts";

const hasMachineCode = process.platform === "linux" && process.arch === "x64";

test("the usual build does the main job", () => expectMainJob([binary()]));

test("the bytecode build does the main job", () => expectMainJob([build([])]));

test.skipIf(!hasMachineCode).each([
  ["fails", 'throw new Error("no aot here");'],
  [
    "makes an executable that does not start",
    'require("fs").writeFileSync(outfile, "#!/bin/false\\n", { mode: 0o755 });',
  ],
])("when aot %s, the build says so and gives bytecode", async (_, failure) => {
  const folder = scratch({
    "break-aot.ts": `const { build } = Bun;
      Bun.build = async (options) => {
        const { aot, outfile } = options.compile;
        if (!aot) return build(options);
        ${failure}
      };`,
  });
  const outfile = join(folder, "pith");
  const args = ["--preload", join(folder, "break-aot.ts"), "build.ts", "--outfile", outfile];
  const { stderr } = Bun.spawnSync([process.execPath, ...args], { cwd: root, env: {} });
  expect([stderr.toString(), existsSync(outfile)]).toEqual([expect.stringContaining("this build is bytecode"), true]);
  await expectMainJob([outfile]);
});
