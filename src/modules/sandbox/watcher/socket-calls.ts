// The system calls that reach an address.
//
// Landlock denies every TCP connect in the sandbox. The watcher takes a copy of the command's socket and connects the
// copy, so that the address cannot be swapped after it was checked. A datagram is only checked, and then goes on.

import { constants } from "node:os";
import type { Route, SocketCall } from "../gate.ts";
import { fixedBuffer, O, SYS, syscall } from "../kernel.ts";
import { isLocal } from "../network/proxies.ts";
import { type Answer, type Call, copyDescriptor } from "./listener.ts";

export interface SocketRules {
  route(call: Omit<SocketCall, "command">, pid: number): Promise<Route>;
  /** A connect to a local socket by its path, which Landlock decides on. */
  onLocalSocket(path: string, pid: number): void;
}

const { EACCES, EALREADY, EINPROGRESS } = constants.errno;
const [AF_UNIX, AF_INET, AF_INET6] = [1, 2, 10];
const [SOL_SOCKET, SO_TYPE, SOCK_STREAM, IPPROTO_IPV6, IPV6_V6ONLY] = [1, 3, 1, 41, 26];
const [F_GETFL, F_SETFL] = [3, 4];
const [MAX_ADDRESS_BYTES, MESSAGE_BYTES, MAX_MESSAGES] = [128, 64, 1024];
/** What precedes an IPv4 address inside an IPv6 one. */
const IPV4_PREFIX = Buffer.from("00000000000000000000ffff", "hex");

const scratch = fixedBuffer(MAX_ADDRESS_BYTES);
const scratchLength = fixedBuffer(4);

export function answerConnect(call: Call, rules: SocketRules): Answer | Promise<Answer> {
  const address = readAddress(call, call.address(1), call.int(2));
  const target = internetAddress(address);
  if (!target) {
    if (address[0] === AF_UNIX && address[2])
      rules.onLocalSocket(address.toString("utf8", 2).replace(/\0.*/s, ""), call.pid);
    return "continue";
  }
  const socket = copyDescriptor(call.pid, call.int(0));
  if (socket < 0) return -socket;
  const connectAsRouted = async (): Promise<Answer> => {
    scratchLength.writeInt32LE(4);
    syscall(SYS.getsockopt, socket, SOL_SOCKET, SO_TYPE, scratch.address, scratchLength.address);
    const protocol = scratch.readInt32LE() === SOCK_STREAM ? "tcp" : "udp";
    const isFree = protocol === "udp" && isLocal(target.address);
    const route = isFree ? "direct" : await rules.route({ ...target, protocol, kind: "connect" }, call.pid);
    if (route === "refuse" || !call.isWaiting()) return EACCES;
    if (route === "direct") return connect(call, socket, address);
    const connected = connect(call, socket, detour(socket, address, route.port));
    route.onConnect(localPort(socket));
    return connected;
  };
  return connectAsRouted().finally(() => syscall(SYS.close, socket));
}

export function answerSend(call: Call, rules: SocketRules): Answer | Promise<Answer> {
  const targets = addressesSentTo(call).flatMap((address) => internetAddress(address) ?? []);
  const distant = targets.filter(({ address }) => !isLocal(address));
  if (distant.length === 0) return "continue";
  const routes = distant.map((target) => rules.route({ ...target, protocol: "udp", kind: "send" }, call.pid));
  return Promise.all(routes).then((all) => (all.every((route) => route === "direct") ? "continue" : EACCES));
}

function addressesSentTo(call: Call): Buffer[] {
  if (call.number === SYS.sendto) return [readAddress(call, call.address(4), call.int(5))];
  const length = call.number === SYS.sendmsg ? 1 : Math.min(call.int(2) >>> 0, MAX_MESSAGES);
  // Each message's header starts with the place of its address, and that address's length.
  return Array.from({ length }, (_, index) => {
    if (call.read(call.address(1) + index * MESSAGE_BYTES, scratch, 12) < 12) return Buffer.alloc(0);
    return readAddress(call, Number(scratch.readBigUInt64LE()), scratch.readInt32LE(8));
  });
}

function readAddress(call: Call, at: number, length: number): Buffer {
  const count = at && length > 0 ? call.read(at, scratch, Math.min(length, MAX_ADDRESS_BYTES)) : 0;
  return Buffer.from(scratch.subarray(0, count));
}

function internetAddress(bytes: Buffer): { address: string; port: number } | undefined {
  if (bytes.length < 16) return undefined;
  const [family, port] = [bytes.readUInt16LE(), bytes.readUInt16BE(2)];
  // UDP takes an address without a family for an IPv4 one.
  if (family === AF_INET || (family === 0 && port > 0)) return { address: bytes.subarray(4, 8).join("."), port };
  if (family !== AF_INET6 || bytes.length < 24) return undefined;
  if (bytes.subarray(8, 20).equals(IPV4_PREFIX)) return { address: bytes.subarray(20, 24).join("."), port };
  const address = bytes.toString("hex", 8, 24).replace(/.{4}(?!$)/g, "$&:");
  return { address: new URL(`http://[${address}]`).hostname.slice(1, -1), port };
}

/** The address of a port on 127.0.0.1, in the family of the `original`. */
function detour(socket: number, original: Buffer, port: number): Buffer {
  const address = Buffer.alloc(original.length);
  address.writeUInt16LE(original.readUInt16LE());
  address.writeUInt16BE(port, 2);
  if (address[0] === AF_INET6) {
    address.set([...IPV4_PREFIX, 127, 0, 0, 1], 8);
    syscall(SYS.setsockopt, socket, IPPROTO_IPV6, IPV6_V6ONLY, scratch.fill(0).address, 4);
  } else address.set([127, 0, 0, 1], 4);
  return address;
}

function localPort(socket: number): number {
  scratchLength.writeInt32LE(MAX_ADDRESS_BYTES);
  syscall(SYS.getsockname, socket, scratch.address, scratchLength.address);
  return scratch.readUInt16BE(2);
}

/** Ends as the command's own call would. Where that would block, pith must not, so it asks again until it is over. */
async function connect(call: Call, socket: number, address: Buffer): Promise<Answer> {
  const flags = syscall(SYS.fcntl, socket, F_GETFL);
  for (let tries = 0; ; tries++) {
    scratch.set(address);
    syscall(SYS.fcntl, socket, F_SETFL, flags | O.NONBLOCK);
    const errno = -syscall(SYS.connect, socket, scratch.address, address.length);
    syscall(SYS.fcntl, socket, F_SETFL, flags);
    if (flags & O.NONBLOCK || (errno !== EINPROGRESS && errno !== EALREADY) || !call.isWaiting()) return errno;
    if (tries > 0) await Bun.sleep(Math.min(tries, 20));
  }
}
