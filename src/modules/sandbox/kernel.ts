// Linux's system calls, for pith's own side of the sandbox. Numbers are from the kernel's uapi headers.

import { dlopen, type Library, type Pointer, ptr, read } from "bun:ffi";

export const pick = <Value>(x64: Value, arm64: Value): Value => (process.arch === "x64" ? x64 : arm64);

export const SYS = {
  read: pick(0, 63),
  close: pick(3, 57),
  openat: pick(257, 56),
  ioctl: pick(16, 29),
  fcntl: pick(72, 25),
  pipe2: pick(293, 59),
  ppoll: pick(271, 73),
  timerfdCreate: pick(283, 85),
  timerfdSettime: pick(286, 86),
  epollCreate1: pick(291, 20),
  epollCtl: pick(233, 21),
  readlinkat: pick(267, 78),
  getpgid: pick(121, 155),
  prctl: pick(157, 167),
  socket: pick(41, 198),
  connect: pick(42, 203),
  sendto: pick(44, 206),
  sendmsg: pick(46, 211),
  sendmmsg: pick(307, 269),
  getsockname: pick(51, 204),
  getsockopt: pick(55, 209),
  setsockopt: pick(54, 208),
  processVmReadv: pick(310, 270),
  ioUringSetup: 425,
  pidfdOpen: 434,
  openat2: 437,
  pidfdGetfd: 438,
  landlockCreateRuleset: 444,
};
export const AUDIT_ARCH = pick(0xc000003e, 0xc00000b7);
export const AT_FDCWD = -100;
export const O = {
  WRONLY: 1,
  RDWR: 2,
  CREAT: 0o100,
  EXCL: 0o200,
  TRUNC: 0o1000,
  NONBLOCK: 0o4000,
  DIRECTORY: pick(0o200000, 0o40000),
  NOFOLLOW: pick(0o400000, 0o100000),
  CLOEXEC: 0o2000000,
  PATH: 0o10000000,
};
const [EPOLL_CTL_ADD, EPOLLIN] = [1, 1];

const FUNCTIONS = {
  syscall: { args: ["i64", "i64", "i64", "i64", "i64", "i64", "i64"], returns: "i32" },
  __errno_location: { returns: "ptr" },
} as const;
/** Opened at the first call, because other systems load this file too. */
let libc: Library<typeof FUNCTIONS>["symbols"] | undefined;
let errno: Pointer;

/** Fails as the kernel does, with the negated error number. */
export function syscall(number: number, a = 0, b = 0, c = 0, d = 0, e = 0, f = 0): number {
  if (!libc) {
    libc = dlopen("libc.so.6", FUNCTIONS).symbols;
    errno = libc.__errno_location() as Pointer;
  }
  const result = libc.syscall(number, a, b, c, d, e, f);
  return result === -1 ? -read.i32(errno) : result;
}

/** Memory for the kernel. A small Buffer can move, but one with an ArrayBuffer of its own cannot. */
export function fixedBuffer(size: number): Buffer & { address: number } {
  const buffer = Buffer.from(new ArrayBuffer(size));
  return Object.assign(buffer, { address: ptr(buffer) });
}

/** 0 or less without Landlock. */
export function landlockAbi(): number {
  const ASK_VERSION = 1;
  return syscall(SYS.landlockCreateRuleset, 0, 0, ASK_VERSION);
}

const epollEvent = fixedBuffer(16);

/**
 * Calls `then` once, when a descriptor has something to read or has hung up. Bun has no such wait, and a Worker would
 * cost megabytes. So the descriptor goes into an epoll set, which turns readable in both cases, and Bun gets that set
 * as if it were a socket. When it is ready, Bun's `recv` fails and Bun closes it. Ending the socket also calls `then`.
 */
export function whenReadable(descriptor: number, then: () => void): Promise<Bun.Socket> {
  const fd = syscall(SYS.epollCreate1, O.CLOEXEC);
  epollEvent.writeUInt32LE(EPOLLIN);
  syscall(SYS.epollCtl, fd, EPOLL_CTL_ADD, descriptor, epollEvent.address);
  return Bun.connect({ fd, socket: { data() {}, close: then } } as unknown as Bun.UnixSocketOptions);
}
