// A project in which the compiled binary runs commands and undoes them, and a full picture of a folder to compare.

import { describe, expect } from "bun:test";
import { existsSync, lstatSync, readdirSync, readFileSync, readlinkSync, rmSync } from "node:fs";
import { join } from "node:path";
import { hasWatcher } from "../sandbox/support.ts";
import { bash, callSpace } from "../support/calls.ts";
import { until, writeFiles } from "../support/scratch.ts";

export const GIT_INIT = "git init -q -b main . && git add -A && git commit -qm first";
export const WHO = {
  GIT_AUTHOR_NAME: "t",
  GIT_AUTHOR_EMAIL: "t@t",
  GIT_COMMITTER_NAME: "t",
  GIT_COMMITTER_EMAIL: "t@t",
};
/** In a command: stops there until the test calls `meanwhile`. */
export const PAUSE = '{ touch "$SIGNALS/paused"; until [ -e "$SIGNALS/go" ]; do sleep 0.01; done; rm "$SIGNALS/go"; }';
const COMPARING = { PITH_WATCH: "off" };

export function sh(cwd, command) {
  const done = Bun.spawnSync(["sh", "-ec", command], { cwd, env: { PATH: process.env.PATH, ...WHO } });
  if (!done.success) throw new Error(`${command}: ${done.stdout}${done.stderr}`);
  return done.stdout.toString();
}

/** Names are read as bytes, and long content is hashed. */
export function picture(folder, skip = [".git"]) {
  const entries = readdirSync(folder, "latin1").filter((name) => !skip.includes(name));
  return Object.fromEntries(
    entries.map((name) => {
      const path = Buffer.concat([Buffer.from(folder), Buffer.from(`/${name}`, "latin1")]);
      const stats = lstatSync(path);
      if (stats.isSymbolicLink()) return [name, `-> ${readlinkSync(path, "latin1")}`];
      if (stats.isDirectory()) return [name, [stats.mode.toString(8), picture(path, skip)]];
      const content = readFileSync(path);
      return [name, [stats.mode.toString(8), content.length > 1000 ? Bun.hash(content) : content.toString("latin1")]];
    }),
  );
}

/** All that git says of a repository. It throws unless `git fsck` is content. */
export function gitState(cwd) {
  const questions = ["status --porcelain --branch", "log --all --format='%H %D'", "stash list", "ls-files --stage"];
  const script = [...questions, "config --local --list", "worktree list"].map((words) => `git ${words}`).join("\n");
  return sh(cwd, `export GIT_OPTIONAL_LOCKS=0; git fsck --no-dangling 2>&1\n${script}`);
}

/** Lets the clock move on, for the few things that go by time. */
export function later(ms = 30) {
  const time = Date.now() + ms;
  return until(() => Date.now() > time);
}

/** Declares the same tests for both ways of recording. `declare` gets a `project` that records in that way. */
export function forBothWays(declare) {
  describe.skipIf(!hasWatcher)("watching (needs seccomp user notification)", () => declare(project, true));
  describe("comparing", () =>
    declare((files, options) => project(files, { ...options, env: { ...COMPARING, ...options?.env } })));
}

/** `setup` is a script that runs in the project first. */
export function project(files = {}, { setup, env, ...options } = {}) {
  const space = callSpace({ files, env: { ...WHO, ...env }, ...options });
  const { cwd, home } = space;
  space.env.SIGNALS = space.env.TMPDIR;
  if (setup) sh(cwd, setup);
  const filesInStore = (pattern) =>
    [...new Bun.Glob(`undo/*/${pattern}`).scanSync({ cwd: home, absolute: true })].sort();
  const asCall = (step) => (typeof step === "string" ? bash(`set -e\n${step}`) : step);

  return {
    ...space,
    filesInStore,
    sh: (command) => sh(cwd, command),
    save: (content) => writeFiles(cwd, content),
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    names: () => readdirSync(cwd).sort(),
    picture: (skip) => picture(cwd, skip),
    gitState: (folder = ".") => gitState(join(cwd, folder)),

    /** One run. A step is a command that must succeed, a call, or a function that gives a call. */
    async play(steps, args = []) {
      const outcome = await space.headless([steps].flat().map(asCall), args);
      expect(outcome.results.join("\n")).not.toMatch(/exit(ed with)? code|^Not run/im);
      expect(outcome.code).toBe(0);
      return outcome;
    },
    /** Starts a run, and gives the process. */
    start(steps, args = []) {
      space.queue(...[steps].flat().map(asCall));
      return space.spawn(["-p", ...args, "go"]);
    },
    paused: () => until(() => existsSync(join(space.env.SIGNALS, "paused"))),
    /** Acts while a command waits at `PAUSE`. */
    async meanwhile(action) {
      await this.paused();
      rmSync(join(space.env.SIGNALS, "paused"));
      await action();
      writeFiles(space.env.SIGNALS, { go: "" });
    },
    /** Waits until the journal has the new state of a file. */
    recorded(name) {
      const line = `"path":${JSON.stringify(join(cwd, name))},"after"`;
      return until(() => filesInStore("journals/*.jsonl").some((path) => readFileSync(path, "utf8").includes(line)));
    },
    /** Gives what was printed, and the reason for each thing that was left alone. */
    async undo(...flags) {
      const outcome = await space.run(["undo", "--yes", ...flags]);
      const [, reasons = ""] = outcome.stdout.split("Left alone:\n");
      const leftAlone = Object.fromEntries(reasons.matchAll(/^ {2}(.+?) \((.+)\)$/gm).map(([, ...pair]) => pair));
      return { ...outcome, leftAlone };
    },
    /** Undoes, and expects that nothing is left alone. */
    async undoAll(...flags) {
      const { stdout, stderr, code } = await this.undo(...flags);
      expect({ stdout, stderr, code }).toEqual({
        stdout: expect.not.stringContaining("Left alone"),
        stderr: "",
        code: 0,
      });
      return stdout;
    },
  };
}
