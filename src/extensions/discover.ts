// Finds the entry files of extensions. It runs at every start, so it imports none of the machinery that loads them.

import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { readConfig } from "../io/config-file.ts";
import { isObject } from "../io/json.ts";
import { pathsIn } from "../io/paths.ts";

const SCRIPT = /(?<!\.d|\.test)\.m?[jt]s$/;

/** The scripts and packages directly in a folder, by name. */
export function extensionsIn(folder: string): string[] {
  return pathsIn(folder)
    .filter((path) => !/^(\.|node_modules$)/.test(basename(path)))
    .sort()
    .flatMap((path) => (isFolder(path) ? packageEntries(path) : SCRIPT.test(path) ? [path] : []));
}

/** What `-e path` names: a script, a package, or a folder of extensions. */
export function extensionsAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  const entries = packageEntries(path);
  const found = entries.length > 0 ? entries : extensionsIn(path);
  if (found.length === 0) throw new Error(`${path} holds no extension: expected an index.ts or other .ts files.`);
  return found;
}

function packageEntries(folder: string): string[] {
  const manifest = join(folder, "package.json");
  try {
    const { pi } = readConfig(manifest);
    if (isObject(pi) && Array.isArray(pi.extensions)) return pi.extensions.map((entry) => resolve(folder, entry));
  } catch {
    // Loading a broken manifest fails in the usual way, which names it and spares the other extensions.
    return [manifest];
  }
  return [join(folder, "index.ts"), join(folder, "index.js")].filter(existsSync).slice(0, 1);
}

function isFolder(path: string): boolean {
  return existsSync(path) && statSync(path).isDirectory();
}
