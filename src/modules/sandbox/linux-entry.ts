// A program of its own, run by a second copy of pith or Bun: it confines itself, then becomes the supervisor.
// That way nothing of pith is inside the sandbox, and no second runtime stays in memory. It may import only built-ins.
// Its one argument is the length of the `Entry` that waits on standard input. Numbers are from Linux's uapi headers.

import { dlopen, type Pointer, ptr } from "bun:ffi";

export type Grant = [path: string, access: "read" | "write" | "device" | "connect"];

export interface Confinement {
  grants: Grant[];
  /** The only TCP ports to connect to. Without the list, all. */
  ports?: number[];
  /** A seccomp program from filter.ts. */
  filter?: number[];
  /** The filter traps calls, and pith waits at this pipe to hear where the listener is. */
  watcherPipe?: string;
}

export interface Entry {
  argv: string[];
  env: Record<string, string>;
  confinement?: Confinement;
}

type Argument = number | Pointer | string | ArrayBufferView;

const pick = (x64: number, arm64: number): number => (process.arch === "x64" ? x64 : arm64);
const SYS = {
  read: pick(0, 63),
  write: pick(1, 64),
  close: pick(3, 57),
  openat: pick(257, 56),
  execve: pick(59, 221),
  prctl: pick(157, 167),
  capget: pick(125, 90),
  capset: pick(126, 91),
  fchmod: pick(91, 52),
  seccomp: pick(317, 277),
  ruleset: 444,
  addRule: 445,
  restrict: 446,
};
const PR = { setParentDeathSignal: 1, setChildSubreaper: 36, setNoNewPrivs: 38 };
const AT_FDCWD = -100;
const O_WRONLY = 1;
const O_PATH = 0o10000000;
const O_NOFOLLOW = pick(0o400000, 0o100000);
const SIGKILL = 9;
const SIGPIPE = 13;
const SIGXFSZ = 25;

const WRITE_FILE = 1 << 1;
const READ_FILE = 1 << 2;
/** Removing and making files and folders: bits 4 to 12. */
const CHANGE_FOLDER = 0x1ff0;
const MAKE_DEVICE = (1 << 6) | (1 << 11);
const REFER = 1 << 13;
const TRUNCATE = 1 << 14;
const IOCTL_DEV = 1 << 15;
const RESOLVE_UNIX = 1 << 16;
const CONNECT_TCP = 1 << 1;
const [PATH_RULE, PORT_RULE] = [1, 2];
const SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11;
const RIGHTS = {
  read: READ_FILE,
  write: READ_FILE | WRITE_FILE | TRUNCATE | REFER | (CHANGE_FOLDER & ~MAKE_DEVICE),
  device: READ_FILE | WRITE_FILE | TRUNCATE | IOCTL_DEV,
  connect: RESOLVE_UNIX,
};
/** CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE: what root needs for ordinary work. */
const KEPT_CAPABILITIES = 0b100_1111_1011;

// musl answers to this name too.
const libc = dlopen("libc.so.6", {
  syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64"], returns: "i32" },
  signal: { args: ["i32", "ptr"], returns: "ptr" },
}).symbols;
/** The kernel is handed addresses, which the garbage collector knows nothing of. */
const pinned: ArrayBufferView[] = [];

function word(value: Argument = 0): bigint {
  if (typeof value === "number") return BigInt(value);
  const bytes = typeof value === "string" ? Buffer.from(`${value}\0`) : value;
  pinned.push(bytes);
  return BigInt(ptr(bytes as Uint8Array));
}

function struct(...fields: Argument[]): BigInt64Array {
  return BigInt64Array.from(fields, (field) => word(field));
}

function syscall(number: number, ...[a, b, c, d, e]: Argument[]): number {
  return libc.syscall(number, word(a), word(b), word(c), word(d), word(e));
}

function must(result: number, otherwise: string): number {
  if (result >= 0) return result;
  console.error(otherwise);
  process.exit(1);
}

function readEntry(length: number): Entry {
  const bytes = Buffer.alloc(length);
  for (let at = 0; at < length; )
    at += must(syscall(SYS.read, 0, bytes.subarray(at), length - at) || -1, "pith has gone");
  return JSON.parse(bytes.toString());
}

