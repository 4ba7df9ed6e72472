// The watcher sees each file change and each connection of a sandbox's commands before it happens.
//
//   command   unlink("a.txt")      the filter traps the call (../filter.ts), and the command waits
//   pith      receives it          listener.ts
//             finds the path       file-calls.ts, or socket-calls.ts for an address
//             judges it            this file: the policy first, then the observers, such as undo
//             answers "continue"   the kernel makes the call, and Landlock still has its say
//
// A thread could change the path between the look and the call. So the watcher stops slips, and Landlock is the boundary.

import { accessSync, readdirSync } from "node:fs";
import { constants } from "node:os";
import { basename, dirname, join } from "node:path";
import { canonicalPath, isWithin, messageOf, orUndefined, statsOf } from "../../../core.ts";
import { covers } from "../../../shared/rules.ts";
import { type Change, type Observer, statusOf } from "../../../shared/watching.ts";
import type { Cause, Denial } from "../describe.ts";
import type { Gate } from "../gate.ts";
import { SYS, syscall } from "../kernel.ts";
import { accessTo, type Policy } from "../policy.ts";
import { decode, FILE_CALLS, type FileCall, forgetPaths } from "./file-calls.ts";
import type { Answer, Call, Judge } from "./listener.ts";
import { answerConnect, answerSend, type SocketRules } from "./socket-calls.ts";

export interface Watching {
  /** Its `paths` are those that Landlock really grants. */
  policy: Policy;
  supervisor: number;
  observers: Observer[];
  route: Gate["route"];
  /** `command` is the pid of the command that was denied. */
  onDenial(denial: Denial, command: number): void;
}

const { EACCES, EPERM } = constants.errno;
/** Landlock decides on these alone. Programs try them all the time, and they are nobody's work. */
const SYSTEM_FILE = /^\/(proc|sys|dev(?!\/shm\/))\//;
const OWN_DEVICE = /^\/(proc|dev\/pts)\//;

export class Watcher implements Judge {
  readonly pause = forgetPaths;
  readonly #sockets: SocketRules;

  /** What begins the path of anything in the user's work, where that is writable as a whole. */
  readonly #workPrefixes: string[];

