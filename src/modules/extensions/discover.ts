// Finds the entry files of extensions. It runs at every start, so it imports none of the machinery that loads them.

import { existsSync } from "node:fs";
import { join, resolve } from "node:path";
import { canonicalPath, type Pith, type SourceInfo } from "../../core.ts";
import { extensionsAt, extensionsIn } from "../../shared/manifest.ts";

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
  for (const path of named.flatMap(requireExtensions)) found.push({ path, scope: "temporary" });
  // A file that is reached in two ways loads once.
  return [...new Map(found.map((source) => [canonicalPath(source.path), source])).values()];
}

function requireExtensions(path: string): string[] {
  const found = extensionsAt(path);
  if (found.length === 0) throw new Error(`${path} holds no extension: expected an index.ts or other .ts files.`);
  return found;
}
