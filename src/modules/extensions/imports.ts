// Imports extensions from disk. They get pith's own helpers and TypeBox under the names that Pi's extensions use.

import { realpathSync } from "node:fs";
import { dirname, resolve } from "node:path";
import * as typebox from "@sinclair/typebox";
import * as typeboxValue from "@sinclair/typebox/value";
import { messageOf, orUndefined } from "../../core.ts";
import type { ExtensionFactory } from "../../shared/extension-api.ts";
import { lacking } from "./lacking.ts";

const PI_SCOPES = ["@earendil-works", "@mariozechner"];
const PI_PACKAGES = ["pi-coding-agent", "pi-ai", "pi-agent-core"];
const OTHER_PI_PACKAGE = /^@(earendil-works|mariozechner)\/pi-/;

const fileQueues = new Map<string, Promise<unknown>>();
/** The extensions, and what they import by a relative path. */
const extensionFiles = new Set<string>();
/** Part of each such module's name. Deleting from `require.cache` cannot do this: a module that failed stays there. */
let generation = 0;
let mapped = false;
let agentDir = "";

const helpers = {
  Type: typebox.Type,
  CONFIG_DIR_NAME: ".pith",
  getAgentDir: (): string => agentDir,
  defineTool: <Tool>(tool: Tool): Tool => tool,
  isToolCallEventType: (name: string, event: { toolName: string }): boolean => event.toolName === name,
  /** Some providers reject the `anyOf` that a union of literals gives. */
  StringEnum: (values: string[], options?: object): typebox.TSchema =>
    typebox.Type.Unsafe({ type: "string", enum: values, ...options }),
  /** Runs the changes to one path one after another. */
  withFileMutationQueue<T>(path: string, change: () => Promise<T>): Promise<T> {
    const done = (fileQueues.get(resolve(path)) ?? Promise.resolve()).then(change, change);
    fileQueues.set(resolve(path), done);
    return done;
  },
};

export async function importExtension(path: string, home: string): Promise<ExtensionFactory> {
  agentDir = home;
  if (!mapped) mapImports();
  const module = await import(freshName(realpathSync(path))).catch((error: unknown) => {
    throw explain(error);
  });
  if (typeof module.default === "function") return module.default;
  throw new Error("It needs a default export like `export default function (pi) { ... }`.");
}

/** Makes the next import read each extension, and the files that it imports, from disk again. Packages stay. */
export function forgetExtensions(): void {
  generation++;
}

function freshName(file: string): string {
  extensionFiles.add(file);
  return generation > 0 ? `${file}?${generation}` : file;
}

/** Undefined leaves the import to Bun. */
function resolveRelative({ path, importer }: Bun.OnResolveArgs): { path: string } | undefined {
  if (!extensionFiles.has(importer)) return undefined;
  const file = orUndefined(() => Bun.resolveSync(resolve(dirname(importer), path), "/"));
  // A program that embeds pith may share one of its own modules with an extension.
  return file && (extensionFiles.has(file) || !(file in require.cache)) ? { path: freshName(file) } : undefined;
}

function mapImports(): void {
  mapped = true;
  Bun.plugin({
    name: "pith extensions",
    setup(build): void {
      const provide = (name: string, exports: object): void =>
        void build.module(name, () => ({ loader: "object", exports: { ...exports } }));
      for (const scope of PI_SCOPES) for (const name of PI_PACKAGES) provide(`${scope}/${name}`, helpers);
      // These are loaded already: outside the executable, a late import would ask this plugin and wait for itself.
      for (const name of ["typebox", "@sinclair/typebox"]) {
        provide(name, typebox);
        provide(`${name}/value`, typeboxValue);
      }
      build.onResolve({ filter: /^\./ }, resolveRelative);
      build.onResolve({ filter: OTHER_PI_PACKAGE }, ({ path }) => {
        throw lacking(`The module ${path}`);
      });
    },
  });
}

function explain(error: unknown): Error {
  const first = error instanceof AggregateError ? error.errors[0] : error;
  if (first instanceof BuildMessage && first.position) {
    return new Error(`${first.message} (${first.position.file}:${first.position.line})`);
  }
  const [, name, module = ""] = /Export named '(.+)' not found in module '(.+)'/.exec(messageOf(first)) ?? [];
  return OTHER_PI_PACKAGE.test(module) ? lacking(`${name} from ${module}`) : first;
}
