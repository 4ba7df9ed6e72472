// Reads and saves settings.json. A mistake costs only its own key, is named, and never changes the file.

import { mkdirSync } from "node:fs";
import { dirname } from "node:path";
import { readConfig, readText } from "../io/config-file.ts";
import { messageOf } from "../io/errors.ts";
import { isObject, type JsonObject } from "../io/json.ts";
import { withLock } from "../io/lock.ts";
import { replaceFile } from "../io/replace-file.ts";
import { fuzzyFilter } from "../text/fuzzy.ts";
import { inspect, type Warn } from "./files.ts";
import { setInJson } from "./json-edit.ts";
import { DEFAULT_SETTINGS, SANDBOX_MODES, type Settings, VALUE_RULES } from "./settings.ts";

const KEYS = [...VALUE_RULES.keys()];
const ASK_FOR_EVERYTHING = "*";

export interface SettingsFile {
  path: string;
  /** The valid values, by dotted key. */
  values: Map<string, unknown>;
  /** A mistake hid a setting that restricts pith. */
  lostGuard: boolean;
}

export function readSettings(path: string, warn: Warn): SettingsFile {
  const values = new Map<string, unknown>();
  let lostGuard = false;
  if (!inspect(path)) return { path, values, lostGuard };
  let text = "";
  const foreign: string[] = [];
  try {
    text = readText(path) ?? "";
    for (const [key, value] of flatten(readConfig(path))) {
      const problem = problemWith(key, value);
      if (!problem && value !== null) values.set(key, value);
      if (!problem) continue;
      if (VALUE_RULES.has(key) || nearestKey(key) || membersOf(key).length > 0) warn(`${path}: ${problem}.`);
      else foreign.push(JSON.stringify(key));
      lostGuard ||= /^(sandbox|permissions(?!\.allow))/.test(VALUE_RULES.has(key) ? key : (nearestKey(key) ?? key));
    }
  } catch (error) {
    warn(messageOf(error));
    lostGuard = /"(sandbox|permissions)/.test(text);
  }
  // One line, because a file from another program may hold dozens.
  if (foreign.length > 0) warn(`${path}: these are not settings, so remove them: ${foreign.join(", ")}.`);
  return { path, values, lostGuard };
}

/** The defaults, then the user's file, then the file of a trusted project. */
export function mergeSettings(user: SettingsFile, project: SettingsFile | undefined, warn: Warn): Settings {
  const settings = structuredClone(DEFAULT_SETTINGS);
  for (const [key, value] of user.values) assignSetting(settings, key, structuredClone(value));
  for (const [key, value] of project?.values ?? []) {
    if (applyFromProject(settings, key, value)) continue;
    warn(`${project?.path}: "${key}" was ignored, because a project cannot loosen it. Set it in ${user.path}.`);
  }

  // Falling back to the defaults would quietly drop a guard that the user asked for.
  if (user.lostGuard || project?.lostGuard) {
    settings.permissions = { ...settings.permissions, allow: [], ask: [ASK_FOR_EVERYTHING] };
    warn("Until the sandbox and permission settings can be read, every tool call needs your approval.");
  }
  return settings;
}

/** Throws unless the key is known and the value fits. Null stands for the default. */
export async function saveSetting(file: string, key: string, value: unknown): Promise<void> {
  const problem = problemWith(key, value);
  if (problem) throw new Error(`${problem}.`);
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  await withLock(`${file}.lock`, async () => {
    const config = readConfig(file); // Throws for a broken file, which must not be replaced.
    const text = readText(file) ?? "";
    const path = key in config ? [key] : key.split(".");
    replaceFile(file, setInJson(text.trim() ? text : "{}\n", path, value), 0o600);
  });
}

export function settingAt(settings: Settings, key: string): unknown {
  return key.split(".").reduce<unknown>((value, name) => (isObject(value) ? value[name] : undefined), settings);
}

export function assignSetting(settings: Settings, key: string, value: unknown): void {
  const [name, inner] = key.split(".") as [keyof Settings, string?];
  const current = settings[name];
  Object.assign(settings, { [name]: inner && isObject(current) ? { ...current, [inner]: value } : value });
}

/** False, and no change, when the value would loosen what the user set. */
function applyFromProject(settings: Settings, key: string, value: unknown): boolean {
  const strictness = (mode: unknown): number => SANDBOX_MODES.indexOf(mode as Settings["sandbox"]);
  if (key === "sandbox" && strictness(value) < strictness(settings.sandbox)) return false;
  if (key === "writablePaths" || key === "permissions.allow") return (value as string[]).length === 0;
  if (key === "permissions.ask") settings.permissions.ask.push(...(value as string[]));
  else if (key === "permissions.deny") settings.permissions.deny.push(...(value as string[]));
  else assignSetting(settings, key, value);
  return true;
}

function flatten(config: JsonObject): [string, unknown][] {
  return Object.entries(config).flatMap(([name, value]): [string, unknown][] => {
    if (name === "$schema") return [];
    if (!isObject(value) || !membersOf(name).length) return [[name, value]];
    return Object.entries(value).map(([inner, innerValue]) => [`${name}.${inner}`, innerValue]);
  });
}

function problemWith(key: string, value: unknown): string | undefined {
  const rule = VALUE_RULES.get(key);
  if (rule) {
    if (value === null || rule.accepts(value)) return undefined;
    return `"${key}" must be ${rule.expected}, not ${JSON.stringify(value)}`;
  }
  const members = membersOf(key);
  if (members.length > 0) return `"${key}" must be an object that holds ${members.join(", ")}`;
  const nearest = nearestKey(key);
  return `"${key}" is not a setting${nearest ? ` (did you mean "${nearest}"?)` : ""}`;
}

function membersOf(group: string): string[] {
  return KEYS.filter((key) => key.startsWith(`${group}.`)).map((key) => key.slice(group.length + 1));
}

/** Fuzzy matching forgives missing letters. Dropping each letter in turn forgives one wrong or swapped one too. */
function nearestKey(typo: string): string | undefined {
  if (typo.length < 5 || typo.length > 40) return undefined;
  const guesses = [typo, ...Array.from(typo, (_, at) => typo.slice(0, at) + typo.slice(at + 1))];
  const similar = KEYS.filter((key) => key[0] === typo[0]?.toLowerCase() && key.length <= 2 * typo.length);
  return guesses.flatMap((guess) => fuzzyFilter(similar, guess, (key) => key))[0];
}
