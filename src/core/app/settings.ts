// Settings come in layers, and a later one wins: the defaults, the user's file, the files of a trusted project, and what
// was set for this process. No layer changes another. A mistake in a file costs only its own key, and is named.

import { existsSync } from "node:fs";
import type { QueueMode } from "../agent/agent.ts";
import { readConfig } from "../io/config-file.ts";
import { statsOf } from "../io/paths.ts";
import { expectationOf, fits, type JsonSchema } from "../io/schema.ts";
import { nearestWord } from "../io/text.ts";
import { isObject, type JsonObject, messageOf } from "../io/values.ts";
import { THINKING_LEVELS } from "../model/thinking.ts";
import type { Timeouts } from "../model/transport.ts";
import type { ThinkingLevel } from "../model/types.ts";
import type { SandboxMode } from "./options.ts";

/** A module adds the keys that it registers. */
export interface Settings {
  defaultProvider?: string;
  defaultModel?: string;
  defaultThinkingLevel?: ThinkingLevel;
  steeringMode: QueueMode;
  followUpMode: QueueMode;
  compaction: { enabled: boolean };
  retry: { enabled: boolean; maxRetries: number } & Timeouts;
  shellPath?: string;
  bashTimeoutSeconds: number;
  sandbox: SandboxMode;
}

export interface SettingSpec extends JsonSchema {
  default?: unknown;
  /** For a guard, which a project may only tighten. Gives the value in force, or undefined to ignore the project's. */
  tighten?(current: never, fromProject: never): unknown;
}

interface SettingsFile {
  path: string;
  config: JsonObject;
  error?: string;
}

interface Merged {
  settings: Readonly<Settings>;
  problems: string[];
  /** A mistake may have hidden a setting that restricts pith. Falling back to the defaults would drop that guard. */
  isGuardLost: boolean;
}

/** A timer cannot be set much further ahead than this. */
export const MAX_SECONDS = 2_000_000;
const GUARD = /^(sandbox|permissions(?!\.allow)|deny$|ask$)/i;
const TEXT = { type: "string", minLength: 1 };
const QUEUE_MODE = { enum: ["one-at-a-time", "all"], default: "one-at-a-time" };
const TIMEOUT_MS = { type: "number", minimum: 1, maximum: MAX_SECONDS * 1000 };

export const CORE_SETTINGS: Record<string, SettingSpec> = {
  defaultProvider: TEXT,
  defaultModel: TEXT,
  defaultThinkingLevel: { enum: THINKING_LEVELS },
  steeringMode: QUEUE_MODE,
  followUpMode: QUEUE_MODE,
  "compaction.enabled": { type: "boolean", default: true },
  "retry.enabled": { type: "boolean", default: true },
  "retry.maxRetries": { type: "number", minimum: 0, maximum: 1000, default: 5 },
  "retry.firstTokenTimeoutMs": TIMEOUT_MS,
  "retry.stallTimeoutMs": TIMEOUT_MS,
  shellPath: TEXT,
  bashTimeoutSeconds: { type: "number", minimum: 0.01, maximum: MAX_SECONDS, default: 120 },
  // The sandbox module replaces this one. Without it, no other mode can be asked for.
  sandbox: { enum: ["off"], default: "off", description: '"off", because this build of pith has no sandbox' },
};

export class SettingLayers {
  #files: SettingsFile[] | undefined;
  readonly #process = new Map<string, unknown>();
  #cache = new WeakMap<object, Merged>();

  /** `file` is the user's own. */
  constructor(
    readonly file: string,
    private readonly specs: { entries: object; byName(): Map<string, SettingSpec> },
  ) {}

  get merged(): Merged {
    return this.#cache.getOrInsertComputed(this.specs.entries, () => this.#merge());
  }

  read(projectFiles: string[]): void {
    this.#files = [this.file, ...projectFiles].map(readSettingsFile);
    this.#cache = new WeakMap();
  }

  /** For this process only. It outlasts `/reload`. */
  set(key: string, value: unknown): void {
    this.check(key, value);
    this.#process.set(key, value);
    this.#cache = new WeakMap();
  }

