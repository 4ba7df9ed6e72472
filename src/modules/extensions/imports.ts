// Imports extensions from disk. They get pith's own TypeBox and the packages of a dialect, with nothing installed.

import { existsSync, realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { orUndefined, type Pith, readText } from "../../core.ts";
import type { Dialect } from "../../shared/dialect.ts";
import { standIn } from "./stand-ins.ts";
import { TYPEBOX_MODULES } from "./typebox.ts";

/** The list between the braces, and the package, in `import { a, b as c } from "package"` and in such an `export`. */
const NAMED_IMPORT = /(?<!\btype\s*)\{([^{}]*)\}\s*from\s*["']([^"']+)/g;
const FIRST_NAME = /(?<=(?:^|,)\s*)(?!type\s)[\w$]+/g;
const COMMENT = /\/\/.*|\/\*[\s\S]*?\*\//g;

/** The extensions and what they import by a relative path, each with the entry file that led to it. */
export const extensionFiles = new Map<string, string>();
/** Part of each such module's name. Deleting from `require.cache` cannot do this: a module that failed stays there. */
let generation = 0;
let lastLoad: Promise<unknown> = Promise.resolve();
let mapped = false;

export async function importExtension(path: string, dialect?: Dialect): Promise<(api: Pith) => unknown> {
  if (!existsSync(path)) throw new Error("The file is gone. If `pith list` shows its package, `pith remove` that.");
  if (!mapped) mapImports(dialect);
  const module = await import(freshName(realpathSync(path), path)).catch((error: unknown) => {
    throw explain(error);
  });
  if (typeof module.default === "function") return module.default;
  throw new Error("It needs a default export like `export default function (pi) { ... }`.");
}

/**
 * In `load`, each extension and the files that it imports are read from disk again, and get variables of their own.
 * Packages stay. Loads take turns, because an import does not tell which of several piths in this process it is for.
 */
export function withFreshModules<T>(load: () => Promise<T>): Promise<T> {
  const loaded = lastLoad.then(() => {
    generation++;
    return load();
  });
  lastLoad = loaded.catch(() => {});
  return loaded;
}

function freshName(file: string, entry: string): string {
  extensionFiles.set(file, entry);
  return `${file}?${generation}`;
}

/** Undefined leaves the import to Bun. */
function resolveRelative({ path, importer }: Bun.OnResolveArgs): { path: string } | undefined {
  const entry = extensionFiles.get(importer);
  if (!entry) return undefined;
  const file = orUndefined(() => Bun.resolveSync(resolve(dirname(importer), path), "/"));
  // A program that embeds pith may share one of its own modules with an extension.
  return file && (extensionFiles.has(file) || !(file in require.cache)) ? { path: freshName(file, entry) } : undefined;
}

/**
 * A file cannot load when a module lacks one name that it imports. So each file gets a module of its own, whose path
 * lists those names, and which has a stand-in for each one that the dialect lacks.
 */
function resolveDialect({ path, importer }: Bun.OnResolveArgs): Bun.OnResolveResult {
  const source = orUndefined(() => readText(importer, { lenient: true })) ?? "";
  const lists = [...source.matchAll(NAMED_IMPORT)].flatMap(([, list = "", from]) => (from === path ? list : []));
  const names = lists.flatMap((list) => list.replace(COMMENT, "").match(FIRST_NAME) ?? []);
  return { namespace: "dialect", path: [path, ...names].join(",") };
}

function mapImports(dialect?: Dialect): void {
  mapped = true;
  Bun.plugin({
    name: "pith extensions",
    setup(build): void {
      // These are loaded already: outside the executable, a late import would ask this plugin and wait for itself.
      for (const [name, exports] of Object.entries(TYPEBOX_MODULES))
        build.module(name, () => ({ loader: "object", exports: { ...exports } }));
      build.onResolve({ filter: /^\./ }, resolveRelative);
      if (!dialect) return;
      build.onResolve({ filter: dialect.packages }, resolveDialect);
      build.onLoad({ filter: /./, namespace: "dialect" }, ({ path }) => {
        const [specifier = "", ...names] = path.split(",");
        const missing = names.filter((name) => !(name in dialect.exports));
        const standIns = Object.fromEntries(missing.map((name) => [name, standIn(dialect, specifier, name)]));
        return { loader: "object", exports: { ...standIns, ...dialect.exports } };
      });
    },
  });
}

function explain(error: unknown): Error {
  const first = error instanceof AggregateError ? error.errors[0] : error;
  if (first instanceof ResolveMessage) return new Error(first.message.replace(`?${generation}`, ""));
  if (!(first instanceof BuildMessage && first.position)) return first;
  return new Error(`${first.message} (${first.position.file}:${first.position.line})`);
}
