// Which files of a folder are extensions. The loader, the installer and the check of trust must all read it alike.

import { existsSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { isObject, pathsIn, readConfig, statsOf } from "../core.ts";

const SCRIPT = /(?<!\.d|\.test)\.m?[jt]s$/;

/**
 * The paths that a package lists, which may lie anywhere. An entry may be a glob, and one that starts with `!` takes
 * its matches out. Throws when the `package.json` is broken.
 */
export function listedIn(folder: string, kind: "extensions" | "skills" | "prompts"): string[] | undefined {
  const { pi } = readConfig(join(folder, "package.json"));
  if (!isObject(pi) || !pi[kind]) return undefined;
  const entries = [pi[kind]].flat().map(String);
  const matches = (entry: string): string[] => {
    const names = entry.includes("*") ? new Bun.Glob(entry).scanSync({ cwd: folder, onlyFiles: false }) : [entry];
    return [...names].sort().map((name) => resolve(folder, name));
  };
  const excluded = entries.flatMap((entry) => (entry.startsWith("!") ? matches(entry.slice(1)) : []));
  return entries.flatMap((entry) => (entry.startsWith("!") ? [] : matches(entry))).filter((p) => !excluded.includes(p));
}

/** The scripts and packages directly in a folder, by name. */
export function extensionsIn(folder: string): string[] {
  return pathsIn(folder)
    .filter((path) => !/^(\.|node_modules$)/.test(basename(path)))
    .flatMap((path) => (isFolder(path) ? (packageEntries(path) ?? []) : SCRIPT.test(path) ? [path] : []));
}

/** What a path stands for: a script, a package, or a folder of extensions. */
export function extensionsAt(path: string): string[] {
  return isFolder(path) ? (packageEntries(path) ?? extensionsIn(path)) : [path];
}

function packageEntries(folder: string): string[] | undefined {
  let listed: string[] | undefined;
  try {
    listed = listedIn(folder, "extensions");
  } catch {
    // Loading a broken manifest fails in the usual way, which names it and spares the other extensions.
    return [join(folder, "package.json")];
  }
  return listed?.flatMap((path) => (isFolder(path) ? (indexOf(path) ?? extensionsIn(path)) : path)) ?? indexOf(folder);
}

function indexOf(folder: string): string[] | undefined {
  const index = [join(folder, "index.ts"), join(folder, "index.js")].find(existsSync);
  return index ? [index] : undefined;
}

function isFolder(path: string): boolean {
  return statsOf(path, statSync)?.isDirectory() ?? false;
}
