// Compiles pith into one executable.
//
//   bun build.ts                  dist/pith for this machine, unless it is newer than all that goes into it
//   bun build.ts --outfile PATH   the same, somewhere else
//   bun build.ts PLATFORM...      dist/pith-PLATFORM for each of PLATFORMS, or for "all" of them
//   bun build.ts --modules A,B    only these modules. `--modules none` is the core alone
//   bun build.ts --without A,B    every module but these
//   bun build.ts --record-order   renews src/start.order and src/terminal.order from runs against a scripted model
//
// On Linux x64 the result is machine code, which starts sooner and needs no memory for a JIT. It takes some seconds to
// make and cannot be cross-compiled, so other platforms get bytecode, as does any build with PITH_BUILD=bytecode.
// Bun's `aot` is experimental. When it fails, or makes an executable that does not start, the build gives bytecode too.

import { existsSync, mkdirSync, readFileSync, renameSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";

/** Bun has one x64 runtime per system, which needs SSE4.2 and uses AVX2 only where the CPU has it. */
const PLATFORMS = [
  "linux-x64",
  "linux-x64-musl",
  "linux-arm64",
  "linux-arm64-musl",
  "darwin-x64",
  "darwin-arm64",
] as const;
type Platform = (typeof PLATFORMS)[number];
type Form = "machine code" | "bytecode" | "recorder";

/** The manual and the example extensions count too, since the executable may embed them. */
const INPUTS = ["src/**", "docs/**", "labs/extensions/**", "{README.md,build.ts,package.json,package-lock.json}"];

const root = import.meta.dir;
const MODULE_LIST = join(root, "src/modules/index.ts");
/**
 * The functions that a run with `-p` and one in a terminal use. Laid out side by side, they take less memory.
 * An outdated list still helps.
 */
const ORDERS = [join(root, "src/start.order"), join(root, "src/terminal.order")];
const MODULE_LINE = /^export .* from "\.\/(.+)\/index\.ts";$/gm;

/** The folders of the modules that go into this build. */
function chooseModules(only: string | undefined, without: string | undefined): string[] {
  const known = [...readFileSync(MODULE_LIST, "utf8").matchAll(MODULE_LINE)].map(([, name = ""]) => name);
  const namesIn = (list = "none"): string[] => (list === "none" ? [] : list.split(",").map((name) => name.trim()));
  const unknown = [...namesIn(only), ...namesIn(without)].find((name) => !known.includes(name));
  if (unknown !== undefined) fail(`Unknown module "${unknown}". Choose from: none, ${known.join(", ")}.`);
  const wanted = only === undefined ? known : namesIn(only);
  return known.filter((name) => wanted.includes(name) && !namesIn(without).includes(name));
}

/** The list of modules as it would read if the lines of the others had been deleted. */
function listOf(modules: string[]): string {
  const list = readFileSync(MODULE_LIST, "utf8");
  return `${list.replace(MODULE_LINE, (line, name) => (modules.includes(name) ? line : ""))}export {};`;
}

function modifiedAt(path: string): number {
  return statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
}

/** A note beside the executable says what was asked for, so that asking for another form or other modules compiles. */
function noteOf(outfile: string): string | undefined {
  return existsSync(`${outfile}.form`) ? readFileSync(`${outfile}.form`, "utf8") : undefined;
}

function isFresh(outfile: string, note: string): boolean {
  const builtAt = modifiedAt(outfile);
  const inputs = INPUTS.flatMap((pattern) => [
    ...new Bun.Glob(pattern).scanSync({ cwd: root, absolute: true, onlyFiles: false }),
  ]);
  return noteOf(outfile) === note && inputs.every((input) => modifiedAt(input) < builtAt);
}

/** Installs the running version of Bun for another platform, from the npm registry, and returns its path. */
function fetchRuntime(platform: Platform): string {
  const name = `@oven/bun-${platform.replace("arm64", "aarch64")}`;
  const folder = join(root, "dist/runtimes", platform);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "package.json"), JSON.stringify({ dependencies: { [name]: Bun.version } }));
  const install = Bun.spawnSync([process.execPath, "install", "--os=*", "--cpu=*"], { cwd: folder });
  if (!install.success) fail(`Could not install ${name}:\n${install.stderr}`);
  return join(folder, "node_modules", name, "bin/bun");
}

