// The shell that runs commands quickly and leaves nothing behind.
//
// Starting a confined process is slow, and a child of pith's cannot be ended once pith has been killed. So the first
// command starts one long-lived shell, the supervisor (supervisor.sh), which starts every command. A sandbox confines
// the supervisor once, and commands inherit the confinement. The supervisor reads its orders from pith. When pith dies
// in any way, that input ends, and the supervisor ends every process beneath it. To save the time that a shell takes
// to start, a "spare" one always waits for the next command.
//
//   pith → spare        exec >PIPE; cd FOLDER; eval 'npm test'       the spare runs the command
//   supervisor → pith   spare 4711 · taken                           the command runs as process group 4711
//   command → pith      its output, through the named pipe PIPE      (output-pipe.ts)
//   pith → supervisor   pith_prepare                                 start the next spare
//   supervisor → pith   exited 4711 0                                (supervised-command.ts looks for what is left)

import type { CommandRequest, RunningCommand, ShellOptions } from "../../core.ts";
import { checkCommand, findShell, NON_INTERACTIVE } from "../../core.ts";
import { Supervisor, type SupervisorOptions } from "./supervisor.ts";

export class SupervisedShell {
  #supervisor: Supervisor | undefined;

  constructor(private readonly options: ShellOptions & Omit<SupervisorOptions, "env" | "shell">) {}

  /** No command and no job is running. */
  get isIdle(): boolean {
    return !this.#supervisor?.commands.size;
  }

  get hasKeptJob(): boolean {
    return [...(this.#supervisor?.commands ?? [])].some((command) => command.kept);
  }

  /** The supervisor is started with the variables of the first command, and later ones get the same. */
  async spawn(request: CommandRequest): Promise<RunningCommand> {
    checkCommand(request.command, this.options.cwd);
    if (!this.#supervisor || this.#supervisor.hasEnded) {
      const variables = Object.entries({ ...(request.env ?? this.options.env), ...NON_INTERACTIVE });
      const env = Object.fromEntries(variables.filter((entry): entry is [string, string] => entry[1] !== undefined));
      this.#supervisor = new Supervisor({ ...this.options, env, shell: findShell(this.options) });
    }
    return this.#supervisor.run(request);
  }

  async close(): Promise<void> {
    await this.#supervisor?.close();
  }
}
