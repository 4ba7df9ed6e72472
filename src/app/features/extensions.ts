// Finds the extensions and, only when there are some, loads the code that binds them to the orchestrator.

import { realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { Type } from "@sinclair/typebox";
import { extensionsAt, extensionsIn } from "../../extensions/discover.ts";
import type { SourceInfo } from "../../extensions/types.ts";
import { inspect } from "../../resources/files.ts";
import { projectConfigFolder } from "../../resources/project.ts";
import type { Core } from "../core.ts";
import { command, type Feature } from "../feature.ts";
import type { Binding } from "./extensions/binding.ts";
import type { Completion, Shortcut } from "./extensions/registrations.ts";

export function extensions(core: Core) {
  let binding: Binding | undefined;

  async function load(): Promise<void> {
    const sources = findSources(core);
    if (!binding && sources.length > 0) {
      binding = new (await import("./extensions/binding.ts")).Binding(core);
      Object.assign(feature, binding.hooks());
      core.features.push(binding.lastHooks());
    }
    await binding?.load(sources);
  }

  async function complete({ name, prefix }: { name: string; prefix: string }): Promise<{ items: Completion[] }> {
    return { items: (await binding?.registered.complete(name, prefix)) ?? [] };
  }

  function getShortcuts(): { shortcuts: Shortcut[] } {
    return { shortcuts: binding?.registered.shortcuts() ?? [] };
  }

  async function runShortcut({ key }: { key: string }): Promise<void> {
    if (!(await binding?.registered.runShortcut(key))) throw new Error(`No extension has the shortcut ${key}.`);
  }

  const feature = {
    start: load,
    reload: load,
    // The app subscribes this once, before anything is loaded.
    onEvent: (event) => binding?.onEvent(event),
    commands: {
      get_shortcuts: command({}, getShortcuts),
      run_shortcut: command({ key: Type.String() }, runShortcut),
      get_argument_completions: command({ name: Type.String(), prefix: Type.String() }, complete),
    },
  } satisfies Feature;
  return feature;
}

/** In load order: the user's, the project's, then those named with `-e`, which `--no-extensions` leaves alone. */
function findSources({ options, trusted }: Core): SourceInfo[] {
  const inFolder = (folder: string | undefined): string[] =>
    folder && !options.noExtensions ? extensionsIn(join(folder, "extensions")) : [];
  const found: [SourceInfo["scope"], string[]][] = [
    ["user", inFolder(options.home)],
    ["project", inFolder(trusted ? projectConfigFolder(options) : undefined)],
    ["temporary", (options.extensions ?? []).flatMap((path) => extensionsAt(resolve(options.cwd, path)))],
  ];
  const sources = found.flatMap(([scope, paths]) => paths.map((path) => ({ path, scope })));
  // A file that is reached in two ways loads once.
  const byFile = new Map(
    sources.map((source) => [inspect(source.path) ? realpathSync(source.path) : source.path, source]),
  );
  return [...byFile.values()];
}