function formForThisMachine(): Form {
  const isLinuxX64 = process.platform === "linux" && process.arch === "x64";
  return isLinuxX64 && process.env.PITH_BUILD !== "bytecode" ? "machine code" : "bytecode";
}

async function compile(outfile: string, form: Form, modules: string[], platform?: Platform): Promise<void> {
  const startedAt = new Date();
  const partial = `${outfile}.${process.pid}`;
  mkdirSync(dirname(outfile), { recursive: true });
  await Bun.build({
    entrypoints: [join(root, "src/main.ts")],
    files: { [MODULE_LIST]: listOf(modules) },
    compile: {
      outfile: partial,
      // Otherwise the executable would run the preload of any folder's bunfig.toml, and load its .env.
      autoloadBunfig: false,
      autoloadDotenv: false,
      // An extension's own npm packages are found through their package.json.
      autoloadPackageJson: true,
      ...(form !== "bytecode" && { aot: true, allowCodeFromDisk: true }),
      ...(form === "machine code" && { aotOrder: ORDERS }),
      ...(form === "recorder" && { aotRecordOrder: true }),
      ...(platform && { target: `bun-${platform}`, executablePath: fetchRuntime(platform) }),
    },
    // Tells the sandbox that it can start its supervisor through this executable.
    // Machine code leaves Bun's package manager out, so `pith install` uses the Bun that compiled it.
    define: { IS_PITH_EXECUTABLE: "true", COMPILED_BY: JSON.stringify(form === "bytecode" ? "" : process.execPath) },
    bytecode: form === "bytecode",
    format: "esm",
    splitting: true,
    minify: true,
  });
  if (!platform && !Bun.spawnSync([partial, "--version"]).success) {
    rmSync(partial);
    throw new Error("The executable does not start.");
  }
  rewriteInOnePiece(partial);
  // A source that was saved during the build must still count as newer.
  utimesSync(partial, startedAt, startedAt);
  renameSync(partial, outfile);
}

/**
 * Linux caches a file in pieces as large as the writes that made it. Bun leaves it in single pages, and mapping those
 * makes each start a fifth slower. The gain lasts until the file leaves the cache, at a reboot at the latest.
 */
function rewriteInOnePiece(path: string): void {
  const content = readFileSync(path);
  rmSync(path);
  writeFileSync(path, content, { mode: 0o755 });
}

async function recordOrder(recorder: string, modules: string[]): Promise<void> {
  await compile(recorder, "recorder", modules);
  const runs = Bun.spawnSync([process.execPath, join(root, "test/checks/typical-runs.ts"), recorder, ...ORDERS]);
  rmSync(recorder);
  if (!runs.success) fail(`The recorded runs failed:\n${runs.stderr}`);
}

function parsePlatform(name: string): Platform {
  const platform = PLATFORMS.find((known) => known === name);
  return platform ?? fail(`Unknown platform "${name}". Choose from: all, ${PLATFORMS.join(", ")}.`);
}

function fail(reason: string): never {
  console.error(reason);
  process.exit(1);
}

const text = { type: "string" } as const;
const options = { outfile: text, modules: text, without: text, "record-order": { type: "boolean" } } as const;
const { values, positionals } = parseArgs({ options, allowPositionals: true });
const platforms = positionals.includes("all") ? PLATFORMS : positionals.map(parsePlatform);
const outfile = resolve(values.outfile ?? join(root, "dist/pith"));
const modules = chooseModules(values.modules, values.without);
const form = formForThisMachine();
const note = `${form}\n${modules.join(",")}`;

if (values["record-order"]) await recordOrder(`${outfile}.recorder`, modules);
if (platforms.length === 0 && !isFresh(outfile, note)) {
  if (form === "machine code") console.error("Compiling pith. This takes some seconds.");
  await compile(outfile, form, modules).catch((error) => {
    if (form === "bytecode") throw error;
    const causes = error instanceof AggregateError ? error.errors.join("\n") : error;
    console.error(
      `Bun could not make machine code, so this build is bytecode, which starts a little later.\n${causes}`,
    );
    return compile(outfile, "bytecode", modules);
  });
  writeFileSync(`${outfile}.form`, note);
}
for (const platform of platforms) {
  await compile(`${outfile}-${platform}`, "bytecode", modules, platform);
  console.log(`${outfile}-${platform}`);
}
