// `pith install`, `pith remove` and `pith list`.

import { existsSync, mkdirSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { canonicalPath, isWithin, type Pith, pathsIn, readConfig } from "../../core.ts";
import { isTerminal } from "../../shared/is-terminal.ts";
import { extensionsAt, listedIn } from "../../shared/manifest.ts";
import { report } from "../../shared/one-shot.ts";
import { isAlive } from "../../shared/shell/processes.ts";
import { columns, oneLine, plural, visibleText } from "../../shared/text.ts";
import { parseFlags, say, UsageError } from "../../shared/usage.ts";
import { byKind, type Contents, installedIn, KINDS, writeRecord } from "./installed.ts";
import { parseSource } from "./sources.ts";

const WARNING = "An extension runs with all your rights, outside the sandbox. Skills and prompts instruct the model.";

export async function install(pith: Pith, args: string[]): Promise<number> {
  const usage = "Usage: pith install SOURCE [--yes]";
  const { values, positionals } = parseFlags(args, { yes: { type: "boolean", short: "y" } }, usage);
  const { id, name, get } = parseSource(onlyWord(positionals, usage), pith);
  const folder = join(pith.place.home, "extensions", name.replace("/", "+"));
  const scratch = makeScratchFolder(dirname(folder));
  const staging = join(scratch, "new");
  mkdirSync(staging, { mode: 0o700 });
  try {
    const root = await get(staging);
    if (existsSync(folder) && installedIn(pith.place.home).find((one) => one.folder === folder)?.source !== id)
      throw new Error(`${folder} holds something else of the same name. Remove that first.`);
    const { contents, version } = examine(root);
    const isOutside = (path: string): boolean => !isWithin(canonicalPath(path), canonicalPath(staging));
    const stray = isWithin(root, staging) && Object.values(contents).flat().find(isOutside);
    if (stray) throw new Error(`${id} lists ${stray}, which is not part of it. Nothing was installed.`);
    const rows = KINDS.flatMap((kind) =>
      contents[kind].map((path) => [`  ${kind.slice(0, -1)}`, visibleText(relative(root, path) || basename(path))]),
    );
    if (rows.length === 0) throw new Error(`${id} holds no extension, skill or prompt template.`);
    say(`${`${id} ${version}`.trim()} will load:\n${columns(rows)}${WARNING}`);
    if (!values.yes && !(await isTerminal(0))) throw new Error("Nothing was installed. Add --yes to go ahead.");
    if (!values.yes && !confirm("Install it?")) return say("Nothing was installed.", 1);
    writeRecord({ folder: staging, source: id, version, contents });
    // Deleting takes a while, and a pith that starts meanwhile would run without the package's guards.
    if (existsSync(folder)) renameSync(folder, join(scratch, "old"));
    renameSync(staging, folder);
    return say(`Installed ${name}. It loads at the next start or /reload, and \`pith doctor\` checks it.`);
  } finally {
    removeFolder(scratch);
  }
}

export function remove(pith: Pith, args: string[]): number {
  const usage = "Usage: pith remove SOURCE";
  const word = onlyWord(parseFlags(args, {}, usage).positionals, usage);
  const ids = [parseSource(word, pith).id, `npm:${word}`];
  const found = installedIn(pith.place.home).find((one) => ids.includes(one.source) || basename(one.folder) === word);
  if (!found) throw new Error(`${word} is not installed. \`pith list\` shows what is.`);
  removeFolder(found.folder);
  return say(`Removed ${found.source}.`);
}

export function list(pith: Pith, args: string[]): number {
  if (parseFlags(args, {}, "Usage: pith list").positionals.length > 0)
    throw new UsageError("pith list takes nothing more. For a prompt, put the words in quotes.");
  const rows = installedIn(pith.place.home).map(({ source, version, contents }) => {
    const counts = KINDS.flatMap((kind) =>
      contents[kind].length ? plural(contents[kind].length, kind.slice(0, -1)) : [],
    );
    return [source, version, counts.join(", ")];
  });
  return say(columns(rows).trimEnd() || "No package is installed. Try `pith install subagent`.");
}

/** Nothing loads from a hidden folder. Those that interrupted installs left behind are deleted here. */
function makeScratchFolder(parent: string): string {
  for (const path of pathsIn(parent)) {
    const owner = Number(/\/\.installing-(\d+)$/.exec(path)?.[1]);
    if (owner && (owner === process.pid || !isAlive(owner))) removeFolder(path);
  }
  const folder = join(parent, `.installing-${process.pid}`);
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  return folder;
}

/** A package without a list of its own has its files in folders named after their kind, or is one extension. */
function examine(root: string): { contents: Contents; version: string } {
  if (!statSync(root).isDirectory()) {
    if (!/\.m?[jt]s$/.test(root)) throw new Error(`${root} is neither a folder nor a .ts or .js file.`);
    return { contents: { extensions: [root], skills: [], prompts: [] }, version: "" };
  }
  const { version = "", pi: hasLists } = readConfig(join(root, "package.json"));
  const contents = byKind((kind) => (hasLists ? (listedIn(root, kind) ?? []) : [join(root, kind)].filter(existsSync)));
  const isEmpty = KINDS.every((kind) => contents[kind].length === 0);
  const extensions = isEmpty && !hasLists ? extensionsAt(root) : contents.extensions.flatMap(extensionsAt);
  const missing = extensions.find((path) => !existsSync(path));
  if (missing)
    throw new Error(`The package lists ${relative(root, missing)}, but has no such file. It may need a build.`);
  for (const path of [...contents.skills, ...contents.prompts].filter((path) => !existsSync(path)))
    report(`The package lists ${relative(root, path)}, but has no such file or folder.`);
  const skills = contents.skills.flatMap((path) => filesAt(path, "**/SKILL.md"));
  const prompts = contents.prompts.flatMap((path) => filesAt(path, "*.md"));
  return { contents: { extensions, skills, prompts }, version: oneLine(String(version)) };
}

function filesAt(path: string, pattern: string): string[] {
  if (!existsSync(path)) return [];
  return statSync(path).isDirectory()
    ? [...new Bun.Glob(pattern).scanSync({ cwd: path, absolute: true })].sort()
    : [path];
}

function onlyWord(words: string[], usage: string): string {
  if (words.length !== 1 || !words[0]) throw new UsageError(`${usage}. For a prompt, put the words in quotes.`);
  return words[0];
}

function removeFolder(path: string): void {
  rmSync(path, { recursive: true, force: true });
}
