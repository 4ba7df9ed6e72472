// Without the watcher, Landlock cannot open loopback. It can only open a port, and then does so on every host. So pith
// opens those that this machine's servers use. The ports below 1024 stay closed, since SSH, mail and the web are there.

import { orUndefined, readText } from "../../../core.ts";

const FIRST_UNPRIVILEGED = 1024;
/** A row of /proc/net/tcp or tcp6, in hex, of a socket that listens on 127.0.0.1, on ::1, or on every address. */
const LISTENER = /^ *\d+: (?:0+|0*(?:FFFF0000)?0100007F|0+1000000):(\w{4}) \S+ 0A /gm;

export function listeningPorts(): number[] {
  const table = ["tcp", "tcp6"].map((name) => orUndefined(() => readText(`/proc/net/${name}`))).join("\n");
  const ports = [...table.matchAll(LISTENER)].map(([, hex = ""]) => Number.parseInt(hex, 16));
  return ports.filter((port) => port >= FIRST_UNPRIVILEGED);
}

/** Linux's usual range for a server that asks for any free port, as those of tests do. */
export function portsGivenOut(): number[] {
  const [first, last] = [32768, 60999];
  return Array.from({ length: last - first + 1 }, (_, index) => first + index);
}