function applyLandlock({ grants, ports }: Confinement): void {
  const abi = must(syscall(SYS.ruleset, 0, 0, 1), "this kernel does not offer Landlock");
  const since = (version: number, rights: number): number => (abi >= version ? rights : 0);
  const newer = since(2, REFER) | since(3, TRUNCATE) | since(5, IOCTL_DEV) | since(9, RESOLVE_UNIX);
  const handled = READ_FILE | WRITE_FILE | CHANGE_FOLDER | newer;
  const attributes = struct(handled, ports ? since(4, CONNECT_TCP) : 0, since(6, SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS));
  const ruleset = must(syscall(SYS.ruleset, attributes, attributes.byteLength), "Landlock refused the rule set");
  for (const [path, access] of grants) {
    const file = syscall(SYS.openat, AT_FDCWD, path, O_PATH | O_NOFOLLOW);
    if (file < 0) continue;
    const rights = RIGHTS[access] & handled;
    // Only a folder takes the rights of a folder. A rule that fails grants nothing.
    const add = (allowed: number): number => syscall(SYS.addRule, ruleset, PATH_RULE, struct(allowed, file));
    if (add(rights) < 0) add(rights & ~(CHANGE_FOLDER | REFER));
    syscall(SYS.close, file);
  }
  for (const port of ports ?? []) syscall(SYS.addRule, ruleset, PORT_RULE, struct(CONNECT_TCP, port));
  must(syscall(SYS.restrict, ruleset), "Landlock could not be applied");
  syscall(SYS.close, ruleset);
}

/** With all its capabilities, root could read pith's memory or load a kernel module in spite of Landlock. */
function dropCapabilities(): void {
  const header = Uint32Array.of(0x20080522, 0);
  const sets = new Uint32Array(6);
  must(syscall(SYS.capget, header, sets), "capabilities could not be read");
  const kept = sets.map((set, index) => (index < 2 ? set & KEPT_CAPABILITIES : 0));
  must(syscall(SYS.capset, header, kept), "capabilities could not be dropped");
}

function applyFilter(filter: number[], flags = 0): number {
  const SET_MODE_FILTER = 1;
  return syscall(SYS.seccomp, SET_MODE_FILTER, flags, struct(filter.length / 2, Uint32Array.from(filter)));
}

/** watcher/start.ts is the other side of this. */
function startWatched(filter: number[], pipe: number): void {
  // With the second flag, no signal interrupts a call that pith has received.
  const [NEW_LISTENER, WAIT_KILLABLE_RECV] = [8, 32];
  const refused = "the kernel is older than 5.19, or another program, such as an outer pith, is watching already";
  const listener = must(applyFilter(filter, NEW_LISTENER | WAIT_KILLABLE_RECV), refused);
  syscall(SYS.prctl, PR.setParentDeathSignal, SIGKILL);
  must(syscall(SYS.write, pipe, Int32Array.of(process.pid, listener), 8), "pith has gone");
  syscall(SYS.close, pipe);
  // This call is trapped, so it returns once pith has the listener. It changes nothing.
  syscall(SYS.fchmod, -1);
  syscall(SYS.prctl, PR.setParentDeathSignal, 0);
}

const { argv, env, confinement } = readEntry(Number(process.argv.at(-1)));
// Orphans are then handed to the supervisor, so that it can find and end a daemon too.
syscall(SYS.prctl, PR.setChildSubreaper, 1);
if (confinement) {
  must(syscall(SYS.prctl, PR.setNoNewPrivs, 1), "privileges could not be frozen");
  const { filter, watcherPipe } = confinement;
  const pipe = watcherPipe && must(syscall(SYS.openat, AT_FDCWD, watcherPipe, O_WRONLY), "/proc is not open to pith");
  applyLandlock(confinement);
  dropCapabilities();
  if (filter && pipe) startWatched(filter, pipe);
  else if (filter) must(applyFilter(filter), "this kernel does not offer seccomp filters");
}
// Bun ignores these two, and every command would inherit that.
libc.signal(SIGPIPE, null);
libc.signal(SIGXFSZ, null);
const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
const [program = ""] = argv;
must(syscall(SYS.execve, program, struct(...argv, 0), struct(...variables, 0)), `${program} could not be started`);
