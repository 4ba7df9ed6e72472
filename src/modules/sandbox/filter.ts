// The seccomp filter of a sandbox: a small program that the kernel runs at each system call. It lets the call through,
// fails it, or traps it, which means that the call waits until the watcher has answered.

import { constants } from "node:os";
import { AUDIT_ARCH, O, pick, SYS } from "./kernel.ts";
import { FILE_CALLS, WRITE_FLAGS } from "./watcher/file-calls.ts";

export interface FilterOptions {
  network: "none" | "gated" | "open";
  isWatched: boolean;
  /** Opening a file to read it is trapped too. */
  trapsReads: boolean;
}

/** Each instruction is two words. Every `Program` below ends by returning a verdict. */
type Program = number[];

const { EAFNOSUPPORT, ENOSYS, EOPNOTSUPP, EPERM, EPROTONOSUPPORT } = constants.errno;
const [LOAD, AND, RETURN] = [0x20, 0x54, 0x06];
const [EQUALS, IS_AT_LEAST, HAS_BITS] = [0x15, 0x35, 0x45];
const [AF_UNIX, AF_INET, AF_INET6, AF_NETLINK] = [1, 2, 10, 16];
const [SOCK_STREAM, SOCK_DGRAM, SOCK_TYPE_BITS, IPPROTO_TCP] = [1, 2, 0xf, 6];
const [MSG_FASTOPEN, PR_SET_DUMPABLE, FIRST_X32_CALL] = [0x20000000, 4, 0x40000000];
/** `socketcall` and `socket` of the 32-bit programs that the machine can also run. */
const FOREIGN_SOCKET_CALLS = pick([102, 359], [281]);

const ALLOW = [RETURN, 0x7fff0000];
const TRAP = [RETURN, 0x7fc00000];
const [NUMBER, ARCHITECTURE] = [0, 4].map((offset) => [LOAD, offset]) as [Program, Program];
const argument = (index: number, half = 0): Program => [LOAD, 16 + 8 * index + 4 * half];
const failWith = (errno: number): Program => [RETURN, 0x50000 | errno];
/** A jump holds how many instructions to skip: in its third byte if the test passes, and in its fourth if it fails. */
const jump = (test: number, ifTrue: Program, ifFalse: Program): number =>
  test | ((ifTrue.length / 2) << 16) | ((ifFalse.length / 2) << 24);
/** Runs `body` if the loaded word passes the test, and skips it otherwise. `unless` does the opposite. */
const when = (test: number, value: number, body: Program): Program => [jump(test, [], body), value, ...body];
const unless = (test: number, value: number, body: Program): Program => [jump(test, body, []), value, ...body];
const whenOneOf = (values: number[], body: Program): Program => values.flatMap((value) => when(EQUALS, value, body));

export function seccompFilter(options: FilterOptions): Program | undefined {
  const { network, isWatched } = options;
  if (network === "open" && !isWatched) return undefined;
  const foreignSockets = whenOneOf(network === "open" ? [] : FOREIGN_SOCKET_CALLS, failWith(EPERM));
  return [
    ARCHITECTURE,
    unless(EQUALS, AUDIT_ARCH, [
      ...NUMBER,
      ...foreignSockets,
      ...when(EQUALS, SYS.ioUringSetup, failWith(ENOSYS)),
      ...(isWatched ? TRAP : ALLOW),
    ]),
    NUMBER,
    when(IS_AT_LEAST, FIRST_X32_CALL, failWith(ENOSYS)),
    // The work of an io_uring passes no filter. Programs fall back on plain calls, as they must in Docker.
    when(EQUALS, SYS.ioUringSetup, failWith(ENOSYS)),
    isWatched ? fileRules(options) : [],
    network === "open" ? [] : socketRules(options),
    ALLOW,
  ].flat();
}

function fileRules({ trapsReads }: FilterOptions): Program {
  const rules = [...FILE_CALLS].flatMap(([number, { kind, flags }]) => {
    if (kind !== "open" || flags === undefined) return when(EQUALS, number, TRAP);
    const byFlags = [argument(flags), when(HAS_BITS, O.PATH | O.DIRECTORY, ALLOW), when(HAS_BITS, WRITE_FLAGS, TRAP)];
    return when(EQUALS, number, [...byFlags.flat(), ...(trapsReads ? TRAP : ALLOW)]);
  });
  // The watcher cannot look into a process that is not dumpable, so that request succeeds and does nothing.
  const staysDumpable = [...argument(0), ...when(EQUALS, PR_SET_DUMPABLE, failWith(0)), ...ALLOW];
  return [...rules, ...when(EQUALS, SYS.prctl, staysDumpable)];
}

/** Landlock stops TCP's `connect` and no other way out, so there are only plain TCP and, with the watcher, datagrams. */
function socketRules({ network, isWatched }: FilterOptions): Program {
  const internet = [
    [...argument(1), AND, SOCK_TYPE_BITS],
    isWatched ? when(EQUALS, SOCK_DGRAM, ALLOW) : [],
    unless(EQUALS, SOCK_STREAM, failWith(EPROTONOSUPPORT)),
    [...argument(2), ...whenOneOf([0, IPPROTO_TCP], ALLOW), ...failWith(EPROTONOSUPPORT)],
  ].flat();
  const gated = [...whenOneOf([AF_INET, AF_INET6], internet), ...failWith(EAFNOSUPPORT)];
  const closed = isWatched ? TRAP : failWith(EPERM);
  const byFamily = [
    ...argument(0),
    ...whenOneOf([AF_UNIX, AF_NETLINK], ALLOW),
    ...(network === "none" ? closed : gated),
  ];

  const watched = isWatched ? TRAP : ALLOW;
  // TCP Fast Open connects by sending.
  const send = (flags: number): Program => [...argument(flags), ...when(HAS_BITS, MSG_FASTOPEN, failWith(EOPNOTSUPP))];
  const withAddress = [0, 1].flatMap((half) => [...argument(4, half), ...unless(EQUALS, 0, watched)]);
  return [
    when(EQUALS, SYS.socket, byFamily),
    when(EQUALS, SYS.connect, watched),
    when(EQUALS, SYS.sendto, [...send(3), ...withAddress, ...ALLOW]),
    when(EQUALS, SYS.sendmsg, [...send(2), ...watched]),
    when(EQUALS, SYS.sendmmsg, [...send(3), ...watched]),
  ].flat();
}
