// The `package.json` of an extension package, which both the loader and the check of trust must read alike.

import { join, resolve } from "node:path";
import { isObject, readConfig } from "../core.ts";

/** The entry files that the package lists, which may lie anywhere. Throws when its `package.json` is broken. */
export function listedExtensions(folder: string): string[] | undefined {
  const { pi } = readConfig(join(folder, "package.json"));
  if (isObject(pi) && Array.isArray(pi.extensions)) return pi.extensions.map((entry) => resolve(folder, entry));
}
