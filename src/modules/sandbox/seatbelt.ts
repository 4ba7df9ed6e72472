// Turns a policy into a profile for macOS's `sandbox-exec`. The last rule that matches wins, so deeper paths come later.

import type { Access, Policy } from "./policy.ts";

const PREAMBLE = [
  "(version 1)",
  "(allow default)",
  "(deny signal)",
  "(allow signal (target same-sandbox))",
  // Each of these asks a process outside the sandbox to run something.
  "(deny appleevent-send)",
  "(deny lsopen)",
  "(deny job-creation)",
];
const NO_NETWORK = ["(deny network-outbound (remote ip))", "(deny network-bind network-inbound (local ip))"];

const RULES: Record<Access, (filter: string) => string[]> = {
  none: (filter) => [`(deny file-read-data ${filter})`, `(deny file-write* ${filter})`],
  read: (filter) => [`(allow file-read-data ${filter})`, `(deny file-write* ${filter})`],
  write: (filter) => [`(allow file-read-data ${filter})`, `(allow file-write* ${filter})`],
};

/** Paths go in as parameters, so no name can change the profile's meaning. */
export function seatbeltCommand(policy: Policy, argv: string[]): string[] {
  const parameters: string[] = [];
  const beneath = (path: string): string => `(subpath (param "P${parameters.push(path) - 1}"))`;
  const paths = [...policy.paths].sort(([a], [b]) => a.length - b.length);
  // Programs talk to their own children through sockets in the per-user temporary folders.
  const sockets = [...policy.sockets, "/private/var/folders"];
  if (policy.network) sockets.push("/private/var/run/mDNSResponder");
  const profile = [
    ...PREAMBLE,
    ...paths.flatMap(([path, access]) => RULES[access](beneath(path))),
    '(allow file-write* (regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$"))',
    "(deny network-outbound (remote unix-socket))",
    ...(policy.network ? [] : NO_NETWORK),
    ...sockets.map((path) => `(allow network-outbound (remote unix-socket ${beneath(path)}))`),
  ];
  const definitions = parameters.map((path, index) => `-DP${index}=${path}`);
  return ["/usr/bin/sandbox-exec", "-p", profile.join("\n"), ...definitions, "--", ...argv];
}
