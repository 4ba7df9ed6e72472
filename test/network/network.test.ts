// The tests of the network need hosts that are not loopback, so they run in namespaces of their own, with no way out.

import { expect, test } from "bun:test";
import { hasWatcher } from "../sandbox/support.ts";
import { root } from "../support/pith.ts";
import { scratch } from "../support/scratch.ts";
import { ADDRESSES } from "./world.ts";

const UNSHARE = ["unshare", ...(process.getuid() === 0 ? [] : ["--map-root-user"]), "--net", "--mount"];
const hasPrograms = ["unshare", "ip", "curl", "openssl", "git"].every((name) => Bun.which(name));
const canRun = hasWatcher && hasPrograms && Bun.spawnSync([...UNSHARE, "ip", "link", "set", "lo", "up"]).success;

test.skipIf(!canRun)(
  "commands reach only allowed hosts (needs the watcher, namespaces, ip, curl and openssl)",
  async () => {
    const etc = scratch({
      "resolv.conf": `nameserver ${ADDRESSES["dns.test"]}\n`,
      hosts: `127.0.0.1 localhost\n${ADDRESSES["good.test"]} listed.test\n`,
    });
    const setUp = [
      "ip link set lo up",
      ...Object.values(ADDRESSES).map((address) => `ip address add ${address} dev lo`),
      ...["resolv.conf", "hosts"].map((name) => `mount --bind ${etc}/${name} /etc/${name}`),
      'exec "$0" test ./test/network/in-namespace.ts -t "$1"',
    ];
    const argv = [...UNSHARE, "sh", "-ec", setUp.join("\n"), process.execPath, process.env.ONLY ?? "."];
    const child = Bun.spawn(argv, { cwd: root, env: { PATH: process.env.PATH }, stdout: "ignore", stderr: "pipe" });
    const [report, code] = await Promise.all([child.stderr.text(), child.exited]);
    expect(code, report).toBe(0);
  },
  600_000,
);
