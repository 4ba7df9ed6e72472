// Finds the extensions and, only when there are some, loads the code that binds them to the orchestrator.
// They are two features, because their hooks belong at two places in the order.

import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { Type } from "@sinclair/typebox";
import { extensionsAt, extensionsIn } from "../../extensions/discover.ts";
import type { Completion, SourceInfo } from "../../extensions/types.ts";
import { inspect } from "../../resources/files.ts";
import { projectConfigFolder } from "../../resources/project.ts";
import type { Core } from "../core.ts";
import { command, type Feature } from "../feature.ts";
import type { Binding } from "./extensions/binding.ts";
import type { Shortcut } from "./extensions/registrations.ts";

const bindings = new WeakMap<Core, Binding>();

export function extensions(core: Core) {
  let binding: Binding | undefined;

  /** A wrong `-e` path ends pith. A file that goes missing later only fails to load. */
  function start(): Promise<void> {
    const missing = namedPaths(core.options).find((path) => !inspect(path));
    if (missing) throw new Error(`There is no extension at ${missing}.`);
    return load();
  }

  async function load(): Promise<void> {
    const sources = findSources(core);
    if (!binding && sources.length > 0) {
      core.options.beforeExtensions?.();
      binding = new (await import("./extensions/binding.ts")).Binding(core);
      bindings.set(core, binding);
    }
    await binding?.load(sources);
  }

  async function complete({ name, prefix }: { name: string; prefix: string }): Promise<{ items: Completion[] }> {
    return { items: (await binding?.registered.complete(name, prefix)) ?? [] };
  }

  async function runShortcut({ key }: { key: string }): Promise<void> {
    if (!(await binding?.registered.runShortcut(key))) throw new Error(`No extension has the shortcut ${key}.`);
  }

  return {
    start,
    reload: load,
    tools: () => binding?.registered.tools() ?? [],
    slashCommands: () => binding?.registered.slashCommands() ?? [],
    promptSections: () => ({ tool_guidelines: binding?.registered.toolGuidelines() ?? "" }),
    onInput: (input) => binding?.onInput(input),
    beforeRun: (run) => binding?.beforeRun(run),
    transformContext: (messages) => binding?.transformContext(messages) ?? messages,
    beforeToolCall: (call) => binding?.beforeToolCall(call),
    afterToolCall: (call, result) => binding?.afterToolCall(call, result),
    beforeCompaction: (plan) => binding?.beforeCompaction(plan),
    beforeSessionChange: (change) => binding?.sessions.beforeChange(change),
    onEvent: (event) => binding?.onEvent(event),
    commands: {
      get_shortcuts: command({}, (): { shortcuts: Shortcut[] } => ({
        shortcuts: binding?.registered.shortcuts() ?? [],
      })),
      run_shortcut: command({ key: Type.String() }, runShortcut),
      get_argument_completions: command({ name: Type.String(), prefix: Type.String() }, complete),
    },
  } satisfies Feature;
}

/** Comes last, so that an extension finds the session and its model in place. */
export function extensionSessions(core: Core): Feature {
  return {
    ready: () => bindings.get(core)?.sessions.start({ reason: "startup" }),
    reload: () => bindings.get(core)?.sessions.start({ reason: "reload" }),
    afterSessionChange: (change, previous) => bindings.get(core)?.sessions.afterChange(change, previous),
    close: () => bindings.get(core)?.close(),
  };
}

/** In load order: the user's, the project's, then those named with `-e`, which `--no-extensions` leaves alone. */
function findSources({ options, trusted }: Core): SourceInfo[] {
  const inFolder = (folder: string | undefined): string[] =>
    folder && !options.noExtensions ? extensionsIn(join(folder, "extensions")) : [];
  const found: [SourceInfo["scope"], string[]][] = [
    ["user", inFolder(options.home)],
    ["project", inFolder(trusted ? projectConfigFolder(options) : undefined)],
    ["temporary", namedPaths(options).flatMap(extensionsAt)],
  ];
  const sources = found.flatMap(([scope, paths]) => paths.map((path) => ({ path, scope })));
  // A file that is reached in two ways loads once.
  const byFile = new Map(
    sources.map((source) => [inspect(source.path) ? realpathSync(source.path) : source.path, source]),
  );
  return [...byFile.values()];
}

function namedPaths({ cwd, extensions = [] }: Core["options"]): string[] {
  return extensions.map((path) => resolve(cwd, path));
}
