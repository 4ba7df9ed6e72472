import { expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { prune, prunedUntil } from "../../../src/modules/undo/prune.ts";
import { scratch } from "../../support/scratch.ts";
import { folderWith, picture } from "./support.ts";

const MEGABYTE = 1024 * 1024;
const scramble = (name) => `head -c 200000 /dev/urandom > ${name}`;

function sizeOf(folder) {
  const all = readdirSync(folder, { recursive: true }).map((name) =>
    statSync(join(folder, name), { throwIfNoEntry: false }),
  );
  return all.reduce((sum, stats) => sum + (stats?.isFile() ? stats.size : 0), 0);
}

test("the store stays under its cap, and the last run can still be undone", async () => {
  const here = folderWith({ a: "" }, { maxMegabytes: 1 });
  let before = {};
  for (let run = 0; run < 12; run++) {
    before = picture(here.cwd);
    await here.run(scramble("a"));
    await prune(here.project);
    expect(sizeOf(here.home)).toBeLessThan(MEGABYTE);
  }
  expect(prunedUntil(here.project.store)).toBeGreaterThan(0);
  await here.undo();
  expect(picture(here.cwd)).toEqual(before);
});

test("the cap holds across projects, and spares a run that is still going", async () => {
  const options = { maxMegabytes: 1, home: scratch() };
  const busy = folderWith({ a: "mine" }, options);
  const going = busy.begin();
  await going.command("rm a");
  const others = Array.from({ length: 4 }, () => folderWith({ a: randomBytes(200_000) }, options));
  for (const other of others) {
    await other.run(scramble("a"));
    await prune(other.project);
  }
  expect(sizeOf(options.home)).toBeLessThan(MEGABYTE);
  expect(await others[0].next("undo")).toBeUndefined();
  expect(await others[3].undo()).toEqual({});
  await going.finish();
  await busy.undo();
  expect(busy.read("a")).toBe("mine");
});

test("in a project larger than the store, the small files are covered", async () => {
  const assets = Object.fromEntries(Array.from({ length: 10 }, (_, n) => [`a${n}.bin`, randomBytes(200_000 + n)]));
  const here = folderWith({ ...assets, "z.ts": "code" }, { maxMegabytes: 1 });
  await here.run("rm z.ts a9.bin");
  expect(sizeOf(here.home)).toBeLessThan(MEGABYTE);
  expect(await here.undo()).toEqual({ "a9.bin": "no copy: too large" });
  expect(here.read("z.ts")).toBe("code");
});
