// Keeps commands from planting triggers (triggers.ts). Landlock cannot shield them inside a writable project.
//
// With the sandbox's watcher, such a change is refused before it happens. Without it, the triggers are compared around
// each command, and a new one in git's own folder is disarmed. Triggers in the work tree, such as `.husky/pre-commit`,
// are files like any other to a checkout, so git may change them, and that is only reported.

import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { canonicalPath, isWithin, orUndefined, type Place, pathsIn, readText, statsOf } from "../../core.ts";
import { type Change, programOf, statusOf } from "../../shared/watching.ts";
import { mayRunCode, type Setting, settingsIn } from "./git-config.ts";
import { isHook, type Survey, type Trigger, Triggers } from "./triggers.ts";

/** A trigger's name within a git folder. Submodules and linked work trees have theirs further down. */
const IN_GIT_FOLDER =
  /^(\/(?:modules|worktrees)(?:\/(?!refs\/|logs\/)[^/]+)+?)?\/(config(?:\.worktree)?|commondir|hooks(?:\/.+)?)$/;
/** Each hook but `update` has a hyphen in its name. Of the other files in a git folder, only `packed-refs` has. */
const NAMED_LIKE_HOOK = /^hooks\/(update|(?!packed-refs)\w+-[\w-]+)$/;
const RUNS_LATER = "could make git or pith run code outside the sandbox";

export class GitWatch {
  readonly #triggers: Triggers;
  /** What the observer goes by. It is looked up at a command's first change. */
  #survey: Survey | undefined;
  /** Set while commands run that the watcher does not see. */
  #before: Survey | undefined;
  readonly #toReport = new Set<string>();
  /** The process that made each new `.git`. It may fill that folder, as `git clone` and `cp -r` do. */
  readonly #makers = new Map<string, number>();

  constructor(private readonly place: Place) {
    this.#triggers = new Triggers(place);
  }

  /** The triggers that it holds already are the user's. */
  addFolder(folder: string): void {
    this.#triggers.addFolder(folder);
    this.#survey = undefined;
    this.#before &&= this.#triggers.survey();
  }

  /** Whether a file tool that writes here could plant a trigger. */
  covers(path: string): boolean {
    const { gitFolders, hookFolders, pithFolders } = this.#triggers.survey();
    return [...gitFolders, ...hookFolders, ...pithFolders].some((folder) => isWithin(path, folder));
  }

  /** Call before each command. */
  begin(isWatched: boolean): void {
    this.#survey = undefined;
    if (!isWatched) this.#before ??= this.#triggers.survey();
  }

  /** Call while no command runs: a change is then the user's own, or one that they approved. */
  pause(): void {
    this.#before = undefined;
  }

