// Imports extensions from disk. They get pith's own helpers and TypeBox under the names that Pi's extensions use.

import { realpathSync } from "node:fs";
import { resolve } from "node:path";
import * as typebox from "@sinclair/typebox";
import * as typeboxValue from "@sinclair/typebox/value";
import { messageOf } from "../io/errors.ts";
import { lacking } from "./lacking.ts";
import type { ExtensionFactory } from "./types.ts";

const PI_SCOPES = ["@earendil-works", "@mariozechner"];
const PI_PACKAGES = ["pi-coding-agent", "pi-ai", "pi-agent-core"];
const OTHER_PI_PACKAGE = /^@(earendil-works|mariozechner)\/pi-/;

const fileQueues = new Map<string, Promise<unknown>>();
const entryFiles = new Set<string>();
let ownModules: Set<string> | undefined;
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
  ownModules ??= mapImports();
  const file = realpathSync(path);
  entryFiles.add(file);
  const module = await import(file).catch((error: unknown) => {
    throw explain(error);
  });
  if (typeof module.default === "function") return module.default;
  throw new Error("It needs a default export like `export default function (pi) { ... }`.");
}

/** Makes the next import read each extension, and the files that it imports, from disk again. Packages stay. */
export function forgetExtensions(): void {
  const ownSource = resolve(import.meta.dir, "..");
  for (const file of [...entryFiles, ...Object.keys(require.cache)]) {
    const stays = ownModules?.has(file) || file.startsWith(ownSource) || file.includes("/node_modules/");
    if (entryFiles.has(file) || (file.startsWith("/") && !stays)) delete require.cache[file];
  }
}

/** Returns the modules that were loaded before any extension. */
function mapImports(): Set<string> {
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
      build.onResolve({ filter: OTHER_PI_PACKAGE }, ({ path }) => {
        throw lacking(`The module ${path}`);
      });
    },
  });
  return new Set(Object.keys(require.cache));
}

function explain(error: unknown): Error {
  const first = error instanceof AggregateError ? error.errors[0] : error;
  if (first instanceof BuildMessage && first.position) {
    return new Error(`${first.message} (${first.position.file}:${first.position.line})`);
  }
  const [, name, module = ""] = /Export named '(.+)' not found in module '(.+)'/.exec(messageOf(first)) ?? [];
  return OTHER_PI_PACKAGE.test(module) ? lacking(`${name} from ${module}`) : first;
}
