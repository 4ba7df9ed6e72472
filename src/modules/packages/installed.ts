// The record of an installed package, which is the `package.json` of its folder.

import { writeFileSync } from "node:fs";
import { join, relative } from "node:path";
import { isWithin, orUndefined, pathsIn, readConfig } from "../../core.ts";
import { listedIn } from "../../shared/manifest.ts";

export const KINDS = ["extensions", "skills", "prompts"] as const;
export type Kind = (typeof KINDS)[number];
/** Absolute paths. */
export type Contents = Record<Kind, string[]>;

export interface Installed {
  folder: string;
  /** As `pith install` takes it, but without a version or a password. */
  source: string;
  version: string;
  contents: Contents;
}

export function byKind(paths: (kind: Kind) => string[]): Contents {
  return { extensions: paths("extensions"), skills: paths("skills"), prompts: paths("prompts") };
}

/** A broken record is skipped here, because loading it as an extension reports it. */
export function installedIn(home: string): Installed[] {
  const folders = pathsIn(join(home, "extensions")).filter((path) => !/\/\.[^/]*$|\.m?[jt]s$/.test(path));
  return folders.flatMap((folder) => {
    const { installedFrom: source, version = "" } = orUndefined(() => readConfig(join(folder, "package.json"))) ?? {};
    if (typeof source !== "string") return [];
    return { folder, source, version: String(version), contents: byKind((kind) => listedIn(folder, kind) ?? []) };
  });
}

/** Paths inside the folder are written relative to it, so that it can be moved. */
export function writeRecord({ folder, source, version, contents }: Installed): void {
  const pi = byKind((kind) => contents[kind].map((path) => (isWithin(path, folder) ? relative(folder, path) : path)));
  writeFileSync(join(folder, "package.json"), `${JSON.stringify({ installedFrom: source, version, pi }, null, 2)}\n`);
}