  /** The triggers that have changed since `begin`, or since the last call. */
  changes(shouldDisarm: boolean): string[] {
    const names = [...this.#toReport].filter((path) => basename(path) !== "config" || runsCode(path));
    this.#toReport.clear();
    const [before, now] = [this.#before, this.#before && this.#triggers.survey()];
    if (!before || !now || now === before) return names;
    for (const [name, trigger] of now.triggers) {
      if (before.triggers.get(name)?.version === trigger.version) continue;
      const isGits = now.gitFolders.some((folder) => isWithin(trigger.file, folder));
      const how = shouldDisarm && isGits && orUndefined(() => disarm(trigger));
      names.push(how ? `${name} (${how})` : name);
    }
    names.push(...before.triggers.keys().filter((name) => name.endsWith("/settings.json") && !now.triggers.has(name)));
    this.#before = this.#triggers.survey();
    return names;
  }

  readonly refuse = (change: Change): string | undefined => {
    this.#survey ??= this.#triggers.survey();
    if (!this.#isSourceRefused(change) && !this.#isRefused(change)) return undefined;
    const { from, path } = change;
    const named = from?.endsWith(".lock") && addedSettings(from, path).find((setting) => mayRunCode(path, setting));
    return named ? `sets ${named.key}, which ${RUNS_LATER}` : RUNS_LATER;
  };

  #isSourceRefused(change: Change): boolean {
    const { kind, path, from } = change;
    if (!from) return false;
    // A second name for a trigger would be a way to write it.
    if (kind === "create") return (isHook(from) && this.#nameInGit(from) !== undefined) || this.#isInWorkTree(from);
    return this.#isRefused({ ...change, kind: kind === "rename" ? "remove" : kind, path: from, from: path });
  }

  #isRefused(change: Change): boolean {
    const { kind, path, from, pid, isFolder } = change;
    if (isFolder && path.endsWith("/.git") && !statsOf(path)) {
      this.#makers.set(path, statusOf(pid, "Tgid"));
      // What is put into the project's own new repository is compared afterwards, as it is without the watcher.
      if (dirname(path) === this.place.root) this.#before ??= this.#triggers.survey();
    }
    if (isFolder) return false;
    const name = this.#nameInGit(path);
    if (name) return kind !== "remove" && isHook(name) && this.#isRefusedInGit(change, name);
    if (path.endsWith("/.git") && kind !== "remove" && kind !== "mode") {
      const isHarmless = from && statsOf(from)?.isDirectory() && !holdsTriggers(from);
      const isNewAndNested = kind === "write" && !statsOf(path) && dirname(path) !== this.place.root;
      return !isHarmless && !isNewAndNested && !isGit(pid);
    }
    // Removing the project's settings would drop their rules.
    const isHarmless = kind === "mode" || (kind === "remove" && !/\/\.pith(\/settings\.json)?$/.test(path));
    if (isHarmless || !this.#isInWorkTree(path)) return false;
    if (path.includes("/.husky/") && isHusky(pid)) return false;
    if (!isGit(pid)) return true;
    this.#toReport.add(path);
    return false;
  }

  #isRefusedInGit({ kind, path, from, pid }: Change, name: string): boolean {
    if (kind === "mode") return name.startsWith("hooks/") && ((statsOf(path)?.mode ?? 1) & 0o111) === 0;
    if (name === "commondir") return !path.includes("/worktrees/") || !isGit(pid);
    if (kind === "rename" && from && name.startsWith("config")) return this.#addsTrigger(from, path, pid);
    const folder = path.slice(0, path.lastIndexOf("/.git/") + "/.git".length);
    if (this.#makers.get(folder) !== statusOf(pid, "Tgid")) return true;
    if (dirname(folder) !== this.place.root) this.#toReport.add(path);
    return false;
  }

  /** git writes config.lock, and renames that to config. So the new settings can be read before they count. */
  #addsTrigger(draft: string, config: string, pid: number): boolean {
    // Through a link, they could be changed afterwards.
    if (!statsOf(draft)?.isFile() || statsOf(draft)?.nlink !== 1) return true;
    const isOwn = this.#survey?.gitFolders.includes(dirname(config));
    this.#survey = undefined;
    return addedSettings(draft, config).some((setting) => {
      const isHuskys = setting.key === "core.hookspath" && setting.value.includes(".husky");
      // Only the project's own `.husky` is guarded before git uses it, so any other must be set by husky itself.
      if (isHuskys && isHusky(statusOf(pid, "PPid"))) return false;
      return mayRunCode(config, setting) || (isHuskys && !isOwn);
    });
  }

  /** Such as `config` or `hooks/pre-commit`, in the project's repository or in any other beneath it. */
  #nameInGit(path: string): string | undefined {
    const marker = path.lastIndexOf("/.git/");
    const end =
      marker < 0
        ? this.#survey?.gitFolders.findLast((folder) => isWithin(path, folder))?.length
        : marker + "/.git".length;
    const match = end && path.slice(end).match(IN_GIT_FOLDER);
    if (!match) return undefined;
    // A submodule at `tools/hooks` has its git folder just where one at `tools` would have its hooks.
    const [, inner, name = ""] = match;
    const owner = path.slice(0, -name.length);
    const isSubmodule = inner && name.startsWith("hooks/") && !NAMED_LIKE_HOOK.test(name) && !statsOf(`${owner}HEAD`);
    return isSubmodule ? this.#nameInGit(owner + name.replace("hooks", "submodule")) : name;
  }

  /** Skills and prompts are text for the model, and run nothing. */
  #isInWorkTree(path: string): boolean {
    const isIn = (folder: string): boolean => isWithin(path, folder);
    if (this.#survey?.hookFolders.some(isIn)) return true;
    return Boolean(this.#survey?.pithFolders.some(isIn)) && !/\/\.pith\/(skills|prompts)(\/|$)/.test(path);
  }
}

function isGit(pid: number): boolean {
  return programOf(pid) === "git";
}

/** Its program, or the `.husky/install.mjs` that its manual suggests. */
function isHusky(pid: number): boolean {
  const [, script = ""] = orUndefined(() => readFileSync(`/proc/${pid}/cmdline`, "utf8"))?.split("\0") ?? [];
  return /(node_modules\/(\.bin\/)?husky(\/.*)?|\.husky\/install\.m?js)$/.test(script);
}

function addedSettings(draft: string, config: string): Setting[] {
  const old = new Set(settingsIn(config).map(({ key, value }) => `${key}=${value}`));
  return settingsIn(draft).filter(({ key, value }) => !old.has(`${key}=${value}`));
}

function runsCode(config: string): boolean {
  return settingsIn(config).some((setting) => mayRunCode(config, setting));
}

function holdsTriggers(gitFolder: string): boolean {
  const hasHook = pathsIn(join(gitFolder, "hooks")).some(isHook);
  return hasHook || runsCode(join(gitFolder, "config")) || statsOf(join(gitFolder, "commondir")) !== undefined;
}

/** Nothing is deleted, since without the watcher the change might also have been the user's. Says what was done. */
function disarm({ file, setting }: Trigger): string {
  // pith writes these files unconfined, so it must not be led elsewhere.
  if (canonicalPath(dirname(file)) !== dirname(file)) return "";
  if (!setting || !statsOf(file)?.isFile()) {
    renameSync(file, `${file}.refused`);
    return `pith renamed it to ${basename(file)}.refused`;
  }
  let text = readText(file, { lenient: true }) ?? "";
  for (const { key, value, offset } of settingsIn(file).reverse()) {
    if (key === setting.key && value === setting.value)
      text = `${text.slice(0, offset)}# refused: ${text.slice(offset)}`;
  }
  writeFileSync(file, text);
  return "pith made it a comment";
}
