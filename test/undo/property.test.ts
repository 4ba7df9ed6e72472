// Random commands, among random saves by the user and random kills. After the undo, all that only the run touched is as
// before, the user's files are as the user left them, and git is content.
//
//   ROUNDS=500 npm test -- test/undo/property    that many rounds for each way of recording
//   SEED=123 ROUNDS=1 npm test -- …              one round again

import { expect, test } from "bun:test";
import { mkdirSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { bash } from "../support/calls.ts";
import { call } from "../support/chat-server.ts";
import { isRunning } from "../support/processes.ts";
import { until } from "../support/scratch.ts";
import { forBothWays, GIT_INIT, later, PAUSE } from "./support.ts";

const SEEDS = Array.from(
  { length: Number(process.env.ROUNDS ?? 8) },
  (_, round) => Number(process.env.SEED ?? 1) + round,
);
const FILES = {
  a: "a",
  b: "b",
  "d/a": "da",
  "d/e/a": "dea",
  "mine/tracked": "t",
  "live/x": "x",
  ".gitignore": "data\nlive",
};
const SETUP = `${GIT_INIT}; git checkout -qb side; echo side > a; git commit -qam side; git checkout -q main
  echo 2 > a; git commit -qam second; echo stashed > b; git stash -q; echo dirty > d/a; echo new > untracked
  mkdir data; echo rows > data/a; head -c 2200000 /dev/zero > data/big`;

const PATHS = ["a", "b", "d", "d/a", "d/e", "d/e/a", "n", "n/m", "data", "data/a", "data/big"];
const ON_ONE_PATH = [
  "echo $RANDOM >",
  "echo x >>",
  ": >",
  "rm -rf",
  "mkdir -p",
  "chmod 700",
  "sed -i.bak s/a/b/",
  "ln -s b",
];
const ON_TWO_PATHS = ["mv", "cp -R", "ln -f"];
const GIT = [
  ...[
    "add -A",
    "commit -qam run",
    "commit -q --amend -m amended",
    "reset -q --hard",
    "reset -q --hard HEAD~",
    "clean -qfd",
  ],
  ...[
    "checkout -qf side",
    "checkout -qb new",
    "checkout -q --detach",
    "branch -qD side",
    "tag v1",
    "merge -q side -m m",
  ],
  ...[
    "rebase side",
    "stash -qu",
    "stash pop -q",
    "stash clear",
    "gc -q --prune=now",
    "config user.name run",
    "pack-refs --all",
  ],
].map((words) => `git ${words}`);
const START_ANEW = "find .git -delete; git init -q -b anew; git add -A; git commit -qm anew";

function randomSource(seed) {
  let count = 0;
  const below = (limit) => Number(Bun.hash(`${seed} ${count++}`) % BigInt(limit));
  return {
    below,
    oneOf: (list) => list[below(list.length)],
    times: (most, make) => Array.from({ length: 1 + below(most) }, make),
  };
}

function randomCommand({ below, oneOf, times }) {
  const operations = [
    () => `${oneOf(ON_ONE_PATH)} ${oneOf(PATHS)}`,
    () => `${oneOf(ON_TWO_PATHS)} ${oneOf(PATHS)} ${oneOf(PATHS)}`,
    () => (below(20) === 0 ? START_ANEW : oneOf(GIT)),
  ];
  return times(4, () => `(${oneOf(operations)()}) < /dev/null`).join("\n");
}

forBothWays((project, isWatching) => {
  test.each(SEEDS)("round %d", async (seed) => {
    const random = randomSource(seed);
    const { below, oneOf, times } = random;
    const here = project(FILES, { setup: SETUP });
    const [expected, gitBefore] = [here.picture(), gitWithoutFiles(here)];
    const story = [];
    const pidFile = join(here.env.SIGNALS, "pid");

    /** As editors save: under another name first. */
    function save(name) {
      const [content, path, draft] = [
        `the user's ${story.push(`the user saves ${name}`)}`,
        join(here.cwd, name),
        `${pidFile}.draft`,
      ];
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(draft, content, { mode: 0o600 });
      renameSync(draft, path);
      const [folder, file] = name.split("/");
      expected[folder][1][file] = ["100600", content];
    }

    const commands = times(3, () => randomCommand(random));
    const ending = oneOf(["finishes", "finishes", "is killed", "is killed at a pause"]);
    const lastStarted = Promise.withResolvers();
    const steps = commands.map((command, index) => () => {
      if (below(2) === 0) save(oneOf(["mine/tracked", "mine/new"]));
      const isLast = index === commands.length - 1;
      if (isLast) lastStarted.resolve();
      story.push(command);
      return bash(`echo $$ > ${pidFile}\n${command}\n${isLast && ending !== "is killed" ? PAUSE : ""}`);
    });
    if (below(3) === 0)
      steps.unshift(call("write", { path: oneOf(["d/a", "n/m/written", "data/a"]), content: "written" }));
    writeFileSync(pidFile, "");
    const child = here.start(steps);
    await lastStarted.promise;
    // No command touches `live`. Only the watcher can tell that a save there is not the command's.
    const saveLive = () => isWatching && save(oneOf(["live/x", "live/new"]));
    saveLive();
    if (ending === "finishes") await here.meanwhile(saveLive);
    else {
      await (ending === "is killed" ? Bun.sleep(below(60)) : here.paused());
      child.kill("SIGKILL");
    }
    await child.exited;
    story.push(`the run ${ending}`);
    const shell = Number(readFileSync(pidFile, "utf8"));
    await until(() => !shell || !isRunning(shell));
    if (ending !== "finishes") {
      // On a starved machine, pith's last sign of life may be older than the command's last change.
      for (const journal of here.filesInStore("journals/*.jsonl")) utimesSync(journal, new Date(), new Date());
      await later(300);
    }
    if (below(2) === 0) save(oneOf(["mine/tracked", "mine/new", "live/x"]));

    let isUndone = false;
    if (below(3) === 0) {
      const undoing = here.spawn(["undo", "--yes"]);
      await undoing.stdout.getReader().read();
      await Bun.sleep(below(8));
      undoing.kill("SIGKILL");
      isUndone = (await undoing.exited) === 0;
      story.push("the undo is killed");
    }
    if (!isUndone) story.push((await here.undo()).stdout);
    expect(here.picture(), story.join("\n")).toEqual(expected);
    expect(gitWithoutFiles(here), story.join("\n")).toBe(gitBefore);
  });
});

/** The user's saves rightly show in `git status`, and the picture covers the files. */
function gitWithoutFiles(here) {
  return here.gitState().replace(/^.. mine\/.*\n/gm, "");
}
