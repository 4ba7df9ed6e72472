// Looking for resources on disk. Most of the places are empty, so absence is cheap and never an error.

import { type Stats, statSync } from "node:fs";
import { dirname } from "node:path";
import { pathsIn } from "../io/paths.ts";

/** Receives a sentence about a resource that is wrong. Loading always goes on with the rest. */
export type Warn = (problem: string) => void;

/** Follows links. Undefined for what is missing or out of reach. */
export function inspect(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/** The paths in a folder, sorted so that the prompt is the same on every file system. */
export function children(folder: string): string[] {
  return pathsIn(folder).sort();
}

/** From the root of the file system down to `folder` itself. */
export function foldersDownTo(folder: string): string[] {
  const parent = dirname(folder);
  return parent === folder ? [folder] : [...foldersDownTo(parent), folder];
}
