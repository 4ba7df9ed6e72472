// What every way of installing pith must manage: fix a bug, from a folder that is set up to run code in any Bun program.

import { expect } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { call } from "../support/chat-server.ts";
import { workspace } from "../support/pith.ts";

export const BUN_CONFIGURATION = {
  "bunfig.toml": 'preload = ["./preload.ts"]\n',
  "preload.ts": 'await Bun.write(import.meta.dir + "/preload-ran", "");\n',
  ".env": "FROM_DOTENV=loaded\n",
  ".env.local": "FROM_DOTENV=loaded\n",
};

const SCRIPT = [
  call("read", { path: "sum.sh" }),
  call("edit", { path: "sum.sh", edits: [{ oldText: "2 - 3", newText: "2 + 3" }] }),
  call("bash", { command: 'echo "sum=$(sh sum.sh) dotenv=$FROM_DOTENV."' }),
  "Fixed.",
];

/** `command` starts pith. `options` go to `Bun.spawn`, and its `env` is added to the scratch environment. */
export async function expectMainJob(command, { env = {}, ...options } = {}) {
  const work = workspace({ script: SCRIPT, files: { "sum.sh": "echo $((2 - 3))\n", ...BUN_CONFIGURATION }, env });
  const args = ["--model", "mock/m", "-p", "Fix the sum"];
  const child = Bun.spawn([...command, ...args], { cwd: work.cwd, env: work.env, stderr: "pipe", ...options });
  const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);

  expect({ stdout, code }, stderr).toEqual({ stdout: "Fixed.\n", code: 0 });
  expect(readFileSync(join(work.cwd, "sum.sh"), "utf8")).toBe("echo $((2 + 3))\n");
  expect(work.requests.at(-1).messages.at(-1).content).toContain("sum=5 dotenv=.");
  expect(existsSync(join(work.cwd, "preload-ran"))).toBe(false);
}
