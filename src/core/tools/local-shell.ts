// Runs a command on this machine in the plainest way: as a child of its own, which takes all that it started with it.

import { existsSync } from "node:fs";
import { outputOf, spawn, stopChild } from "../io/spawn.ts";
import { formatBytes } from "../io/text.ts";
import type { Env } from "../io/values.ts";
import type { CommandRequest, RunningCommand } from "./operations.ts";

export interface ShellOptions {
  cwd: string;
  env: Env;
  /** bash by default. */
  shellPath?: string;
}

/** Linux allows 128 KB in one argument, or in one variable with its name. */
const MAX_COMMAND_BYTES = 128 * 1024 - 16;

/** Nobody is there to type, page or look at colours. */
export const NON_INTERACTIVE = {
  TERM: "dumb",
  NO_COLOR: "1",
  PAGER: "cat",
  GIT_PAGER: "cat",
  MANPAGER: "cat",
  EDITOR: "false",
  VISUAL: "false",
  // Accepts the message as it stands, so that `git rebase --continue` works and an empty commit message fails.
  GIT_EDITOR: "true",
  // The same for the list of `git rebase -i`. Given this way, it beats the user's `sequence.editor`, and yields to
  // an editor that the command itself names.
  GIT_CONFIG_PARAMETERS: String.raw`'sequence.editor=sh -c "$GIT_EDITOR \"\$@\"" sh'`,
  GIT_SEQUENCE_EDITOR: undefined,
  GIT_TERMINAL_PROMPT: "0",
  GCM_INTERACTIVE: "never",
  SSH_ASKPASS_REQUIRE: "never",
  DEBIAN_FRONTEND: "noninteractive",
  PIP_NO_INPUT: "1",
  PYTHONUNBUFFERED: "1",
};

export function spawnCommand(request: CommandRequest, options: ShellOptions): RunningCommand {
  checkCommand(request.command, options.cwd);
  // Both outputs go into one pipe, which keeps their order.
  const argv = ["/bin/sh", "-c", 'exec "$0" -c "$1" 2>&1', findShell(options), request.command];
  const child = spawn(argv, { cwd: options.cwd, env: { ...(request.env ?? options.env), ...NON_INTERACTIVE } });
  async function readToExit(): Promise<number> {
    for await (const chunk of outputOf(child, child.stdout)) request.onOutput(chunk);
    return child.exited;
  }
  const isRunning = (): boolean => child.exitCode === null && child.signalCode === null;
  return { pid: child.pid, exited: readToExit(), isRunning, survivors: () => [], stop: () => stopChild(child) };
}

export function checkCommand(command: string, cwd: string): void {
  if (!existsSync(cwd)) throw new Error(`The working folder ${cwd} no longer exists.`);
  if (command.includes("\0")) throw new Error("A command cannot hold a NUL character.");
  if (Buffer.byteLength(command) >= MAX_COMMAND_BYTES) {
    throw new Error(`The command is over ${formatBytes(MAX_COMMAND_BYTES)}. Write it to a file and run that.`);
  }
}

export function findShell({ shellPath, env }: ShellOptions): string {
  const found = Bun.which(shellPath ?? "bash", { PATH: env.PATH ?? "" });
  if (shellPath && !found)
    throw new Error(`The shell ${shellPath} was not found. Correct "shellPath" in settings.json.`);
  return found ?? Bun.which("bash", { PATH: "/bin:/usr/bin" }) ?? "/bin/sh";
}
