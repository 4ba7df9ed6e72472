// A trigger is a file or a git setting that makes git or pith run code later, outside the sandbox: a hook, a setting
// such as `core.fsmonitor`, or what the project's `.pith` holds. This file finds those of the project and the added folders.

import { readFileSync, readlinkSync, statSync } from "node:fs";
import { join, resolve } from "node:path";
import type { Place } from "../../core.ts";
import * as core from "../../core.ts";
import { gitFolders } from "../../shared/git.ts";
import { mayRunCode, type Setting, settingsIn } from "./git-config.ts";

export interface Trigger {
  file: string;
  setting?: Setting;
  /** Changes when the file or the setting does. */
  version: string;
}

export interface Survey {
  /** By a name for people. A setting's name holds its value, because a key can have several. */
  triggers: Map<string, Trigger>;
  gitFolders: string[];
  /** The canonical folders of hooks, wherever links and `core.hooksPath` put them, and the `.pith` folders. */
  hookFolders: string[];
  pithFolders: string[];
}

const MAX_HASHED_BYTES = 1024 * 1024;

export class Triggers {
  #survey: Survey | undefined;
  /** The version of each file and folder that the survey went by. */
  #sources = new Map<string, string>();

  readonly #addedFolders = new Set<string>();

  constructor(private readonly place: Place) {}

  addFolder(folder: string): void {
    this.#addedFolders.add(folder);
    this.#survey = undefined;
  }

  /** The same object for as long as nothing has changed. Then it costs one `stat` for each source. */
  survey(): Survey {
    if (this.#survey && this.#sources.entries().every(([path, seen]) => versionOf(path) === seen)) return this.#survey;
    this.#sources = new Map();
    const added = [...this.#addedFolders];
    const ownTree = core.repositoryOf(this.place.root) ?? this.place.root;
    const trees = [ownTree, ...added.filter((folder) => this.#look(join(folder, ".git")))];
    // The home folder may be an added one, and its `.pith` holds the pipes that commands write their output to.
    const pithFolders = [...core.projectFolders(this.place), ...added]
      .map((folder) => join(folder, ".pith"))
      .filter((folder) => folder !== this.place.home && folder !== join(this.place.userHome, ".pith"));
    const survey: Survey = { triggers: new Map(), gitFolders: [], hookFolders: [], pithFolders };
    const files = trees.flatMap((tree) => this.#addRepository(survey, tree));
    for (const own of pithFolders.filter((folder) => this.#look(folder))) {
      files.push(join(own, "settings.json"), join(own, "mcp.json"), ...this.#list(join(own, "extensions")));
    }
    const hooks = survey.hookFolders.flatMap((folder) => this.#list(folder)).filter(isHook);
    for (const file of [...files, ...hooks]) {
      this.#look(file);
      const version = core.orUndefined(() => contentOf(file));
      if (version) survey.triggers.set(file, { file, version });
    }
    const canonical = (folders: string[]): string[] =>
      folders
        .flatMap((one) => core.orUndefined(() => core.canonicalPath(one)) ?? [])
        .filter((one) => !trees.some((tree) => core.isWithin(tree, one)));
    this.#survey = { ...survey, hookFolders: canonical(survey.hookFolders), pithFolders: canonical(pithFolders) };
    return this.#survey;
  }

  /** Gives the files that could lead git to another repository. */
  #addRepository(survey: Survey, tree: string): string[] {
    const own = gitFolders(tree);
    const folders = own.flatMap((folder) => [folder, ...this.#submodulesIn(join(folder, "modules"))]);
    survey.hookFolders.push(join(tree, ".husky"));
    survey.gitFolders.push(...own);
    for (const folder of folders) {
      survey.hookFolders.push(join(folder, "hooks"));
      for (const file of [join(folder, "config"), join(folder, "config.worktree")].filter((one) => this.#look(one))) {
        for (const setting of settingsIn(file)) this.#addSetting(survey, tree, file, setting);
      }
    }
    return [join(tree, ".git"), ...folders.map((folder) => join(folder, "commondir"))];
  }

  /** The git folder of a submodule at `vendor/lib` is `modules/vendor/lib`, and it may have submodules of its own. */
  #submodulesIn(folder: string): string[] {
    if (!this.#look(folder) || !core.statsOf(folder)?.isDirectory()) return [];
    return this.#list(folder).flatMap((entry) => {
      if (!this.#look(join(entry, "HEAD"))) return this.#submodulesIn(entry);
      return core.statsOf(entry)?.isDirectory() ? [entry, ...this.#submodulesIn(join(entry, "modules"))] : [entry];
    });
  }

  #addSetting({ triggers, hookFolders }: Survey, tree: string, file: string, setting: Setting): void {
    const { key, value } = setting;
    if (key === "core.hookspath")
      hookFolders.push(resolve(tree, core.expandHome(value.replaceAll('"', ""), this.place.userHome)));
    if (mayRunCode(file, setting)) triggers.set(`${key} = ${value} in ${file}`, { file, setting, version: value });
  }

  #look(path: string): string {
    return this.#sources.getOrInsertComputed(path, versionOf);
  }

  #list(folder: string): string[] {
    return this.#look(folder) ? core.pathsIn(folder) : [];
  }
}

/** For a file in a folder of hooks. git runs none with these endings. */
export function isHook(path: string): boolean {
  return !/\.(sample|refused)$/.test(path);
}

/** What matters of a trigger. A new time or a `chmod -R u+w` is no reason to disarm the user's own hook. */
function contentOf(file: string): string | undefined {
  const stats = core.statsOf(file);
  if (stats?.isSymbolicLink()) return readlinkSync(file);
  if (!stats?.isFile()) return undefined;
  const content = stats.size > MAX_HASHED_BYTES ? versionOf(file) : Bun.sha(readFileSync(file), "hex");
  return `${(stats.mode & 0o111) !== 0} ${content}`;
}

/** Empty for what is missing. No program can set the change time back. */
function versionOf(path: string): string {
  const stats = core.statsOf(path, statSync);
  return stats ? `${stats.ino}:${stats.size}:${stats.ctimeMs}` : "";
}
