// Compiles pith into one executable, dist/pith, unless that is newer than everything that goes into it.

import { renameSync, statSync, utimesSync } from "node:fs";
import { join } from "node:path";

const root = import.meta.dir;

/** The manual and the example extensions count too, since the executable may embed them. */
const INPUTS = ["src/**", "docs/**", "labs/extensions/**", "{README.md,build.ts,package.json,package-lock.json}"];

function modifiedAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

function isFresh(outfile: string): boolean {
  const builtAt = modifiedAt(outfile);
  const inputs = INPUTS.flatMap((pattern) => [
    ...new Bun.Glob(pattern).scanSync({ cwd: root, absolute: true, onlyFiles: false }),
  ]);
  return inputs.every((input) => modifiedAt(input) < builtAt);
}

async function compile(outfile: string): Promise<void> {
  const startedAt = new Date();
  const partial = `${outfile}.${process.pid}`;
  await Bun.build({
    entrypoints: [join(root, "src/cli/main.ts")],
    // Otherwise the executable would run the preload of any folder's bunfig.toml, and load its .env.
    compile: { outfile: partial, autoloadBunfig: false, autoloadDotenv: false },
    bytecode: true,
    format: "esm",
    splitting: true,
    minify: true,
  });
  // A source that was saved during the build must still count as newer.
  utimesSync(partial, startedAt, startedAt);
  renameSync(partial, outfile);
}

const outfile = join(root, "dist/pith");
if (!isFresh(outfile)) await compile(outfile);
