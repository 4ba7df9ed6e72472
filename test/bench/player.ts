// One form of one agent, with a home and a small git project of its own, and nothing from this machine's environment.

import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.ts";
import { projectFiles } from "./fixtures.ts";
import { endContender } from "./processes.ts";
import { Screen } from "./screen.ts";

const PATIENCE_MS = 120_000;

export function check(condition, failure) {
  if (!condition) throw new Error(failure);
}

export class Player {
  #screens = [];

  /** `plan` is what main.ts made of the command line. */
  constructor(contender, server, folder, plan) {
    this.plan = plan;
    this.contender = contender;
    this.server = server;
    this.folder = folder;
    this.project = writeFiles(join(folder, "project"), projectFiles());
    this.home = writeFiles(join(folder, "home"), contender.homeFiles(server, this.project));
    this.env = {
      PATH: "/usr/local/bin:/usr/bin:/bin",
      HOME: this.home,
      TMPDIR: join(folder, "tmp"),
      SHELL: "/bin/bash",
      LANG: "C.UTF-8",
      TERM: "xterm-256color",
      ...contender.env,
    };
    mkdirSync(this.env.TMPDIR);
    this.git("init");
    this.git("add", ".");
    this.git("-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-m", "Start");
  }

  git(...args) {
    const { success, stderr } = Bun.spawnSync(["git", ...args], { cwd: this.project, env: this.env });
    check(success, `git failed: ${stderr}`);
  }

  spawn(command, options) {
    const defaults = { cwd: this.project, env: this.env, stdout: "pipe", stderr: "pipe", timeout: PATIENCE_MS };
    return Bun.spawn(command, { ...defaults, killSignal: "SIGKILL", ...options });
  }

  /** Runs a command to its successful end. */
  async run(command) {
    const startedAt = performance.now();
    const child = this.spawn(command);
    const output = Promise.all([child.stdout.text(), child.stderr.text()]);
    const code = await child.exited;
    const wall = performance.now() - startedAt;
    const [stdout, stderr] = await output;
    check(code === 0, `exit code ${code}: ${stderr.slice(-1000)}`);
    return { wall, stdout };
  }

  /** The last of `args` is the prompt. */
  printCommand(args) {
    const { print, promptFlag = [] } = this.contender;
    return print.concat(args.slice(0, -1), promptFlag, args.at(-1));
  }

  /** Runs the agent without a terminal and checks that it printed `answer`. */
  async print(args, answer) {
    const { wall, stdout } = await this.run(this.printCommand(args));
    check(stdout.includes(answer), `the answer is missing from: ${stdout.slice(-1000)}`);
    return { wall };
  }

  open(args = []) {
    const screen = new Screen([...this.contender.interactive, ...args], { cwd: this.project, env: this.env });
    this.#screens.push(screen);
    return screen;
  }

  async stop() {
    await endContender();
    for (const screen of this.#screens.splice(0)) screen.close();
  }
}
