// Turns a policy into a profile for macOS's `sandbox-exec`. The last rule that matches wins, so deeper paths come later.

import { foldersDownTo } from "../../core.ts";
import { gitFolders } from "../../shared/git.ts";
import type { Access, Policy } from "./policy.ts";

/** Users and groups, temporary folders, logs, file events, fonts, certificates and the network's settings. */
const SERVICES = [
  "system.opendirectoryd.libinfo system.opendirectoryd.membership bsd.dirhelper logd system.logger",
  "system.notification_center FSEvents PowerManagement.control fonts FontObjectsServer",
  "SecurityServer trustd.agent SystemConfiguration.configd SystemConfiguration.DNSConfiguration",
].flatMap((names) => names.split(" "));
/** Not `kern.procargs2`, which holds the environment of another process. */
const SYSCTL_PREFIXES = [
  "hw. machdep. vm.loadavg net.routetable. sysctl.proc_ kern.proc.pid. kern.proc.pgrp. kern.os kern.max kern.tcsm_",
  "kern.argmax kern.boottime kern.hostname kern.ngroups kern.secure_kernel kern.usrstack64 kern.version",
].flatMap((names) => names.split(" "));
const DEVICES = '(regex #"^/dev/(null|zero|tty|ptmx|ttys[0-9]+|fd/[0-9]+|dtracehelper)$")';

const PREAMBLE = [
  "(version 1)",
  "(deny default)",
  // The default does not cover this one.
  "(deny process-info*)",
  "(allow process-exec process-fork)",
  "(allow signal process-info* (target same-sandbox))",
  "(allow file-read* file-ioctl pseudo-tty user-preference-read ipc-posix-sem ipc-posix-shm mach-host*)",
  `(allow mach-lookup ${SERVICES.map((name) => `(global-name "com.apple.${name}")`).join(" ")})`,
  `(allow sysctl-read ${SYSCTL_PREFIXES.map((name) => `(sysctl-name-prefix "${name}")`).join(" ")})`,
  // Java and V8 ask about the processor by writing these.
  '(allow sysctl-write (sysctl-name "kern.grade_cputype") (sysctl-name "kern.tcsm_enable"))',
  '(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))',
  "(allow system-socket)",
];
const SERVERS = '(allow network-bind network-inbound (local ip "*:*"))';
const NETWORK_RULES: Record<Policy["network"], string[]> = {
  none: [],
  gated: [SERVERS, '(allow network-outbound (remote ip "localhost:*"))'],
  open: [SERVERS, '(allow network-outbound (remote ip "*:*") (literal "/private/var/run/mDNSResponder"))'],
};

const RULES: Record<Access, (filter: string) => string[]> = {
  none: (filter) => [`(deny file-read-data ${filter})`, `(deny file-write* ${filter})`],
  read: (filter) => [`(allow file-read-data ${filter})`, `(deny file-write* ${filter})`],
  write: (filter) => [`(allow file-read-data ${filter})`, `(allow file-write* ${filter})`],
};

/** Paths go in as parameters, so no name can change the profile's meaning. */
export function seatbeltCommand(policy: Policy, argv: string[]): string[] {
  const parameters: string[] = [];
  const parameter = (path: string): string => `(param "P${parameters.push(path) - 1}")`;
  const beneath = (path: string): string => `(subpath ${parameter(path)})`;
  const hooks = gitFolders(policy.project).map((folder): [string, Access] => [`${folder}/hooks`, "read"]);
  const paths = [...policy.paths, ...hooks].sort(([a], [b]) => a.length - b.length);
  // Rules go by name, so a closed file must not get another by a move of a folder above it.
  const unmovable = new Set(paths.flatMap(([path, access]) => (access === "none" ? foldersDownTo(path) : [])));
  const profile = [
    ...PREAMBLE,
    ...paths.flatMap(([path, access]) => RULES[access](beneath(path))),
    ...[...unmovable].map((path) => `(deny file-write-unlink (literal ${parameter(path)}))`),
    `(allow file-write* ${DEVICES})`,
    ...NETWORK_RULES[policy.network],
    ...policy.sockets.flatMap((path) => [
      `(allow network-bind network-inbound (local unix-socket ${beneath(path)}))`,
      `(allow network-outbound (remote unix-socket ${beneath(path)}))`,
    ]),
  ];
  const definitions = parameters.map((path, index) => `-DP${index}=${path}`);
  return ["/usr/bin/sandbox-exec", "-p", profile.join("\n"), ...definitions, "--", ...argv];
}
