// How pith gets the listener of a new sandbox, and how it passes the listener on for a job that outlives pith.
//
// The process that confines itself (../linux-entry.ts) is the one that gets the listener. It writes its pid and the
// listener's number into a pipe of pith's, and then makes a trapped call. So it waits until pith has a copy and answers.

import { join } from "node:path";
import { sendLine, spawn } from "../../../core.ts";
import { ownProgram } from "../../../shared/shell/own-program.ts";
import { fixedBuffer, O, SYS, syscall, whenReadable } from "../kernel.ts";
import type { Access, Policy } from "../policy.ts";
import { copyDescriptor, Listener } from "./listener.ts";
import { Watcher, type Watching } from "./watcher.ts";

export class Watch {
  /** For the entry to write to. */
  readonly pipePath: string;
  failure: string | undefined;
  readonly #pipe: number[];
  readonly #wait: Promise<Bun.Socket>;
  #listener: Listener | undefined;
  #keeper: Bun.Subprocess<"pipe", "pipe", "pipe"> | undefined;

  constructor(private readonly watching: Omit<Watching, "supervisor">) {
    const ends = fixedBuffer(8);
    syscall(SYS.pipe2, ends.address, O.CLOEXEC | O.NONBLOCK);
    this.#pipe = [ends.readInt32LE(0), ends.readInt32LE(4)];
    this.pipePath = `/proc/${process.pid}/fd/${this.#pipe[1]}`;
    this.#wait = whenReadable(ends.readInt32LE(0), () => this.#take());
  }

  /** Starts a process that takes over when pith has gone in any way. Without one, a kept job could write nothing. */
  outlivePith(): void {
    if (this.#keeper || !this.#listener?.isOpen) return;
    const { argv, env } = ownProgram(
      "--answer-kept-jobs",
      `import ${JSON.stringify(join(import.meta.dir, "keeper.ts"))}`,
    );
    const stdio: ["pipe", "ignore", "ignore", number] = ["pipe", "ignore", "ignore", this.#listener.descriptor];
    this.#keeper = spawn(argv, { cwd: "/", env, stdio, kind: "free" });
    this.#keeper.unref();
    const { policy } = this.watching;
    sendLine(this.#keeper.stdin, JSON.stringify({ ...policy, paths: [...policy.paths] } satisfies SentPolicy));
  }

  close(): void {
    void this.#wait.then((socket) => socket.terminate());
    this.#closePipe();
    this.#listener?.close();
    void this.#keeper?.stdin.end();
  }

  #take(): void {
    const message = fixedBuffer(8);
    const length = syscall(SYS.read, this.#pipe[0] ?? -1, message.address, 8);
    this.#closePipe();
    if (length !== 8) return;
    const supervisor = message.readInt32LE(0);
    // A container may forbid either call.
    const canRead = syscall(SYS.processVmReadv, supervisor) === 0;
    const descriptor = canRead ? copyDescriptor(supervisor, message.readInt32LE(4)) : -1;
    if (descriptor >= 0) this.#listener = new Listener(descriptor, new Watcher({ ...this.watching, supervisor }));
    else {
      this.failure = "this system does not let pith look into its commands";
      process.kill(supervisor, "SIGKILL");
    }
  }

  #closePipe(): void {
    for (const end of this.#pipe.splice(0)) syscall(SYS.close, end);
  }
}

export type SentPolicy = Omit<Policy, "paths"> & { paths: [string, Access][] };
