// The user's "always" answers. They live in PITH_HOME/approvals.json, where neither the project nor a command can add one:
//
//   { "/work/app": ["unsandboxed make install", "unsandboxed(docker compose *)", "write(/work/lib/)"], "*": ["net(a.example)"] }
//
// An entry is an action, which is compared exactly, or a rule. The key is the folder that it holds for, or `*` for all.

import { dirname, join, relative } from "node:path";
import type { JsonObject, Pith, Place } from "../../core.ts";
import { canonicalPath, isTooWide, isWithin, messageOf, readConfig, repositoryOf } from "../../core.ts";
import { updateConfig } from "../../shared/json-edit.ts";
import { type Action, literalGlob, patternOf } from "../../shared/rules.ts";
import { runsItsArguments } from "../../shared/shell-words.ts";
import { shortPath } from "../../shared/text.ts";

/** One way to say "always". */
export interface Offer {
  label: string;
  detail: string;
  entry: string;
  /** The entry's key. */
  scope: string;
}

const IS_RULE = /^\w+\(/;
/** A prefix is made of words with nothing in them that a shell or a pattern would read. */
const PLAIN_WORDS = /^[\w./~+@-]+( [\w./~:+@-]+(?= |$))*(?= |$)/;
const SUBCOMMAND = /^[a-z][\w:-]*$/;
const INTERPRETER = /^(python[\d.]*|node|bun|deno|ruby|perl|php|awk|[bp]?npx|bunx|uvx|pipx)$/;

/** A command's yes holds for the working folder alone: `./deploy` is another program in each folder. */
function scopeOf({ cwd, root }: Place, kind: Action["kind"]): string {
  return kind === "command" ? canonicalPath(cwd) : root;
}

export function rememberedEntries({ place, ui }: Pith, kind: Action["kind"]): string[] {
  try {
    const config = readConfig(fileIn(place));
    const keys = new Set([canonicalPath(place.cwd), scopeOf(place, kind), "*"]);
    return [...keys].flatMap((key) => entriesIn(config, key));
  } catch (error) {
    ui.warnOnce(messageOf(error));
    return [];
  }
}

export function rememberedRules(pith: Pith, kind: Action["kind"]): string[] {
  return rememberedEntries(pith, kind).filter((entry) => IS_RULE.test(entry));
}

/** The hosts of the remembered `net` rules, or the folders of the `write` rules. */
export function rememberedNames(pith: Pith, name: "net" | "write"): string[] {
  const rules = rememberedRules(pith, "other").filter((rule) => rule.startsWith(`${name}(`));
  return rules.flatMap((rule) => patternOf(rule)?.replace(/\\(.)|\/$/g, "$1") ?? []);
}

export function remember({ place }: Pith, { scope, entry }: Offer): Promise<void> {
  const withEntry = (config: JsonObject): string[] => [...new Set([...entriesIn(config, scope), entry])];
  return updateConfig(fileIn(place), (config) => Object.assign(config, { [scope]: withEntry(config) }));
}

/** Commands and undo treat a folder that may always be written like the project itself. */
export async function openRememberedFolders(pith: Pith): Promise<void> {
  const outside = rememberedNames(pith, "write").filter((path) => !isWithin(path, pith.place.root));
  for (const path of outside) await pith.fire("open_folder", { path });
}

export function exactOffer(place: Place, { name, kind, subject }: Action, tool: string): Offer {
  const [scope, entry] = [scopeOf(place, kind), `${name} ${subject}`.trim()];
  // An edit of `.env` asks because it reads the file, so that yes covers both.
  const use = name === "read" && tool === "edit" ? "read or edit" : name;
  const what = { command: "This exact command", path: `Any ${use} of this one file`, other: `Any call of ${entry}` };
  return { label: "Always for this project", detail: `${what[kind]}, ${whileIn(place, scope)}.`, entry, scope };
}

/** For the folder of a path or the first words of a command, where those say enough. */
export function widerOffer(place: Place, { name, kind, subject }: Action): Offer | undefined {
  const scope = scopeOf(place, kind);
  const prefix = kind === "command" && prefixOf(subject);
  if (prefix) {
    const how = name === "unsandboxed" ? ", outside the sandbox" : "";
    const detail = `With any arguments${how}, ${whileIn(place, scope)}. Anything else on the line still asks.`;
    return { label: `Always for commands that start with "${prefix}"`, detail, entry: `${name}(${prefix} *)`, scope };
  }
  const folder = kind === "path" && folderOf(place, subject);
  if (!folder) return undefined;
  const byWhom = name === "write" && !isWithin(folder, place.root) ? ", by commands too" : "";
  const detail = `Any ${name} beneath it${byWhom}, ${whileIn(place, scope)}. Credentials and git's hooks still ask.`;
  return {
    label: `Always for the folder ${shownPath(place, folder)}`,
    detail,
    entry: `${name}(${literalGlob(folder)}/)`,
    scope,
  };
}

export function hostOffers(place: Place, host: string): Offer[] {
  const [entry, covers] = [`net(${host})`, `Any command may exchange data with ${host}, on any port`];
  return [
    { label: "Always for this project", detail: `${covers}, ${whileIn(place, place.root)}.`, entry, scope: place.root },
    { label: "Always, in every project", detail: `${covers}.`, entry, scope: "*" },
  ];
}

export function shownPath({ cwd, userHome }: Place, path: string): string {
  const here = canonicalPath(cwd);
  return (isWithin(path, here) && relative(here, path)) || shortPath(path, userHome);
}

function whileIn({ userHome }: Place, scope: string): string {
  return `while you work in ${shortPath(scope, userHome)}`;
}

/** `docker compose up -d` gives `docker compose`, `npm run build` all three words, and `sh -c x` nothing. */
function prefixOf(command: string): string | undefined {
  const [program, second = "", third = ""] = command.trim().match(PLAIN_WORDS)?.[0].split(" ") ?? [];
  const name = program?.split("/").at(-1);
  if (!name || runsItsArguments(name)) return undefined;
  if (second === "run" || second === "exec") return /^[^-]/.test(third) ? `${program} ${second} ${third}` : undefined;
  if (INTERPRETER.test(name)) return /^[^-]/.test(second) ? `${program} ${second}` : undefined;
  return SUBCOMMAND.test(second) ? `${program} ${second}` : program;
}

/** Work in another repository seldom stays in one of its folders. */
function folderOf({ root, userHome }: Place, path: string): string | undefined {
  const folders = [repositoryOf(dirname(path)), dirname(path)];
  return folders.find((folder) => folder && !isTooWide(folder, userHome) && !isWithin(root, folder));
}

function fileIn(place: Place): string {
  return join(place.home, "approvals.json");
}

function entriesIn(config: JsonObject, key: string): string[] {
  return Array.isArray(config[key]) ? config[key].filter((entry) => typeof entry === "string") : [];
}
