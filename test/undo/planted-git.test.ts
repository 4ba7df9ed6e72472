import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { scratch } from "../support/scratch.ts";
import { forBothWays, GIT_INIT } from "./support.ts";

forBothWays((project) => {
  test("undo never runs a git that a command has put on PATH", async () => {
    const here = project({ a: "1\n" }, { setup: GIT_INIT });
    here.env.PATH = `${here.cwd}/.venv/bin:${here.env.PATH}`;
    const mark = join(scratch(), "ran");
    const plant = `mkdir -p .venv/bin; printf '#!/bin/sh\\n: > ${mark}\\n' > .venv/bin/git; chmod +x .venv/bin/git`;
    await here.play(`echo 2 > a; git commit -qam second; ${plant}`);

    expect((await here.undo()).stdout).toContain("1 commit taken back");
    expect(existsSync(mark)).toBe(false);
  });
});
