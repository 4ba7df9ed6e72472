// Finds the entry files of extensions. It runs at every start, so it imports none of the machinery that loads them.

import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { canonicalPath, type Pith, pathsIn, type SourceInfo, statsOf } from "../../core.ts";
import { listedExtensions } from "../../shared/manifest.ts";

const SCRIPT = /(?<!\.d|\.test)\.m?[jt]s$/;

/** In load order: the user's, the project's, then those named with `-e`, which `--no-extensions` leaves alone. */
export function findSources(pith: Pith, isStarting: boolean): SourceInfo[] {
  const { cwd, extensions = [], noExtensions } = pith.options;
  const named = extensions.map((path) => resolve(cwd, path));
  // A wrong `-e` path ends pith. A file that goes missing later only fails to load.
  const missing = isStarting && named.find((path) => !existsSync(path));
  if (missing) throw new Error(`There is no extension at ${missing}.`);
  const found = (noExtensions ? [] : pith.configFolders()).flatMap((folder, index) =>
    extensionsIn(join(folder, "extensions")).map((path): SourceInfo => ({ path, scope: index ? "project" : "user" })),
  );
  for (const path of named.flatMap(extensionsAt)) found.push({ path, scope: "temporary" });
  // A file that is reached in two ways loads once.
  return [...new Map(found.map((source) => [canonicalPath(source.path), source])).values()];
}

/** The scripts and packages directly in a folder, by name. */
function extensionsIn(folder: string): string[] {
  return pathsIn(folder)
    .filter((path) => !/^(\.|node_modules$)/.test(basename(path)))
    .flatMap((path) => (isFolder(path) ? packageEntries(path) : SCRIPT.test(path) ? [path] : []));
}

/** What `-e path` names: a script, a package, or a folder of extensions. */
function extensionsAt(path: string): string[] {
  if (!isFolder(path)) return [path];
  const entries = packageEntries(path);
  const found = entries.length > 0 ? entries : extensionsIn(path);
  if (found.length === 0) throw new Error(`${path} holds no extension: expected an index.ts or other .ts files.`);
  return found;
}

function packageEntries(folder: string): string[] {
  try {
    const listed = listedExtensions(folder);
    if (listed) return listed;
  } catch {
    // Loading a broken manifest fails in the usual way, which names it and spares the other extensions.
    return [join(folder, "package.json")];
  }
  return [join(folder, "index.ts"), join(folder, "index.js")].filter(existsSync).slice(0, 1);
}

function isFolder(path: string): boolean {
  return statsOf(path, statSync)?.isDirectory() ?? false;
}
