// Hooks and git's configuration run later, outside the sandbox. Landlock cannot shield them inside a writable project,
// so pith looks at them around each command and reports what changed. The same goes for the project's `.pith`.

import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Place } from "../../core.ts";
import * as core from "../../core.ts";
import { gitFolders } from "../../shared/git.ts";

/** A trigger is a file or a git setting that can make code run. The map goes from its name to its version or value. */
type Triggers = Map<string, string>;
type Setting = [key: string, value: string];

/** Settings that ordinary git commands write and that run nothing. Any other is reported. */
const HARMLESS = [
  /^(user|branch|init|pull|push|fetch|rebase|rerere|commit|color|advice|gc|index|extensions)\./,
  /^lfs\.(?!.*(agent|transfer|extension))/,
  /^(remote|submodule)\..*\.(url|pushurl|fetch|push|prune|tagopt|active|promisor|partialclonefilter|gh-resolved)$/,
  /^core\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks)$/,
  /^(core\.(autocrlf|eol|quotepath|sparsecheckout.*)|merge\.(ff|conflictstyle))$/,
];
const MAX_CONFIG_BYTES = 1024 * 1024;

export class GitWatch {
  #before: Triggers | undefined;
  /** A cache by file, because the watch runs after every command and settings seldom change. */
  #parsed = new Map<string, { version: string; settings: Setting[] }>();

  constructor(private readonly place: Place) {}

  /** The canonical places that hold triggers, wherever links and `core.hooksPath` put them. */
  places(): string[] {
    const inRepository = gitFolders(this.place.root).flatMap((folder) => {
      const config = join(folder, "config");
      return [folder, config, join(folder, "hooks"), ...this.#movedHooks(this.#settingsIn(config))];
    });
    const pithFolders = core.projectFolders(this.place).map((folder) => join(folder, ".pith"));
    return [...inRepository, ...pithFolders].map((path) => core.canonicalPath(path));
  }

  /** Call before a command. */
  begin(): void {
    this.#before ??= this.#findTriggers();
  }

  /** Call while no command runs: a change is then the user's own, or one that they approved. */
  pause(): void {
    this.#before = undefined;
  }

  /** What has changed since `begin`, or since the last call. */
  changes(): string[] {
    const before = this.#before;
    if (!before) return [];
    const now = this.#findTriggers();
    this.#before = now;
    return [...new Set([...before.keys(), ...now.keys()])].filter((name) => before.get(name) !== now.get(name));
  }

  #findTriggers(): Triggers {
    const triggers: Triggers = new Map();
    const tree = core.repositoryOf(this.place.root) ?? this.place.root;
    const files = [join(tree, ".git"), ...core.projectFolders(this.place).flatMap(pithFiles)];
    for (const folder of gitFolders(tree).flatMap((own) => [own, ...core.pathsIn(join(own, "modules"))])) {
      files.push(join(folder, "commondir"), ...core.pathsIn(join(folder, "hooks")));
      for (const config of [join(folder, "config"), join(folder, "config.worktree")]) {
        const settings = this.#settingsIn(config);
        files.push(...this.#movedHooks(settings).flatMap(core.pathsIn));
        for (const [key, value] of settings) {
          const name = `${key} in ${config}`;
          triggers.set(name, `${triggers.get(name)}\n${value}`);
        }
      }
    }
    for (const file of files) {
      const version = !file.endsWith(".sample") && versionOf(file);
      if (version) triggers.set(file, version);
    }
    return triggers;
  }

  /** The settings in a config file that may run code. */
  #settingsIn(file: string): Setting[] {
    const version = versionOf(file);
    if (!version) return [];
    const known = this.#parsed.get(file);
    if (known?.version === version) return known.settings;
    const settings = (readSettings(file) ?? [["unreadable settings", version]]).filter((one) => mayRunCode(file, one));
    this.#parsed.set(file, { version, settings });
    return settings;
  }

  /** Where `core.hooksPath` points. */
  #movedHooks(settings: Setting[]): string[] {
    const paths = settings.filter(([key]) => key === "core.hookspath").map(([, path]) => path.replaceAll('"', ""));
    const { root, userHome } = this.place;
    return paths.map((path) => resolve(core.repositoryOf(root) ?? root, core.expandHome(path, userHome)));
  }
}

function pithFiles(folder: string): string[] {
  const own = join(folder, ".pith");
  return [join(own, "settings.json"), join(own, "mcp.json"), ...core.pathsIn(join(own, "extensions"))];
}

function mayRunCode(file: string, [key, value]: Setting): boolean {
  if (key === "core.worktree") return !file.includes("/modules/");
  return value.includes("ext::") || !HARMLESS.some((pattern) => pattern.test(key));
}

function readSettings(file: string): Setting[] | undefined {
  let section = "";
  const parse = (line: string): Setting[] => {
    const [, header, key, value = ""] = line.match(/^\s*(?:\[(.*?)\]\s*)?(?:([^#;=]+)=?(.*))?/) ?? [];
    if (header) section = header.replace(/\s+"(.*)"/, ".$1");
    return key?.trim() ? [[`${section}.${key.trim()}`.toLowerCase(), value.trim()]] : [];
  };
  if ((core.statsOf(file, statSync)?.size ?? 0) > MAX_CONFIG_BYTES) return undefined;
  const text = core.orUndefined(() => core.readText(file, { lenient: true }));
  return text?.split("\n").flatMap(parse);
}

/** Undefined for what is not a plain file. No program can set the change time back. */
function versionOf(path: string): string | undefined {
  const stats = core.statsOf(path, statSync);
  return stats?.isFile() ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : undefined;
}
