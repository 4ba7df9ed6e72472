// Asks git about objects. Git gets an empty repository of the store's own and only borrows the objects, so it reads no
// configuration that a command could have written, and neither runs nor fetches anything.

import { existsSync, mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, resolve } from "node:path";
import { runProgram } from "../../../shared/run-program.ts";
import { type Item, idOf, isGitObject } from "../file-state.ts";
import type { Scope } from "../scope.ts";

const TIME_LIMIT_MS = 60_000;
/** Half of what `runProgram` accepts as output. */
export const MAX_BLOB_BYTES = 32 * 1024 * 1024;

/** Gives no output if git is missing or fails. */
export async function runGit({ env }: Scope, args: string[], variables: object, input = ""): Promise<Buffer> {
  const git = Bun.which("git", { PATH: env.PATH ?? "" });
  if (!git) return Buffer.alloc(0);
  const { stdout } = await runProgram([git, ...args], {
    cwd: "/",
    env: { GIT_CONFIG_NOSYSTEM: "1", GIT_FLUSH: "0", ...variables },
    stdio: [Buffer.from(input), "pipe", "pipe"],
    timeout: TIME_LIMIT_MS,
  });
  return stdout;
}

/** Runs git on a folder of objects, with `names` as the lines of its input. */
export async function askGit(scope: Scope, objects: string, args: string[], names: string[]): Promise<Buffer> {
  if (names.length === 0) return Buffer.alloc(0);
  const format = /[0-9a-f]{64}/.test(names[0] ?? "") ? "sha256" : "sha1";
  const folder = scope.store.pathOf("git", format);
  if (!existsSync(`${folder}/HEAD`)) {
    mkdirSync(`${folder}/refs`, { recursive: true, mode: 0o700 });
    const config = `[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = ${format}\n`;
    if (format === "sha256") writeFileSync(`${folder}/config`, config, { mode: 0o600 });
    writeFileSync(`${folder}/HEAD`, "ref: refs/heads/main\n", { mode: 0o600 });
  }
  return runGit(scope, args, { GIT_DIR: folder, GIT_OBJECT_DIRECTORY: objects }, `${names.join("\n")}\n`);
}

/** The size of each object, in order. It is NaN for one that is missing, and the list is empty without git. */
export async function sizesOf(scope: Scope, objects: string, names: string[]): Promise<number[]> {
  const output = await askGit(scope, objects, ["cat-file", "--buffer", "--batch-check=%(objectsize)"], names);
  return output.toString().split("\n").slice(0, -1).map(Number);
}

/** Those of `names` that a folder of objects will still lack after a restore of `items`. Without git, none. */
export async function missingAfter(
  scope: Scope,
  objects: string,
  items: Item[],
  names: string[],
): Promise<Set<string>> {
  const { store } = scope;
  const copies = new Map<string, string>();
  for (const { path, wanted, isDone, reason } of items) {
    const id = !isDone && !reason && path.startsWith(`${objects}/`) ? idOf(wanted) : undefined;
    if (id && store.has(id)) copies.set(path, id);
  }
  const isLoose = (name: string): boolean => copies.has(`${objects}/${name.slice(0, 2)}/${name.slice(2)}`);
  const doubtful = [...new Set(names)].filter((name) => !isLoose(name));
  if (doubtful.length === 0) return new Set();

  // Git looks into a folder that has links to the packs that will come back, and borrows all other objects.
  mkdirSync(store.pathOf("git"), { recursive: true, mode: 0o700 });
  const view = mkdtempSync(store.pathOf("git", "objects-"));
  try {
    for (const name of ["pack", "info"]) mkdirSync(`${view}/${name}`);
    for (const [path, id] of copies)
      if (isGitObject(path) && path.startsWith(`${objects}/pack/`))
        symlinkSync(store.pathOf("objects", id), `${view}/pack/${basename(path)}`);
    const alternates = copies.get(`${objects}/info/alternates`);
    const borrowed = (alternates && store.get(alternates)?.toString().match(/.+/g)) || [];
    const folders = [objects, ...borrowed.map((line) => resolve(objects, line))];
    writeFileSync(`${view}/info/alternates`, folders.map((folder) => `${JSON.stringify(folder)}\n`).join(""));
    const sizes = await sizesOf(scope, view, doubtful);
    return new Set(doubtful.filter((_, index) => Number.isNaN(sizes[index])));
  } finally {
    rmSync(view, { recursive: true });
  }
}

/** Gives each of the blobs that is there. They are read in batches, so that few are in memory at once. */
export async function* readBlobs<Wanted extends { blob: string; size: number }>(
  scope: Scope,
  objects: string,
  wanted: Wanted[],
): AsyncGenerator<[Wanted, Buffer]> {
  let total = 0;
  const batches = Map.groupBy(wanted, ({ size }) => {
    total += size + 100;
    return Math.floor(total / (MAX_BLOB_BYTES / 2));
  });
  for (const batch of batches.values()) {
    const names = batch.map(({ blob }) => blob);
    const output = await askGit(scope, objects, ["cat-file", "--buffer", "--batch=%(objectsize)"], names);
    let offset = 0;
    for (const one of batch) {
      const start = output.indexOf("\n", offset) + 1;
      const size = Number(output.toString("latin1", offset, start));
      if (start === 0 || start + size > output.length) break;
      offset = Number.isNaN(size) ? start : start + size + 1;
      if (size === one.size) yield [one, output.subarray(start, start + size)];
    }
  }
}