  constructor(private readonly watching: Watching) {
    this.#workPrefixes = watching.policy.folders.filter((one) => this.#isWritable(one)).map((one) => `${one}/`);
    this.#sockets = {
      route: async (call, pid) => watching.route({ ...call, command: () => this.#commandOf(pid) }),
      onLocalSocket: (path, pid) => this.#noteLocalSocket(pid, path),
    };
  }

  decide(call: Call): Answer | Promise<Answer> {
    try {
      const answer = this.#decide(call);
      if (!(answer instanceof Promise)) return answer;
      return answer.catch((error) =>
        this.#deny(call.pid, { cause: "failure", what: `a connection: ${messageOf(error)}` }),
      );
    } catch (error) {
      return this.#miss(messageOf(error));
    }
  }

  #decide(call: Call): Answer | Promise<Answer> {
    if (!call.isNative) return this.#miss("a command ran a 32-bit program");
    const shape = FILE_CALLS.get(call.number);
    if (shape) {
      const file = decode(call, shape);
      return file ? this.#judgeFile(file, call.pid) : "continue";
    }
    if (call.number === SYS.socket) return this.#deny(call.pid, { cause: "offline", what: "using the network" }, EPERM);
    return (call.number === SYS.connect ? answerConnect : answerSend)(call, this.#sockets);
  }

  #judgeFile(file: FileCall, pid: number): Answer | Promise<Answer> {
    const { kind, path, from, mode, isFolder, isRaw } = file;
    const { folders, deniedReads } = this.watching.policy;
    const revealed = deniedReads.length > 0 && this.#deniedRead(file);
    if (revealed)
      return this.#deny(pid, { cause: "user", what: `reading ${revealed}: a rule of the user's forbids it` });
    if (kind === "read") return "continue";
    const change = { kind, path, from, isFolder, isRaw, pid, command: () => this.#commandOf(pid) };
    if (!from && this.#workPrefixes.some((prefix) => path.startsWith(prefix))) return this.#tell(change);

    if (kind === "mode" && !this.#isWritable(path)) {
      const stats = statsOf(path);
      const isNoChange = (stats ? (stats.mode & 0o7777) === mode : !isRaw) || OWN_DEVICE.test(path);
      if (isNoChange) return "continue";
      return this.#deny(pid, { cause: "outside", what: `changing the mode or owner of ${path}`, path }, EPERM);
    }
    // Landlock will deny these itself, with the error that fits.
    if (!this.#isWritable(kind === "write" || kind === "mode" ? path : dirname(path)))
      return this.#note(pid, kind, path);
    if (from && kind !== "create" && !this.#isWritable(dirname(from))) return this.#note(pid, "remove", from);

    const isWork = folders.some((folder) => isWithin(path, folder) || (from && isWithin(from, folder)));
    return isWork ? this.#tell(change) : "continue";
  }

  #tell(change: Change): Answer | Promise<Answer> {
    const { observers } = this.watching;
    const refuse = (cause: Cause, why: string): Answer =>
      this.#deny(change.pid, { cause, what: `changing ${change.path}: ${why}` });
    const waits: Promise<void>[] = [];
    try {
      for (const observer of observers) {
        const why = observer.refuse?.(change);
        if (why) return refuse("guard", `it ${why}`);
      }
      for (const observer of observers) {
        const wait = observer.before?.(change);
        if (wait) waits.push(wait);
      }
    } catch (error) {
      waits.push(Promise.reject(error));
    }
    if (waits.length === 0) return "continue";
    return Promise.all(waits).then(
      () => "continue",
      (error) => refuse("user", messageOf(error)),
    );
  }

  /** The file that the call would read against a `deny` rule, or give a name that no such rule covers. */
  #deniedRead({ kind, path, from }: FileCall): string | undefined {
    const isDenied = (file: string): boolean => this.watching.policy.deniedReads.some((glob) => covers(glob, file));
    if (!from) return (kind === "read" || kind === "write") && isDenied(path) && statsOf(path) ? path : undefined;
    const escaping = (source: string, target: string): string | undefined => {
      const list = (): string[] => readdirSync(source, { recursive: true, encoding: "utf8" });
      const beneath = statsOf(source)?.isDirectory() ? orUndefined(list) : [];
      if (!beneath) return source;
      const name = ["", ...beneath].find((one) => isDenied(join(source, one)) && !isDenied(join(target, one)));
      return name === undefined ? undefined : join(source, name);
    };
    return escaping(from, path) ?? (kind === "exchange" ? escaping(path, from) : undefined);
  }

  #isWritable(path: string): boolean {
    return accessTo(this.watching.policy, path) === "write";
  }

  /** Notes what Landlock is about to deny, unless the call would have failed anyway, as each step of `mkdir -p` may. */
  #note(pid: number, kind: Change["kind"], path: string): Answer {
    if (SYSTEM_FILE.test(path)) return "continue";
    const exists = statsOf(path) !== undefined;
    const isPointless = kind === "remove" ? !exists : kind === "create" && exists;
    if (isPointless || !mayWrite(kind === "write" && exists ? path : dirname(path))) return "continue";
    this.#deny(pid, { cause: "outside", what: `${kind === "remove" ? "removing" : "writing"} ${path}`, path });
    return "continue";
  }

  /** A socket in a writable folder may be the commands' own, which they can always reach. */
  #noteLocalSocket(pid: number, name: string): void {
    const path =
      name.startsWith("/") && statsOf(name) && orUndefined(() => join(canonicalPath(dirname(name)), basename(name)));
    if (!path || this.#isWritable(path) || this.watching.policy.sockets.some((open) => isWithin(path, open))) return;
    this.#deny(pid, { cause: "socket", what: `connecting to ${name}` });
  }

  #deny(pid: number, denial: Denial, errno = EACCES): Answer {
    this.watching.onDenial(denial, this.#commandOf(pid));
    return errno;
  }

  #miss(why: string): Answer {
    for (const observer of this.watching.observers) observer.missed?.(why);
    return "continue";
  }

  /** Each command leads a process group. It is the last group on the way up to the supervisor's own. */
  #commandOf(pid: number): number {
    let command = 0;
    for (let ancestor = pid; ancestor > 1; ancestor = statusOf(ancestor, "PPid")) {
      const group = syscall(SYS.getpgid, ancestor);
      if (group === this.watching.supervisor) break;
      command = group;
    }
    return command;
  }
}

/** Whether the user could, without the sandbox. */
function mayWrite(path: string): boolean {
  const W_OK = 2;
  return orUndefined(() => accessSync(path, W_OK) ?? true) === true;
}