  /** Puts a value that was just saved in the user's file in force. Returns a project's file that also sets it. */
  takeSaved(key: string): string | undefined {
    // The project's files stay as they were when they were trusted.
    const project = this.#files?.slice(1) ?? [];
    this.#files = [readSettingsFile(this.file), ...project];
    this.#process.delete(key);
    this.#cache = new WeakMap();
    return project.find(({ config }) => new Map(flatten(config, this.#names())).has(key))?.path;
  }

  /** Throws unless the key is known and the value fits. Null stands for the default. */
  check(key: string, value: unknown): void {
    const problem = this.#problemWith(key, value);
    if (problem) throw new Error(`${problem}.`);
  }

  #merge(): Merged {
    const [specs, names] = [this.specs.byName(), this.#names()];
    const values = new Map([...specs].map(([key, spec]) => [key, spec.default]));
    const problems: string[] = [];
    let isGuardLost = false;
    this.#files ??= [readSettingsFile(this.file)];
    for (const { path, config, error } of this.#files) {
      const foreign: string[] = [];
      const seen = new Set<string>();
      for (const [key, value] of flatten(config, names)) {
        const problem = seen.has(key) ? `"${key}" is set twice` : this.#problemWith(key, value);
        seen.add(key);
        const meant = problem && nearestWord(key, names);
        isGuardLost ||= Boolean(problem) && GUARD.test(meant || key);
        if (problem && meant) problems.push(`${path}: ${problem}.`);
        else if (problem) foreign.push(JSON.stringify(key));
        if (problem || value === null) continue;
        const tighten = path !== this.file && specs.get(key)?.tighten;
        const allowed = tighten ? tighten(values.get(key) as never, value as never) : value;
        if (allowed !== undefined) values.set(key, allowed);
        else
          problems.push(`${path}: "${key}" was ignored, because a project cannot loosen it. Set it in ${this.file}.`);
      }
      // One line, because a file from another program may hold dozens.
      if (foreign.length > 0) problems.push(`${path}: these are not settings, so remove them: ${foreign.join(", ")}.`);
      if (error) problems.push(error);
      isGuardLost ||= error !== undefined;
    }
    if (isGuardLost)
      problems.push("Until the sandbox and permission settings can be read, every tool call needs your approval.");
    return { settings: nest([...values, ...this.#process]), problems, isGuardLost };
  }

  /** Every key, and every group of keys. */
  #names(): string[] {
    return [...new Set([...this.specs.byName().keys()].flatMap((key) => [key, key.replace(/\..*/, "")]))];
  }

  #problemWith(key: string, value: unknown): string | undefined {
    const spec = this.specs.byName().get(key);
    if (spec && (value === null || fits(spec, value))) return undefined;
    if (spec) return `"${key}" must be ${expectationOf(spec)}, not ${JSON.stringify(value)}`;
    const members = membersOf(key, this.#names());
    if (members.length > 0) return `"${key}" must be an object that holds ${members.join(", ")}`;
    const meant = nearestWord(key, this.#names());
    return `"${key}" is not a setting${meant ? ` (did you mean "${meant}"?)` : ""}`;
  }
}

function readSettingsFile(path: string): SettingsFile {
  try {
    if (statsOf(path)?.isSymbolicLink() && !existsSync(path)) throw new Error(`${path} links to nothing. Repair it.`);
    return { path, config: readConfig(path) };
  } catch (error) {
    return { path, config: {}, error: messageOf(error) };
  }
}

function membersOf(group: string, names: string[]): string[] {
  return names.filter((name) => name.startsWith(`${group}.`)).map((name) => name.slice(group.length + 1));
}

/** From `{ retry: { enabled } }` to `retry.enabled`. */
function flatten(config: JsonObject, names: string[]): [string, unknown][] {
  return Object.entries(config).flatMap(([name, value]): [string, unknown][] => {
    if (!isObject(value) || membersOf(name, names).length === 0) return name === "$schema" ? [] : [[name, value]];
    return Object.entries(value).map(([inner, innerValue]) => [`${name}.${inner}`, innerValue]);
  });
}

function nest(values: [string, unknown][]): Readonly<Settings> {
  const settings: JsonObject = {};
  for (const [key, value] of values.filter(([, value]) => value !== undefined)) {
    const [name = "", inner] = key.split(".");
    settings[name] = Object.freeze(inner ? { ...(settings[name] as object), [inner]: value } : value);
  }
  return Object.freeze(settings as unknown as Settings);
}
