// A program of its own, run by a second copy of pith or Bun: it confines itself, then becomes the supervisor.
// That way nothing of pith is inside the sandbox, and no second runtime stays in memory. It may import only built-ins.
// Its one argument is the length of the `Entry` that waits on standard input. Numbers are from Linux's uapi headers.

import { dlopen, type Pointer, ptr } from "bun:ffi";

export type Grant = [path: string, access: "read" | "write" | "device" | "connect"];

export interface Confinement {
  grants: Grant[];
  network: boolean;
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
  close: pick(3, 57),
  openat: pick(257, 56),
  execve: pick(59, 221),
  prctl: pick(157, 167),
  capget: pick(125, 90),
  capset: pick(126, 91),
  socket: pick(41, 198),
  ioUring: 425,
  ruleset: 444,
  addRule: 445,
  restrict: 446,
};
const AUDIT_ARCH = pick(0xc000003e, 0xc00000b7);
const PR = { setSeccomp: 22, setChildSubreaper: 36, setNoNewPrivs: 38 };
const AT_FDCWD = -100;
const O_PATH = 0o10000000;
const O_NOFOLLOW = pick(0o400000, 0o100000);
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
const SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS = 0b11;
const RIGHTS = {
  read: READ_FILE,
  write: READ_FILE | WRITE_FILE | TRUNCATE | REFER | (CHANGE_FOLDER & ~MAKE_DEVICE),
  device: READ_FILE | WRITE_FILE | TRUNCATE | IOCTL_DEV,
  connect: RESOLVE_UNIX,
};
/** CHOWN, DAC_OVERRIDE, FOWNER, FSETID, KILL, SETGID, SETUID and NET_BIND_SERVICE: what root needs for ordinary work. */
const KEPT_CAPABILITIES = 0b100_1111_1011;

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

function restrictFiles(grants: Grant[]): void {
  const abi = must(syscall(SYS.ruleset, 0, 0, 1), "this kernel does not offer Landlock");
  const since = (version: number, rights: number): number => (abi >= version ? rights : 0);
  const newer = since(2, REFER) | since(3, TRUNCATE) | since(5, IOCTL_DEV) | since(9, RESOLVE_UNIX);
  const handled = READ_FILE | WRITE_FILE | CHANGE_FOLDER | newer;
  const attributes = struct(handled, 0, since(6, SCOPE_ABSTRACT_SOCKETS_AND_SIGNALS));
  const ruleset = must(syscall(SYS.ruleset, attributes, attributes.byteLength), "Landlock refused the rule set");
  for (const [path, access] of grants) {
    const file = syscall(SYS.openat, AT_FDCWD, path, O_PATH | O_NOFOLLOW);
    if (file < 0) continue;
    const rights = RIGHTS[access] & handled;
    // Only a folder takes the rights of a folder. A rule that fails grants nothing.
    const add = (allowed: number): number => syscall(SYS.addRule, ruleset, 1, struct(allowed, file));
    if (add(rights) < 0) add(rights & ~(CHANGE_FOLDER | REFER));
    syscall(SYS.close, file);
  }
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

/** Landlock knows only TCP and, of late, UDP. This filter refuses every socket that could leave the machine. */
function forbidNetwork(): void {
  const instruction = (code: number, value: number, skipIfTrue = 0, skipIfFalse = 0): number[] => [
    code | (skipIfTrue << 16) | (skipIfFalse << 24),
    value,
  ];
  const [LOAD, IF_EQUAL, IF_AT_LEAST, RETURN] = [0x20, 0x15, 0x35, 0x06];
  const [NUMBER, ARCHITECTURE, FIRST_ARGUMENT] = [0, 4, 16];
  const [AF_UNIX, AF_NETLINK, X32_CALLS] = [1, 16, 0x40000000];
  const [ALLOW, FAIL_WITH_EPERM] = [0x7fff0000, 0x00050001];
  const filter = [
    instruction(LOAD, ARCHITECTURE),
    instruction(IF_EQUAL, AUDIT_ARCH, 0, 7),
    instruction(LOAD, NUMBER),
    instruction(IF_AT_LEAST, X32_CALLS, 5),
    instruction(IF_EQUAL, SYS.ioUring, 4),
    instruction(IF_EQUAL, SYS.socket, 0, 4),
    instruction(LOAD, FIRST_ARGUMENT),
    instruction(IF_EQUAL, AF_UNIX, 2),
    instruction(IF_EQUAL, AF_NETLINK, 1),
    instruction(RETURN, FAIL_WITH_EPERM),
    instruction(RETURN, ALLOW),
  ];
  const program = struct(filter.length, Uint32Array.from(filter.flat()));
  must(syscall(SYS.prctl, PR.setSeccomp, 2, program), "this kernel does not offer seccomp filters");
}

const { argv, env, confinement } = readEntry(Number(process.argv.at(-1)));
// Orphans are then handed to the supervisor, so that it can find and end a daemon too.
syscall(SYS.prctl, PR.setChildSubreaper, 1);
if (confinement) {
  must(syscall(SYS.prctl, PR.setNoNewPrivs, 1), "privileges could not be frozen");
  restrictFiles(confinement.grants);
  dropCapabilities();
  if (!confinement.network) forbidNetwork();
}
// Bun ignores these two, and every command would inherit that.
libc.signal(SIGPIPE, null);
libc.signal(SIGXFSZ, null);
const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
const [program = ""] = argv;
must(syscall(SYS.execve, program, struct(...argv, 0), struct(...variables, 0)), `${program} could not be started`);
