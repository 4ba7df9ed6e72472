// The one way to start a child process. A child leads a process group of its own, and that group ends when the child
// exits, when it is stopped, and when pith ends in any way. Nobody waits long on a pipe of a child that has exited.

import { type Env, orUndefined } from "./values.ts";
import { within } from "./within.ts";

export interface SpawnOptions {
  cwd?: string;
  env: Env;
  /** By default there is no input, and both outputs are pipes. */
  stdio?: Bun.Spawn.SpawnOptions<Bun.Spawn.Writable, Bun.Spawn.Readable, Bun.Spawn.Readable>["stdio"];
  /**
   * The two exceptions. A `free` child ends by itself or is meant to outlive pith, as a browser is. A `terminal` child,
   * such as an editor, must stay in pith's own group to read the keyboard.
   */
  kind?: "free" | "terminal";
}

const GRACE_MS = 1000;
/** How long output may still come after the exit. A daemon that left the group can hold the pipes open for good. */
const DRAIN_MS = 100;
/** Reads the list of groups each time it changes. Its input ends when pith does, even by SIGKILL. */
const WATCHDOG = "while read line; do all=$line; done; kill -s TERM -- $all && sleep 1; kill -s KILL -- $all";

const groups = new Set<number>();
let watchdog: Bun.Subprocess | undefined;

export function spawn(argv: string[], { kind, stdio = ["ignore", "pipe", "pipe"], ...rest }: SpawnOptions) {
  const child = Bun.spawn(argv, { ...rest, stdio, detached: kind !== "terminal" });
  if (!kind) {
    groups.add(-child.pid);
    tellWatchdog();
    void child.exited.then(() => {
      signalGroup(child.pid, "SIGKILL");
      groups.delete(-child.pid);
      tellWatchdog();
    });
  }
  return child as Bun.Subprocess<"pipe", "pipe", "pipe">;
}

/** Asks the child's group to end, and forces it if that is not enough. */
export async function stopChild({ pid, exited }: Bun.Subprocess, graceMs = GRACE_MS): Promise<void> {
  for (const signal of ["SIGTERM", "SIGKILL"] as const) {
    if (!signalGroup(pid, signal) || (await within(graceMs, exited)) !== undefined) return;
  }
}

/** What a child writes to one of its pipes. */
export async function* outputOf(child: Bun.Subprocess, pipe?: ReadableStream<Uint8Array>): AsyncGenerator<Uint8Array> {
  const reader = pipe?.getReader();
  if (!reader) return;
  void child.exited.then(() => within(DRAIN_MS, reader.closed)).then(() => reader.cancel());
  for (let next = await reader.read(); !next.done; next = await reader.read()) yield next.value;
}

/** False when the group is empty. Signal 0 only asks. */
export function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  // Group 1 would mean every process of the user.
  return group > 1 && orUndefined(() => process.kill(-group, signal)) === true;
}

/** Writes a line to a child. A child that has died is noticed by its exit, so a broken pipe is no error here. */
export function sendLine(input: Bun.FileSink, line: string): void {
  void Promise.try(() => Promise.all([input.write(`${line}\n`), input.flush()])).catch(() => {});
}

function tellWatchdog(): void {
  const env = { PATH: `/usr/bin:/bin:${process.env.PATH}` };
  watchdog ??= spawn(["/bin/sh", "-c", WATCHDOG], { cwd: "/", env, stdio: ["pipe", "ignore", "ignore"], kind: "free" });
  watchdog.unref();
  sendLine(watchdog.stdin as Bun.FileSink, [...groups].join(" "));
}
