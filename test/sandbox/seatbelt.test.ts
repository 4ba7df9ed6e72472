// The text of the macOS profile. Whether macOS enforces it is for `pith doctor` to try there.

import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { buildPolicy } from "../../src/modules/sandbox/policy.ts";
import { seatbeltCommand } from "../../src/modules/sandbox/seatbelt.ts";
import { scratch } from "../support/scratch.ts";

const paths = [
  ["/", "read"],
  ["/project", "write"],
  ["/project-keys", "none"],
];
const command = (more) =>
  seatbeltCommand({ project: "/project", paths: new Map(paths), network: "gated", sockets: [], ...more }, [
    "/bin/bash",
  ]);

test("a profile puts deeper rules later, and takes paths only as parameters", () => {
  const odd = '/project/") (allow default';
  const argv = command({ paths: new Map([[odd, "none"], ...paths]) });
  expect(argv[2]).not.toContain("project");
  expect(argv.slice(3, 7)).toEqual(["-DP0=/", "-DP1=/project", "-DP2=/project-keys", `-DP3=${odd}`]);
  expect(argv[2].indexOf('(deny file-read-data (subpath (param "P3")))')).toBeGreaterThan(argv[2].indexOf('"P1"'));
});

test("a profile starts closed, and opens only named services, loopback and the listed sockets", () => {
  const [, , profile] = command();
  expect(profile).toStartWith("(version 1)\n(deny default)\n");
  expect(profile).not.toMatch(/\(allow (default|mach-lookup|sysctl-read|process-info\*)\)|procargs|unix-socket/);
  expect(profile.match(/\(allow network-outbound.*/g)).toEqual(['(allow network-outbound (remote ip "localhost:*"))']);
  expect(command({ network: "none" })[2]).not.toContain("allow network");
  expect(profile.split("(").length).toBe(profile.split(")").length);
});

test("a credential or a socket whose path cannot be resolved keeps its rule", () => {
  const [userHome, root] = [scratch(), scratch()];
  for (const name of [".aws", "agent"]) symlinkSync(name, join(userHome, name));
  const place = { cwd: root, root, userHome, home: join(userHome, ".pith"), logFolder: root };
  const lists = { writablePaths: [], addedFolders: [], deniedReads: [] };
  const policy = buildPolicy({
    ...place,
    ...lists,
    mode: "workspace",
    env: { SSH_AUTH_SOCK: join(userHome, "agent") },
  });
  expect(policy.paths.get(join(userHome, ".aws"))).toBe("none");
  expect(policy.sockets).toContain(join(userHome, "agent"));
});
