// The learner's folder. A file is copied into it when it is missing, and is never written again.

import { existsSync, mkdirSync, readdirSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";

export const PACKAGE = resolve(import.meta.dir, "../..");
const STARTER = join(import.meta.dir, "starter");
const LABS = join(PACKAGE, "labs");

/** For an editor. With {@link RUNTIME_TYPES}, nothing has to be installed. */
const TSCONFIG = {
  compilerOptions: {
    target: "esnext",
    module: "preserve",
    types: [],
    strict: true,
    allowImportingTsExtensions: true,
    noEmit: true,
  },
  exclude: ["labs"],
};

/** This is no file in starter/, where it would clash with the real types that pith is checked with. */
const RUNTIME_TYPES = `// Tells an editor that Bun's and Node's built-ins exist, without their details. The six stages use none of them.
// For the details, install bun-types, add it to "types" in tsconfig.json, and empty this file.

declare module "node:*";
declare const Bun: any;
declare const process: { exit(code: number): never; [name: string]: any };
interface ImportMeta {
  dir: string;
}
`;

const isInPackage = (path: string): boolean => `${path}/`.startsWith(`${PACKAGE}/`);

/** The learner's folder if `cwd` is in one. Otherwise my-agent/, at the top of a clone or else in `cwd`. */
export function defaultFolder(cwd: string): string {
  for (let folder = cwd; folder !== dirname(folder); folder = dirname(folder)) {
    if (folder !== STARTER && existsSync(join(folder, "given/scripted-server.ts"))) return folder;
  }
  return join(isInPackage(cwd) ? PACKAGE : cwd, "my-agent");
}

/** Returns whether the file was missing. */
function create(path: string, text: string): boolean {
  if (existsSync(path)) return false;
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { flag: "wx" });
  return true;
}

/** Returns the names of the starter's files that it had to copy. */
export function fillFolder(folder: string): string[] {
  mkdirSync(folder, { recursive: true });
  // In a clone, this keeps the learner's files from git, and so from the linter.
  if (isInPackage(realpathSync(folder))) create(join(folder, ".gitignore"), "*\n");
  create(join(folder, "tsconfig.json"), `${JSON.stringify(TSCONFIG, null, 2)}\n`);
  create(join(folder, "given/runtime.d.ts"), RUNTIME_TYPES);
  const names = readdirSync(STARTER, { recursive: true, encoding: "utf8" }).filter((name) => name.endsWith(".ts"));
  return names.sort().filter((name) => create(join(folder, name), readFileSync(join(STARTER, name), "utf8")));
}

export const MINI_AGENT = "mini-agent";

/** Such as "07-compaction". All are tests, except the mini agent. */
export function labNames(): string[] {
  const tests = readdirSync(LABS).flatMap((name) => name.match(/^(\d\d-.+)\.test\.ts$/)?.[1] ?? []);
  return [...tests.sort(), MINI_AGENT];
}

/**
 * Copies a lab to where the learner can change it, with imports that lead back to this package. The copy has no
 * ".test" in its name, so that no project's test run picks it up.
 */
export function copyLab(name: string, folder: string): string {
  const source = readFileSync(join(LABS, name === MINI_AGENT ? `${name}.ts` : `${name}.test.ts`), "utf8");
  const imports = /(?<=^(?:import|\}).* from )"((?!bun:|node:).+)";$/gm;
  const path = join(folder, "labs", `${name}.ts`);
  create(
    path,
    source.replace(imports, (_, specifier) => `${JSON.stringify(Bun.resolveSync(specifier, LABS))};`),
  );
  return path;
}
