// One hash of all that a folder could make pith run, so that an approval holds only for the content that was approved.

import { existsSync, readFileSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { foldersDownTo, orUndefined, pathsIn, statsOf } from "../../core.ts";
import { listedIn } from "../../shared/manifest.ts";

const MAX_FILES = 20_000;
const MAX_FILE_BYTES = 256 * 1024 * 1024;
const SCRIPT = /\.[cm]?[jt]sx?$/;
const TS = new Bun.Transpiler({ loader: "ts" });
const TSX = new Bun.Transpiler({ loader: "tsx" });

/** Covers every file under `paths` and all that those import. Of `node_modules`, only what is imported counts. */
export function fingerprint(cwd: string, paths: string[]): string {
  const hash = new Bun.CryptoHasher("sha256");
  const root = realpathSync(cwd);
  const pending = new Set(paths);
  const seen = new Set<string>();
  for (const path of pending) {
    const stats = statsOf(path, statSync);
    if (!stats) continue;
    const real = realpathSync(path);
    hash.update(`${relative(path.startsWith(root) ? root : cwd, path)}\0${relative(root, real)}\0`);
    if (seen.has(real)) continue;
    seen.add(real);
    if (seen.size > MAX_FILES || stats.size > MAX_FILE_BYTES) throw new Error(`there is too much to check, at ${path}`);

    const content = stats.isFile() ? readFileSync(real) : undefined;
    if (content) hash.update(`${content.length}\0`).update(content);
    const reached = content ? importsOf(real, content) : pathsIn(real).filter((p) => !isBookkeeping(p));
    for (const next of reached) pending.add(next);
  }
  return hash.digest("hex");
}

function isBookkeeping(path: string): boolean {
  return ["node_modules", ".git", ".DS_Store"].includes(basename(path));
}

/** Reads the imports without running anything. What does not parse or resolve cannot load either. */
function importsOf(path: string, source: Uint8Array): string[] {
  if (basename(path) === "package.json") return orUndefined(() => listedIn(dirname(path), "extensions")) ?? [];
  if (!SCRIPT.test(path)) return [];
  const transpiler = /\.[cm]?ts$/.test(path) ? TS : TSX;
  const imports = orUndefined(() => transpiler.scanImports(source)) ?? [];
  return imports
    .filter((imported) => isOnDisk(imported.path, dirname(path)))
    .flatMap((imported) => orUndefined(() => Bun.resolveSync(imported.path, dirname(path))) ?? [])
    .filter((resolved) => resolved.startsWith("/"));
}

/** Asked to resolve a package that is not installed, Bun outside the executable would download it. */
function isOnDisk(specifier: string, from: string): boolean {
  const name = /^(@[^/]+\/)?\w[^/:]*(?=\/|$)/.exec(specifier)?.[0];
  return !name || foldersDownTo(from).some((folder) => existsSync(join(folder, "node_modules", name)));
}
