// A small TypeScript service with ordinary dependencies. npm installs them from a cache, tsc compiles, and Vitest tests.

import { cpSync, existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { writeFiles } from "../support/scratch.ts";
import { sourceCode } from "./fixtures.ts";
import { run } from "./peers.ts";

const MANIFEST = {
  name: "service",
  type: "module",
  scripts: { build: "tsc", test: "vitest run" },
  dependencies: { express: "5.3.0", zod: "4.7.2" },
  devDependencies: { "@types/express": "5.0.6", eslint: "10.17.0", typescript: "7.1.2", vitest: "5.1.2" },
};
const ROUTES = 10;

const route = (number) => `import { Router } from "express";
import { z } from "zod";

export const Order = z.object({ id: z.literal(${number}), items: z.array(z.string()).min(1) });
export const router: Router = Router().post("/${number}", (request, response) => {
  response.json(step0(Order.parse(request.body).items));
});

${sourceCode(10_000)}`;

const routeTest = (number) => `import { expect, test } from "vitest";
import { Order, step0 } from "../dist/route${number}.js";

test("an order needs an item", () => expect(Order.safeParse({ id: ${number}, items: [] }).success).toBe(false));
test("empty items are dropped", () => expect(step0(["a", "", "b"])).toBe("a\\nb"));
`;

/** Needs the network, so it runs before the namespaces are made. It leaves a lock file and a cache. */
export function fillPackageCache(peers) {
  const folder = join(peers, "service");
  if (existsSync(join(folder, "package-lock.json"))) return;
  writeFiles(folder, { "package.json": MANIFEST });
  // Offline, npm finds a package in its cache only through the address in the lock file.
  const options = ["--no-audit", "--no-omit-lockfile-registry-resolved", "--cache", join(folder, "cache")];
  run(["npm", "install", "--prefix", folder, ...options], folder);
  rmSync(join(folder, "node_modules"), { recursive: true });
}

/** Makes the service in the player's project, and gives the player the cache at npm's usual place. */
export function prepareService(player) {
  const { peers } = player.plan;
  const folder = writeFiles(join(player.project, "service"), {
    "package.json": MANIFEST,
    "tsconfig.json": { compilerOptions: { strict: true, module: "nodenext", rootDir: "src", outDir: "dist" } },
    ".gitignore": "node_modules\ndist\n",
  });
  for (let number = 0; number < ROUTES; number++)
    writeFiles(folder, {
      [`src/route${number}.ts`]: route(number),
      [`test/route${number}.test.js`]: routeTest(number),
    });
  cpSync(join(peers, "service/package-lock.json"), join(folder, "package-lock.json"));
  cpSync(join(peers, "service/cache"), join(player.home, ".npm"), { recursive: true });
}

/** `work` gets the command, which finds nothing installed or built. */
export async function withBuildCommand(player, work) {
  const steps = [
    `export PATH='${join(player.plan.peers, "node_modules/.bin")}':$PATH`,
    "cd service",
    "npm ci --offline --no-audit",
    "npm run build",
    "npm test",
  ];
  try {
    return await work(steps.join(" && "));
  } finally {
    for (const name of ["node_modules", "dist"])
      rmSync(join(player.project, "service", name), { recursive: true, force: true });
    // Or the next contender would wait for this one's files to reach the disk.
    Bun.spawnSync(["sync"]);
  }
}
