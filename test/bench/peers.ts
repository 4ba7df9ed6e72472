// Installs the peers into a folder outside the project, and compiles Pi as its own release does.

import { cpSync, existsSync, mkdirSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

export const DEFAULT_PEERS = process.env.PITH_PEERS ?? join(homedir(), ".cache/pith-peers");
export const PI = "@earendil-works/pi-coding-agent";
const JCODE = `@1jehuang/jcode-linux-${process.arch}`;
const GOOSE = `@aaif/goose-binary-linux-${process.arch}`;
const PACKAGES = {
  [PI]: "1.11.0",
  "@openai/codex": "0.177.4",
  "opencode-ai": "1.19.5",
  [JCODE]: "1.1.0",
  [GOOSE]: "1.52.0",
  node: "22.24.0",
  npm: "10.9.10",
};

export function peerPaths(folder) {
  const modules = join(folder, "node_modules");
  const find = (pattern) => [...new Bun.Glob(pattern).scanSync({ cwd: modules, absolute: true })][0];
  return {
    node: join(modules, "node/bin/node"),
    pi: join(modules, PI, "dist/bundle/cli.js"),
    compiledPi: join(folder, "compiled-pi/pi"),
    // The native programs: their wrappers would only add to their time and memory.
    codex: find("@openai/codex-linux-*/vendor/*/bin/codex"),
    jcode: find(`${JCODE}/bin/*.bin`) ?? join(modules, JCODE, "bin/jcode"),
    goose: join(modules, GOOSE, "bin/goose"),
    opencode: join(modules, "opencode-ai/bin/opencode.exe"),
  };
}

export function peerVersions(folder) {
  const version = (name) => JSON.parse(readFileSync(join(folder, "node_modules", name, "package.json"))).version;
  return Object.keys(PACKAGES).map((name) => `${name} ${version(name)}`);
}

export function installPeers(folder, names = Object.keys(PACKAGES)) {
  const missing = names.filter((name) => !existsSync(join(folder, "node_modules", name)));
  if (missing.length > 0) {
    console.error(`Installing the peers into ${folder}`);
    mkdirSync(folder, { recursive: true });
    run(["npm", "install", "--prefix", folder, ...missing.map((name) => `${name}@${PACKAGES[name]}`)], folder);
  }
  if (!existsSync(peerPaths(folder).compiledPi)) compilePi(folder);
}

/** Follows the `build:binary` script of Pi's package. */
function compilePi(folder) {
  const source = join(folder, "node_modules", PI);
  const target = join(folder, "compiled-pi");
  const beside = {
    "package.json": "package.json",
    "README.md": "README.md",
    "CHANGELOG.md": "CHANGELOG.md",
    docs: "docs",
    examples: "examples",
    theme: "dist/modes/interactive/theme",
    assets: "dist/modes/interactive/assets",
    "export-html": "dist/core/export-html",
  };
  for (const [name, from] of Object.entries(beside))
    cpSync(join(source, from), join(target, name), { recursive: true });
  const flags = ["--no-compile-autoload-bunfig", "--no-compile-autoload-dotenv", "--compile-autoload-package-json"];
  run([process.execPath, "build", "--compile", ...flags, "dist/bun/cli.js", "--outfile", join(target, "pi")], source);
}

export function run(command, cwd) {
  const { success } = Bun.spawnSync(command, { cwd, stdout: 2, stderr: "inherit" });
  if (!success) throw new Error(`Failed: ${command.join(" ")}`);
}
