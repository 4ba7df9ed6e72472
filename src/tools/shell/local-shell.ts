// Runs commands on this machine. Nothing is started before the first one.

import { existsSync } from "node:fs";
import { formatBytes } from "../../text/bytes.ts";
import type { CommandRequest, RunningCommand } from "../operations.ts";
import { findProgram, Supervisor, type SupervisorOptions } from "./supervisor.ts";

export interface ShellOptions extends Omit<SupervisorOptions, "env"> {
  env: Record<string, string | undefined>;
  cwd: string;
  /** bash by default. */
  shellPath?: string;
}

/** Linux allows no more in one argument. */
const MOST_COMMAND_BYTES = 128 * 1024;

/** Nobody is there to type, page or look at colours. */
const NON_INTERACTIVE = {
  TERM: "dumb",
  NO_COLOR: "1",
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  // Accepts the message as it stands, so that `git rebase --continue` works and an empty commit message fails.
  GIT_EDITOR: "true",
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  PIP_NO_INPUT: "1",
  PYTHONUNBUFFERED: "1",
};

export class LocalShell {
  #supervisor: Supervisor | undefined;
  #shell: string | undefined;
  #options: ShellOptions;

  constructor(options: ShellOptions) {
    this.#options = options;
  }

  /** No command and no job is running. */
  get isIdle(): boolean {
    return !this.#supervisor?.commands.size;
  }

  /** Starts the supervisor if none is running. */
  start(): Supervisor {
    if (!this.#supervisor || this.#supervisor.hasEnded) {
      const variables = Object.entries({ ...this.#options.env, ...NON_INTERACTIVE });
      const env = Object.fromEntries(variables.filter(([, value]) => value !== undefined));
      this.#supervisor = new Supervisor({ ...this.#options, env });
    }
    return this.#supervisor;
  }

  async spawn(request: CommandRequest): Promise<RunningCommand> {
    const { cwd } = this.#options;
    if (!existsSync(cwd)) throw new Error(`The working folder ${cwd} no longer exists.`);
    if (request.command.includes("\0")) throw new Error("A command cannot hold a NUL character.");
    if (Buffer.byteLength(request.command) >= MOST_COMMAND_BYTES) {
      throw new Error(`The command is over ${formatBytes(MOST_COMMAND_BYTES)}. Write it to a file and run that.`);
    }
    this.#shell ??= this.#findShell();
    return this.start().run(request, cwd, this.#shell);
  }

  async close(): Promise<void> {
    await this.#supervisor?.close();
  }

  #findShell(): string {
    const { shellPath, env } = this.#options;
    const found = Bun.which(shellPath ?? "bash", { PATH: env.PATH ?? "" });
    if (found) return found;
    if (shellPath) throw new Error(`The shell ${shellPath} was not found. Correct "shellPath" in settings.json.`);
    return findProgram("bash", env) ?? "/bin/sh";
  }
}
