// Hooks and git's configuration run later, outside the sandbox. Landlock cannot shield them inside a writable project,
// so pith looks at them around each command and reports what changed. The same goes for the project's `.pith`.

import { readFileSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import { repositoryOf } from "../io/ignore.ts";
import { canonicalPath, expandHome } from "../io/paths.ts";
import { gitFolders } from "./git-folders.ts";
import { namesIn } from "./sandbox/policy.ts";

/** From a file, or a setting in one, to a fingerprint of it. */
export type Triggers = Map<string, string>;

/** Settings that ordinary git commands write and that run nothing. Any other is reported. */
const HARMLESS = new RegExp(
  "^(user|branch|init|pull|push|fetch|rebase|commit|color|advice|gc|extensions|lfs(?!.*(agent|transfer|extension)))\\.|" +
    "^(remote|submodule)\\..*\\.(url|pushurl|fetch|push|tagopt|active|promisor|partialclonefilter|gh-resolved)$|" +
    "^core\\.(repositoryformatversion|filemode|bare|logallrefupdates|ignorecase|precomposeunicode|symlinks|autocrlf|eol|sparsecheckout.*)$",
);
const MOST_CONFIG_BYTES = 1024 * 1024;

export class GitWatch {
  #project: string;
  #userHome: string;

  constructor(project: string, userHome: string) {
    this.#project = project;
    this.#userHome = userHome;
  }

  /** The canonical places that hold such triggers, wherever links and `core.hooksPath` put them. */
  places(): string[] {
    const folders = gitFolders(this.#project);
    const configs = folders.map((folder) => join(folder, "config"));
    return [...folders, ...configs, ...this.#hookFolders(folders), join(this.#project, ".pith")].map((path) =>
      canonicalPath(path),
    );
  }

  look(): Triggers {
    const triggers: Triggers = new Map();
    const own = gitFolders(this.#project);
    const folders = own.flatMap((folder) => [folder, ...pathsIn(join(folder, "modules"))]);
    const hooks = this.#hookFolders(folders).flatMap(pathsIn);
    const pith = ["settings.json", "mcp.json"].map((name) => join(this.#project, ".pith", name));
    const redirects = folders.map((folder) => join(folder, "commondir"));
    for (const path of [
      ...hooks,
      ...redirects,
      ...pith,
      ...pathsIn(join(this.#project, ".pith/extensions")),
      join(this.#project, ".git"),
    ]) {
      const version = path.endsWith(".sample") ? undefined : versionOf(path);
      if (version) triggers.set(path, version);
    }
    for (const file of folders.flatMap((folder) => [join(folder, "config"), join(folder, "config.worktree")])) {
      for (const [key, value] of settingsIn(file)) {
        const name = `${key} in ${file}`;
        const isHarmless = HARMLESS.test(key) || (key === "core.worktree" && file.includes("/modules/"));
        if (!isHarmless || value.includes("ext::")) triggers.set(name, `${triggers.get(name)}\n${value}`);
      }
    }
    return triggers;
  }

  #hookFolders(folders: string[]): string[] {
    const settings = folders.flatMap((folder) => settingsIn(join(folder, "config")));
    const moved = settings.filter(([key]) => key === "core.hookspath").map(([, path]) => path.replaceAll('"', ""));
    return [
      ...folders.map((folder) => join(folder, "hooks")),
      ...moved.map((path) => resolve(repositoryOf(this.#project) ?? this.#project, expandHome(path, this.#userHome))),
    ];
  }
}

export function changedTriggers(before: Triggers, after: Triggers): string[] {
  return [...new Set([...before.keys(), ...after.keys()])].filter((name) => before.get(name) !== after.get(name));
}

function settingsIn(file: string): [string, string][] {
  const version = versionOf(file);
  if (!version) return [];
  let text: string;
  try {
    if (statSync(file).size > MOST_CONFIG_BYTES) throw new Error("Too large");
    text = readFileSync(file, "utf8");
  } catch {
    return [["unreadable settings", version]];
  }
  let section = "";
  return text.split("\n").flatMap((line): [string, string][] => {
    const [, header, key, value = ""] = line.match(/^\s*(?:\[(.*?)\]\s*)?(?:([^#;=]+)=?(.*))?/) ?? [];
    if (header) section = header.replace(/\s+"(.*)"/, ".$1");
    return key?.trim() ? [[`${section}.${key.trim()}`.toLowerCase(), value.trim()]] : [];
  });
}

function pathsIn(folder: string): string[] {
  return namesIn(folder).map((name) => join(folder, name));
}

/** Undefined for what is not a plain file. No program can set the change time back. */
function versionOf(path: string): string | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats?.isFile() ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : undefined;
  } catch {
    return undefined;
  }
}
