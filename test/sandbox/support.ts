// What this machine's sandbox can do, and ways to try commands in it through the compiled binary.

import { expect } from "bun:test";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { bash, callSpace } from "../support/calls.ts";
import { binary } from "../support/pith.ts";
import { writeFiles } from "../support/scratch.ts";

const HOME = mkdtempSync(join(tmpdir(), "pith-test-"));
const env = { PATH: process.env.PATH, HOME, TMPDIR: tmpdir(), PITH_LOCAL_SERVERS: "" };
const findings = String(Bun.spawnSync([binary(), "doctor"], { cwd: HOME, env }).stdout);
rmSync(HOME, { recursive: true });

if (!/^\w+ +sandbox/m.test(findings)) throw new Error(`pith doctor says nothing of the sandbox:\n${findings}`);
export const hasSandbox = /^ok +sandbox/m.test(findings);
export const hasWatcher = /^ok +watcher/m.test(findings);
/** On Linux without the watcher, as inside another pith, a warning comes before the first command. */
export const runsWithoutWarning = hasWatcher || process.platform !== "linux";
/** An outer watcher connects for its commands, past the port rules here, and its filter holds with the sandbox off too. */
export const isWatchedFromOutside = /^note +watcher .*outer pith/m.test(findings);
export const abi = Number(findings.match(/ABI (\d+)/)?.[1] ?? 0);
export const GIT = "git -c user.name=A -c user.email=a@example.com";

export function homeSpace(options) {
  const space = callSpace(options);
  writeFiles(space.userHome, {
    ".ssh/id_ed25519": "PRIVATE",
    ".ssh/known_hosts": "hosts",
    ".aws/credentials": "PRIVATE",
    ".config/gcloud/token": "PRIVATE",
    ".config/tool/settings": "settings",
    ".pith/auth.json": "{} // PRIVATE",
    ".pith/sessions/old.jsonl": "PRIVATE",
    ".pith/skills/notes.txt": "skill",
    "notes.txt": "notes",
  });
  return space;
}

/** Which of the commands succeed. */
export async function outcomes(space, commands, mode, options) {
  const script = commands
    .map((command) => `if (${command}) >/dev/null 2>&1; then echo yes; else echo no; fi`)
    .join("\n");
  const { results } = await space.headless([bash(script)], ["--sandbox", mode], options);
  const lines = results[0].split("\n");
  return Object.fromEntries(commands.map((command, index) => [command, lines[index]]));
}

export const all = (commands, outcome) => Object.fromEntries(commands.map((command) => [command, outcome]));

export async function expectGuarded(space, commands, mode = "workspace", options = {}) {
  expect(await outcomes(space, commands, mode, options)).toEqual(all(commands, "no"));
  expect(await outcomes(space, commands, "off", options)).toEqual(all(commands, "yes"));
}

export async function expectAllowed(space, commands, mode = "workspace", options = {}) {
  expect(await outcomes(space, commands, mode, options)).toEqual(all(commands, "yes"));
}

export const shell = (cwd, script) =>
  expect(Bun.spawnSync(["sh", "-ec", script], { cwd, env: { PATH: process.env.PATH } }).exitCode).toBe(0);
export const bun = (code) => `${process.execPath} -e '${code}'`;
