import { cpSync, existsSync, mkdirSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import manifest from "../../package.json";
import { root } from "../support/pith.ts";
import { scratch, writeFiles } from "../support/scratch.ts";
import { barePath } from "./bare-path.ts";

function link(target, path) {
  mkdirSync(dirname(path), { recursive: true });
  symlinkSync(target, path);
  return path;
}

/** The package's files as a package manager lays them out, with Bun's binary at `bunAt` in node_modules. */
export function install(bunAt) {
  const prefix = join(scratch(), "a folder with spaces");
  const modules = join(prefix, "node_modules");
  const folder = join(modules, "pith");
  for (const name of [...manifest.files, "package.json", "README.md"].filter((each) => existsSync(join(root, each)))) {
    cpSync(join(root, name), join(folder, name), { recursive: true });
  }
  for (const name of Object.keys(manifest.dependencies).filter((each) => each !== "bun")) {
    link(join(root, "node_modules", name), join(modules, name));
  }
  writeFiles(modules, { "bun/package.json": {} });
  if (bunAt) link(process.execPath, join(modules, bunAt));
  const linkCommand = (name) => link(join("../node_modules/pith", manifest.bin[name]), join(prefix, "bin", name));
  // Bytecode is much quicker to make.
  const env = { PATH: barePath("readlink"), PITH_BUILD: "bytecode" };
  const build = (...args) => Bun.spawnSync([process.execPath, "build.ts", ...args], { cwd: folder, env });
  const identity = () => statSync(join(folder, "dist/pith")).mtimeMs;
  return { folder, command: linkCommand("pith"), course: linkCommand("pith-course"), build, identity, env };
}
