// One command under the supervisor, from its start until the last process that it started has gone.

import { type Env, type RunningCommand, signalGroup } from "../../core.ts";
import type { OutputPipe } from "./output-pipe.ts";
import { childrenOf, commandLineOf, descendantsOf, type ProcessInfo } from "./processes.ts";
import type { Keyboard } from "./terminal-relay.ts";

/** What a command needs of its supervisor. */
interface Supervisor {
  readonly pid: number;
  readonly env: Env;
  readonly hasEnded: boolean;
  readonly commands: Set<SupervisedCommand>;
  announceGroups(): void;
  release(command: SupervisedCommand, freePipe?: string): void;
}

/** The exit code after SIGKILL. */
const KILLED = 128 + 9;
const GRACE_MS = 1000;
/** Time for a process that the command left behind to finish its output, or to `exec` its real program. */
const SETTLE_MS = 100;

export class SupervisedCommand implements RunningCommand {
  pid = 0;
  kept = false;
  /** The shell's own process group, and those that its descendants moved into. */
  readonly groups = new Set<number>();
  #start = Promise.withResolvers<void>();
  #exit = Promise.withResolvers<number>();
  readonly started = this.#start.promise;
  readonly exited = this.#exit.promise;
  readonly type: RunningCommand["type"];
  #hasExited = false;
  #wasStopped = false;

  constructor(
    private readonly supervisor: Supervisor,
    private readonly pipe: OutputPipe,
    private readonly keyboard?: Keyboard,
  ) {
    this.type = keyboard && ((keys) => keyboard.type(keys));
  }

  onStart(pid: number): void {
    this.pid = pid;
    this.groups.add(pid);
    this.supervisor.announceGroups();
    this.#start.resolve();
  }

  onExit(code: number): void {
    if (this.#hasExited) return;
    this.#hasExited = true;
    this.keyboard?.close();
    this.#start.resolve();
    const settle = (): void => {
      this.#adoptStrays();
      this.pipe.flush();
      this.#exit.resolve(code);
    };
    if (this.isRunning()) setTimeout(settle, SETTLE_MS);
    else this.#exit.resolve(code);
  }

  /** The supervisor has gone, perhaps killed before it could end anything. */
  onAbandoned(): void {
    if (!this.kept) this.#signal("SIGKILL");
    this.onExit(KILLED);
  }

  isRunning(): boolean {
    if (!this.#hasExited || this.#signal(0)) return true;
    // Looking for strays before the groups were empty could miss a process that was just leaving its group.
    this.#adoptStrays();
    if (this.#signal(0)) return true;
    const isFree = this.pipe.flush();
    this.pipe.close();
    this.supervisor.release(this, isFree ? this.pipe.path : undefined);
    return false;
  }

  survivors(): string[] {
    // After a stop, a group holds only dead processes that nobody has reaped yet.
    if (!this.isRunning() || this.#wasStopped) return [];
    const named = this.#orphans().filter(({ group }) => this.groups.has(group));
    if (named.length === 0) return [...this.groups].map((group) => `process group ${group}`);
    return named.map(({ pid }) => `${pid} ${commandLineOf(pid).slice(0, 200)}`);
  }

  async stop(): Promise<void> {
    this.#wasStopped = true;
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      this.#adoptStrays();
      this.#signal(signal);
      for (const deadline = Date.now() + GRACE_MS; this.isRunning() && Date.now() < deadline; ) await Bun.sleep(5);
    }
    // The command may have killed the process that reports its end.
    this.onExit(KILLED);
  }

  keep(logPath: string): void {
    this.#adoptStrays();
    this.pipe.handOver(logPath, this.supervisor.env);
    this.kept = true;
    this.supervisor.announceGroups();
  }

  /** Signals each group, and forgets the empty ones, because their numbers can be used again. True if a group is left. */
  #signal(signal: NodeJS.Signals | 0): boolean {
    for (const group of this.groups) if (!signalGroup(group, signal) && this.#hasExited) this.groups.delete(group);
    return this.groups.size > 0;
  }

  /** A stray left the command's group, as a daemon does. This adds the groups of descendants and of unclaimed orphans. */
  #adoptStrays(): void {
    if (!this.supervisor.commands.has(this)) return;
    const others = [...this.supervisor.commands].filter((command) => command !== this);
    const isMine = ({ group }: ProcessInfo): boolean => !others.some((other) => other.groups.has(group));
    const roots = this.#orphans().filter(isMine);
    if (!this.#hasExited) roots.push({ pid: this.pid, group: this.pid });
    for (const { group } of roots.flatMap((root) => [root, ...descendantsOf(root.pid)])) this.groups.add(group);
  }

  #orphans(): ProcessInfo[] {
    const { pid, hasEnded } = this.supervisor;
    // Under bash 3.2 the supervisor's own subshells have groups of their own, and only their command line tells them.
    const isOrphan = (child: ProcessInfo): boolean =>
      child.group !== pid && commandLineOf(child.pid) !== commandLineOf(pid);
    return hasEnded ? [] : childrenOf(pid).filter(isOrphan);
  }
}
