// The shell of one policy. On Linux it first tries to start with the watcher, and starts without if that fails.

import { existsSync } from "node:fs";
import { type CommandRequest, canonicalPath, type RunningCommand } from "../../core.ts";
import { SupervisedShell } from "../../shared/shell/supervised-shell.ts";
import { type Launch, SupervisorFailed } from "../../shared/shell/supervisor.ts";
import type { Observer } from "../../shared/watching.ts";
import type { Denial } from "./describe.ts";
import { limitsOf } from "./describe.ts";
import { seccompFilter } from "./filter.ts";
import type { Gate, Proxy as ProxySettings } from "./gate.ts";
import { landlockAbi } from "./kernel.ts";
import { landlockGrants, socketsOf } from "./landlock.ts";
import { throughEntry } from "./launch.ts";
import { type Access, closeDeniedReads, type Policy } from "./policy.ts";
import { seatbeltCommand } from "./seatbelt.ts";
import { Watch } from "./watcher/start.ts";

export interface ConfinedOptions {
  shell: Omit<ConstructorParameters<typeof SupervisedShell>[0], "launcher">;
  policy: Policy;
  /** Variables to lay over a command's own. */
  env(own: Launch["env"], policy: Policy): Launch["env"];
  /** Why the watcher is not to be tried. */
  whyUnwatched: string | undefined;
  observers: Observer[];
  gate(): Promise<Gate>;
  onDenial(denial: Denial, command: number): void;
  warn(text: string): void;
}

export class ConfinedShell {
  whyUnwatched: string | undefined;
  /** As the kernel has it. */
  policy: Policy;
  readonly #shell: SupervisedShell;
  readonly #watches: Watch[] = [];
  #proxy: ProxySettings | undefined;
  #sockets: string[] = [];
  #hasStarted = false;
  #starting: Promise<unknown> | undefined;

  constructor(private readonly options: ConfinedOptions) {
    this.whyUnwatched = options.whyUnwatched;
    this.policy = options.policy;
    const launcher = (launch: Launch, pipeFolder: string): Launch => this.#confine(launch, pipeFolder);
    this.#shell = new SupervisedShell({ ...options.shell, launcher });
  }

  get isIdle(): boolean {
    return this.#shell.isIdle;
  }

  get hasKeptJob(): boolean {
    return this.#shell.hasKeptJob;
  }

  /** A local server is newer than this sandbox, so its port, or its socket in the project, may be out of reach. */
  get missesSocket(): boolean {
    if (this.#proxy?.missesPort?.()) return true;
    return process.platform === "linux" && socketsOf(this.policy).some((path) => !this.#sockets.includes(path));
  }

  async spawn(request: CommandRequest): Promise<RunningCommand> {
    // Until one start has succeeded, it is not settled whether there is a watcher or a proxy.
    while (this.#starting) await this.#starting;
    const spawning = this.#hasStarted ? this.#shell.spawn(request) : this.#spawnFirst(request);
    if (!this.#hasStarted) {
      this.#starting = Promise.allSettled([spawning]).then(([{ status }]) => {
        this.#hasStarted = status === "fulfilled";
        this.#starting = undefined;
      });
    }
    const command = await spawning;
    const [keep, watch] = [command.keep?.bind(command), this.#watches.at(-1)];
    command.keep = (logPath) => {
      keep?.(logPath);
      watch?.outlivePith();
    };
    return command;
  }

  async close(): Promise<void> {
    await this.#starting;
    // Commands that are told to end may still tidy up, so the watcher goes last.
    await this.#shell.close();
    for (const watch of this.#watches) watch.close();
  }

  async #spawnFirst(request: CommandRequest): Promise<RunningCommand> {
    try {
      if (!this.whyUnwatched) return await this.#shell.spawn(request);
    } catch (error) {
      if (!(error instanceof SupervisorFailed)) throw error;
      const watch = this.#watches.pop();
      watch?.close();
      this.whyUnwatched = watch?.failure ?? error.message;
    }
    if (this.policy.network === "gated") this.#proxy = await (await this.options.gate()).proxy();
    return this.#shell.spawn(request);
  }

  #confine(unconfined: Launch, pipeFolder: string): Launch {
    const isWatched = !this.whyUnwatched;
    const closed = closeDeniedReads(this.options.policy, isWatched);
    const isUngated = closed.network === "gated" && !isWatched && !this.#proxy;
    const policy: Policy = { ...closed, network: isUngated ? "open" : closed.network };
    policy.paths.set(canonicalPath(pipeFolder), "write");
    this.policy = policy;
    for (const limit of limitsOf(policy)) this.options.warn(limit);
    const env = { ...unconfined.env, ...this.#proxy?.env };
    const launch = { ...unconfined, env: { ...env, ...this.options.env(env, policy) } };
    if (process.platform === "linux") return this.#confineOnLinux(launch, isWatched);
    if (process.platform === "darwin" && existsSync("/usr/bin/sandbox-exec")) {
      return { ...launch, argv: seatbeltCommand(policy, launch.argv) };
    }
    throw new SupervisorFailed(`pith has none for ${process.platform}`);
  }

  #confineOnLinux(launch: Launch, isWatched: boolean): Launch {
    const { policy } = this;
    const { observers, gate, onDenial, warn } = this.options;
    const grants = landlockGrants(policy);
    this.#sockets = grants.flatMap(([path, access]) => (access === "connect" ? path : []));
    const filter = seccompFilter({ network: policy.network, isWatched, trapsReads: policy.deniedReads.length > 0 });
    const ports = policy.network === "gated" ? (this.#proxy?.ports ?? []) : undefined;
    if (!isWatched) {
      const abi = landlockAbi();
      if (ports && abi > 0 && abi < 4) warn("Before Linux 6.7, a command that ignores the proxy can reach any host.");
      return throughEntry(launch, { grants, filter, ports });
    }
    const writable = grants.flatMap(([path, access]): [string, Access][] =>
      access === "write" ? [[path, access]] : [],
    );
    const route: Gate["route"] = async (call) => (await gate()).route(call);
    const watch = new Watch({ policy: { ...policy, paths: new Map(writable) }, observers, route, onDenial });
    this.#watches.push(watch);
    return throughEntry(launch, { grants, filter, ports, watcherPipe: watch.pipePath });
  }
}
