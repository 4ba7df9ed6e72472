// pith's side of the supervisor, which supervised-shell.ts explains.

import { closeSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { CommandRequest, RunningCommand, SpawnOptions } from "../../core.ts";
import { canonicalPath, readLines, sendLine, shellQuote, spawn } from "../../core.ts";
import { runProgram } from "../run-program.ts";
import { OutputPipe } from "./output-pipe.ts";
import { SupervisedCommand } from "./supervised-command.ts";
import SCRIPT from "./supervisor.sh" with { type: "text" };
import { inTerminal, Keyboard } from "./terminal-relay.ts";

export interface Launch {
  argv: string[];
  env: Record<string, string>;
  /** Sent on standard input ahead of everything else. */
  input?: string;
  /** The supervisor will inherit the orphans of its commands, so it can find them without being told. */
  adoptsOrphans?: boolean;
}

export interface SupervisorOptions {
  env: Record<string, string>;
  cwd: string;
  /** The shell that commands are written for. */
  shell: string;
  /** The supervisor makes its own folder of pipes in here. */
  folder: string;
  /** Wraps the start of the supervisor, to confine it. Commands must be able to write in `pipeFolder`. */
  launcher?(launch: Launch, pipeFolder: string): Launch;
}

interface Spare {
  pid?: number;
  isTaken?: boolean;
}

/** Its message is what the launcher printed. */
export class SupervisorFailed extends Error {}

export class Supervisor {
  readonly #ready: Promise<void>;
  readonly commands = new Set<SupervisedCommand>();
  readonly env: Record<string, string>;
  hasEnded = false;
  #process: Bun.Subprocess<"pipe", "pipe", "pipe">;
  #pipeFolder: string;
  #freePipes: string[] = [];
  #adoptsOrphans: boolean;
  #pipeCount = 0;
  /** Each spare process reads one command from this socket. */
  #toSpare: Bun.FileSink;
  /** The commands that were sent but have not yet started, in order. */
  #waiting: SupervisedCommand[] = [];
  #spare: Spare = {};
  #cwd: string;
  #shell: string;
  /** The spare is the right shell, and lacks no start-up file, so it can run a command itself. */
  #canSpareRun: boolean;

  constructor({ env, cwd, shell, folder, launcher = (launch) => launch }: SupervisorOptions) {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    this.#pipeFolder = mkdtempSync(join(folder, `pipes-${process.pid}-`));
    this.env = env;
    this.#cwd = cwd;
    this.#shell = shell;
    const bash = findProgram("bash", env);
    this.#canSpareRun = bash !== undefined && canonicalPath(bash) === canonicalPath(shell) && !env.BASH_ENV;
    // -p keeps the user's BASH_ENV and exported functions out of the supervisor itself.
    const argv = bash ? [bash, "-p"] : ["/bin/sh"];
    // A shell reads its input one byte at a time, so the script travels in a variable.
    const launch = launcher({ argv, env: { ...env, PITH_SCRIPT: SCRIPT } }, this.#pipeFolder);
    // The supervisor is `free`: it ends by itself when its input does, and needs time to end its commands first.
    const stdio: SpawnOptions["stdio"] = ["pipe", "pipe", "pipe", "pipe"];
    this.#process = spawn(launch.argv, { cwd: "/", env: launch.env, stdio, kind: "free" });
    const socket = this.#process.stdio[3] as number;
    this.#toSpare = Bun.file(socket).writer();
    this.#send(`${launch.input ?? ""}eval "unset PITH_SCRIPT; $PITH_SCRIPT"`);
    this.#adoptsOrphans = launch.adoptsOrphans ?? false;
    this.#ready = new Promise((resolve, reject) => {
      void this.#listen(resolve);
      void this.#process.exited.then(async () => {
        this.#hangUp();
        closeSync(socket);
        for (const command of this.commands) command.onAbandoned();
        const said = (await this.#process.stderr.text()).trim();
        reject(new SupervisorFailed(said || "The shell ended as soon as it was started."));
      });
    });
    this.#ready.catch(() => {});
  }

  get pid(): number {
    return this.#process.pid;
  }

  async run(request: CommandRequest): Promise<RunningCommand> {
    const [path] = await Promise.all([this.#freePipes.pop() ?? this.#makePipe(), this.#ready]).catch(async (error) => {
      // A supervisor that fails takes its folder of pipes along, and its own error says more.
      await this.#ready;
      throw error;
    });
    // This is how the sandbox asks whether it can start. The spare is left for the real command.
    if (request.command === "" && !request.terminal) {
      this.#freePipes.push(path);
      return { pid: 0, exited: Promise.resolve(0), isRunning: () => false, survivors: () => [], stop: async () => {} };
    }
    const keysPath = request.terminal && (await this.#makePipe());
    if (this.hasEnded) throw new Error("The shell has ended. Run the command again.");
    const keyboard = keysPath ? new Keyboard(keysPath) : undefined;
    const command = new SupervisedCommand(this, new OutputPipe(path, request.onOutput), keyboard);
    this.commands.add(command);
    this.#waiting.push(command);
    const redirect = `exec >${shellQuote(path)} 2>&1 <${shellQuote(keysPath || "/dev/null")} 3<&-`;
    const order = `echo taken; ${redirect}; command cd ${shellQuote(this.#cwd)} || exit; ${this.#scriptFor(request)}`;
    this.#send(order.replaceAll("\n", `'"$1"'`), this.#toSpare);
    await command.started;
    return command;
  }

  /** For a command whose processes have all gone. Its pipe is used again if no process still holds the pipe open. */
  release(command: SupervisedCommand, freePipe?: string): void {
    if (!this.commands.delete(command)) return;
    if (freePipe) this.#freePipes.push(freePipe);
    this.announceGroups();
  }

  /** Tells the supervisor which process groups to end when it exits, and which to spare. */
  announceGroups(): void {
    const commands = [...this.commands];
    if (this.#adoptsOrphans && !commands.some((command) => command.kept)) return;
    const groups = (kept: boolean): number[] => commands.flatMap((one) => (one.kept === kept ? [...one.groups] : []));
    const targets = this.#adoptsOrphans ? [] : groups(false).map((group) => -group);
    this.#send(`pith_groups='${targets.join(" ")}' pith_kept='${groups(true).join(" ")}'`);
  }

  /** Ends every command that was not kept. */
  async close(): Promise<void> {
    this.#hangUp();
    if (this.commands.size > 0) await this.#process.exited;
  }

  /** `pgrep -f word` would find a shell that has the command as its argument, so the command travels in a variable. */
  #scriptFor({ command, terminal }: CommandRequest): string {
    if (this.#canSpareRun && !terminal)
      return `pith_order=${shellQuote(command)} SECONDS=0; set --; eval "$pith_order"`;
    const shell = this.#shell;
    const isPosix = /\/(ba|z|da|k|a)?sh[\d.-]*$/.test(shell);
    const script = isPosix ? 'eval "unset PITH_COMMAND; $PITH_COMMAND"' : command;
    const start = `exec ${(terminal ? inTerminal(shell, script) : [shell, "-c", script]).map(shellQuote).join(" ")}`;
    return isPosix ? `export PITH_COMMAND=${shellQuote(command)}; ${start}` : start;
  }

  #send(line: string, sink = this.#process.stdin): void {
    if (!this.hasEnded) sendLine(sink, line);
  }

  async #listen(onReady: () => void): Promise<void> {
    for await (const lines of readLines(this.#process.stdout)) {
      onReady();
      for (const line of lines) {
        const [event, pid, exitCode] = line.split(" ");
        if (event === "spare") this.#updateSpare({ pid: Number(pid) });
        if (event === "taken") this.#updateSpare({ isTaken: true });
        if (event === "exited") this.#onExit(Number(pid), Number(exitCode));
      }
    }
  }

  /** The lines "spare PID" and "taken" come from two processes, in either order. A command has started after both. */
  #updateSpare(update: Spare): void {
    const { pid, isTaken } = Object.assign(this.#spare, update);
    if (!pid || !isTaken) return;
    this.#waiting.shift()?.onStart(pid);
    this.#replaceSpare();
  }

  #onExit(pid: number, exitCode: number): void {
    if (pid === this.#spare.pid) this.#replaceSpare();
    for (const command of this.commands) if (command.pid === pid) command.onExit(exitCode);
  }

  #replaceSpare(): void {
    this.#spare = {};
    this.#send("pith_prepare");
  }

  #hangUp(): void {
    if (this.hasEnded) return;
    this.hasEnded = true;
    for (const sink of [this.#toSpare, this.#process.stdin]) void Promise.try(() => sink.end()).catch(() => {});
    rmSync(this.#pipeFolder, { recursive: true, force: true });
  }

  async #makePipe(): Promise<string> {
    const path = join(this.#pipeFolder, String(++this.#pipeCount));
    const mkfifo = findProgram("mkfifo", this.env) ?? "mkfifo";
    const made = await runProgram([mkfifo, "-m", "600", path], { cwd: "/", env: {}, kind: "free" });
    if (made.code !== 0) throw new Error(`Cannot make a pipe for the command's output: ${made.stderr}`);
    return path;
  }
}

/** The system's own copy comes first: PATH may name a folder that commands can write to. */
function findProgram(name: string, env: { PATH?: string }): string | undefined {
  return Bun.which(name, { PATH: `/bin:/usr/bin:${env.PATH ?? ""}` }) ?? undefined;
}
