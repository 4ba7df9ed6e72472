// A project with a recorder around it, and a full picture of a folder to compare.

import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { findPlace } from "../../../src/core/io/place.ts";
import { TICK_MS } from "../../../src/modules/undo/attribution.ts";
import * as history from "../../../src/modules/undo/history.ts";
import { Recorder } from "../../../src/modules/undo/recorder.ts";
import { planRestore, restore } from "../../../src/modules/undo/restore.ts";
import { openScope } from "../../../src/modules/undo/scope.ts";
import { scratch, until, writeFiles } from "../../support/scratch.ts";

export const GIT_INIT = "git init -q . && git add -A && git commit -qm first";

export function sh(cwd, command) {
  const who = { GIT_AUTHOR_NAME: "t", GIT_AUTHOR_EMAIL: "t@t", GIT_COMMITTER_NAME: "t", GIT_COMMITTER_EMAIL: "t@t" };
  const done = Bun.spawnSync(["sh", "-ec", command], { cwd, env: { PATH: process.env.PATH, ...who } });
  if (!done.success) throw new Error(`${command}: ${done.stderr}`);
  return done.stdout.toString();
}

export function picture(folder, skip = [".git"]) {
  const entries = readdirSync(folder).filter((name) => !skip.includes(name));
  return Object.fromEntries(
    entries.map((name) => {
      const path = join(folder, name);
      const stats = lstatSync(path);
      if (stats.isSymbolicLink()) return [name, `-> ${readlinkSync(path)}`];
      return [name, [stats.mode.toString(8), stats.isDirectory() ? picture(path, skip) : readFileSync(path, "latin1")]];
    }),
  );
}

/** Lets the clock move on, so that what follows is told apart from what came before. */
export function later(ms = 3 * TICK_MS) {
  const time = Date.now() + ms;
  return until(() => Date.now() > time);
}

export function folderWith(files = {}, { maxMegabytes = 100, home = scratch(), env = process.env, inside = "" } = {}) {
  const top = scratch(files);
  const cwd = join(top, inside);
  const options = { cwd, home, env: { PATH: env.PATH } };
  const project = openScope({ place: findPlace(options), options, settings: { undo: { maxMegabytes } } });

  function begin(session = "s") {
    const recorder = new Recorder(project, { session, label: "a prompt" });
    return {
      recorder,
      async command(command) {
        const ended = await recorder.beforeCommand();
        sh(cwd, command);
        ended();
      },
      async write(name, content) {
        const ended = await recorder.beforeEdit([join(cwd, name)]);
        writeFiles(cwd, { [name]: content });
        await ended();
      },
      finish: () => recorder.finish(),
    };
  }

  async function run(command, session) {
    const going = begin(session);
    await going.command(command);
    return going.finish();
  }

  /** Returns the reason for each path that was left alone. */
  async function reverse(reversal, force = false) {
    const { leftAlone } = await restore(project, reversal, await planRestore(project, reversal, { force }));
    return Object.fromEntries(leftAlone.map(({ path, reason }) => [path.slice(cwd.length + 1), reason]));
  }

  const next = async (kind, session) => history.next(kind, await history.load(project), session);
  return {
    ...{ top, cwd, home, project, begin, run, next, reverse },
    undo: async ({ force, session } = {}) => reverse(await next("undo", session), force),
    redo: async () => reverse(await next("redo")),
    read: (name) => readFileSync(join(cwd, name), "utf8"),
    names: () => readdirSync(cwd).sort(),
  };
}
