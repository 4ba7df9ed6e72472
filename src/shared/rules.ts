// The user's allow, ask and deny rules: `*`, a tool's name, or a name with a pattern such as `bash(git push*)`.

import { join } from "node:path";
import { canonicalPath, expandHome, type Pith, type Place, projectFolders } from "../core.ts";
import { commandsRunBy, simpleCommands } from "./shell-words.ts";

declare module "../core/app/settings.ts" {
  interface Settings {
    /** Missing in a build without the approvals module. */
    permissions?: Permissions;
  }
}

export interface Permissions {
  allow: string[];
  ask: string[];
  deny: string[];
}

/** What a call is about, as rules and remembered answers see it. */
export interface Action {
  /**
   * The tool's name. An edit is a `write` and a `read`, a command that leaves the sandbox is `unsandboxed`, and a
   * command's connection is `net`.
   */
  name: string;
  kind: "command" | "path" | "other";
  /** The command, the canonical path, the host, or the name of an MCP tool. */
  subject: string;
}

/** Syntax by which a line can do more than the words that a pattern sees. `2>&1` is harmless. */
const HIDDEN_WORK = /\$[({['"]|[`#\n]|[<>](?!&\d\b)/;
/** What people put between a rule's brackets that would fit nothing: blanks, or a text in quotes. */
const NO_PATTERN = /^$|^(["']).*\1$/s;
/** Several rules in one text, or several paths or hosts in one rule. A command may well have a comma in it. */
const LIST = /\), *\w+\(|^(?!bash\(|unsandboxed\().*, /is;
/** A path as Windows writes it. In a glob, a backslash only makes the next character literal. */
const BACKSLASHED_PATH = /^(read|write|edit)\(.*\\[\w.]/is;

/** The longest of `candidates` that fits, which is taken to be the most specific. By default those are the settings'. */
export function matchingRule(
  { settings, place }: Pith,
  list: keyof Permissions,
  action: Action,
  candidates = settings.permissions?.[list] ?? [],
): string | undefined {
  const names = action.name === "unsandboxed" && list !== "allow" ? [action.name, "bash"] : [action.name];
  const rules = candidates
    .toSorted((a, b) => b.length - a.length)
    .filter((rule) => names.some((name) => isFor(rule, name)));
  if (rules.length === 0) return undefined;
  if (action.kind === "command") return (list === "allow" ? allowingRule : restrictingRule)(rules, action.subject);
  if (action.kind === "other") return rules.find((rule) => fitsText(rule, action.subject));
  return rules.find((rule) => pathGlobs(patternOf(rule) ?? "/**", place).some((glob) => covers(glob, action.subject)));
}

/** The patterns of the rules in `list` that are for `name`. `read(secrets/)` gives `secrets/`. */
export function patternsFor({ settings }: Pith, list: keyof Permissions, name: string): string[] {
  return (settings.permissions?.[list] ?? []).flatMap((rule) => (isFor(rule, name) && patternOf(rule)) || []);
}

/** One part of a line is enough to deny it or to ask. */
function restrictingRule(rules: string[], line: string): string | undefined {
  const readings = [line, ...simpleCommands(line), ...commandsRunBy(line).map((words) => words.join(" "))];
  return rules.find((rule) => readings.some((text) => fitsText(rule, text)));
}

/** A line is allowed only if each of its commands is. The shortest of their rules then stands for the whole line. */
function allowingRule(rules: string[], line: string): string | undefined {
  const parts = HIDDEN_WORK.test(line) ? [] : simpleCommands(line);
  const ofParts = parts.map((part) => rules.find((rule) => fitsText(rule, part)));
  const loosest = ofParts.every(Boolean) ? rules.findLast((rule) => ofParts.includes(rule)) : undefined;
  return loosest ?? rules.find((rule) => ["*", line].includes(patternOf(rule) ?? "*"));
}

export function patternOf(rule: string): string | undefined {
  return rule.match(/\((.*)\)$/s)?.[1]?.trim();
}

/** The first deny or ask rule that is malformed. Ignoring such a rule would drop a guard without a word. */
export function brokenRule({ settings }: Pith): string | undefined {
  const { deny = [], ask = [] } = settings.permissions ?? {};
  return [...deny, ...ask].find(isMalformed);
}

function isMalformed(rule: string): boolean {
  if (!/^[\w*.:/-]+(\(.+\))?$/s.test(rule)) return true;
  return LIST.test(rule) || BACKSLASHED_PATH.test(rule) || NO_PATTERN.test(patternOf(rule) ?? "*");
}

/** The deny and ask rules that fit no tool. They are not malformed: the tool may be an absent extension's. */
export function idleRules({ settings, tools }: Pith): string[] {
  const { deny = [], ask = [] } = settings.permissions ?? {};
  const names = ["unsandboxed", "net", "mcp", ...tools.all().map((tool) => tool.name)];
  return [...deny, ...ask].filter((rule) => !names.some((name) => isFor(rule, name)));
}

function isFor(rule: string, name: string): boolean {
  const named = rule.toLowerCase().replace(/\(.+\)$/s, "");
  return wildcard(named === "edit" ? "write" : named, name.toLowerCase());
}

/** `rm *` also fits a bare `rm`, and so does `rm:*`, which is how other agents spell it. */
function fitsText(rule: string, text: string): boolean {
  const pattern = patternOf(rule) ?? "*";
  return wildcard(pattern, text) || wildcard(pattern.replace(/:\*$/, " *"), `${text} `);
}

/** A rule's path pattern as globs over canonical paths. As in .gitignore, a bare name fits at any depth. */
export function pathGlobs(pattern: string, place: Place): string[] {
  const glob = expandHome(pattern, place.userHome).replace(/^\.\/|(?<=.)\/$/g, "");
  if (glob.startsWith("/")) return [canonicalPath(glob)];
  const anchored = glob.includes("/") ? glob : `**/${glob}`;
  return projectFolders(place).map((base) => join(literalGlob(base), anchored));
}

/** The glob that fits only this path. */
export function literalGlob(path: string): string {
  return path.replace(/[*?[\]{}!\\]/g, "\\$&");
}

/** A folder covers what it holds. */
export function covers(glob: string, path: string): boolean {
  return new Bun.Glob(glob).match(path) || new Bun.Glob(`${glob}/**`).match(path);
}

function wildcard(pattern: string, text: string): boolean {
  return new RegExp(`^${pattern.split("*").map(RegExp.escape).join(".*")}$`, "s").test(text);
}
