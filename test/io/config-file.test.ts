import { expect, test } from "bun:test";
import { lstatSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { readConfig } from "../../src/core/io/config-file.ts";
import { updateConfig } from "../../src/shared/json-edit.ts";
import { scratch } from "../support/scratch.ts";

test("a file with a BOM, CRLF, comments and a trailing comma reads like a clean one", () => {
  const folder = scratch({ "a.json": '\ufeff{\r\n // why\r\n "a": 1,\r\n}\r\n' });
  expect(readConfig(join(folder, "a.json"))).toEqual({ a: 1 });
});

test("a broken file is named and never replaced", async () => {
  const path = join(scratch({ "a.json": '{"a": 1 "b"' }), "a.json");
  await expect(updateConfig(path, () => {})).rejects.toThrow(`${path} is not valid JSON (line 1: `);
  expect(readFileSync(path, "utf8")).toBe('{"a": 1 "b"');
});

test("a symlinked file stays a link", async () => {
  const folder = scratch({ "real.json": {} });
  symlinkSync("real.json", join(folder, "link.json"));
  await updateConfig(join(folder, "link.json"), (config) => Object.assign(config, { a: 1 }));
  expect(lstatSync(join(folder, "link.json")).isSymbolicLink()).toBe(true);
  expect(readConfig(join(folder, "real.json"))).toEqual({ a: 1 });
});

test.if(process.platform === "linux")("a lock whose pid now belongs to another process clears itself", async () => {
  const path = join(scratch(), "a.json");
  symlinkSync(`${process.pid}:1`, `${path}.lock`);
  await updateConfig(path, (config) => Object.assign(config, { a: 1 }));
  expect(readConfig(path)).toEqual({ a: 1 });
});

test("processes that write at once lose nothing, even after a dead one left its lock", async () => {
  const folder = scratch();
  const path = join(folder, "a.json");
  symlinkSync(String(Bun.spawnSync(["true"]).pid), `${path}.lock`);
  const script = `
    const { updateConfig } = await import(${JSON.stringify(join(import.meta.dir, "../../src/shared/json-edit.ts"))});
    for (let i = 0; i < 25; i++) await updateConfig(process.argv[1], (config) => (config.n = (config.n ?? 0) + 1));`;
  await Promise.all(Array.from({ length: 4 }, () => Bun.spawn([process.execPath, "-e", script, path]).exited));
  expect(readConfig(path)).toEqual({ n: 100 });
  expect(statSync(path).mode & 0o777).toBe(0o600);
  expect(readdirSync(folder)).toEqual(["a.json"]);
});
