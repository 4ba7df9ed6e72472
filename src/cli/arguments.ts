// Reads the command line.

import { parseArgs } from "node:util";
import type { AppOptions, Place } from "../app/options.ts";
import { messageOf } from "../io/errors.ts";
import { THINKING_LEVELS } from "../model/thinking.ts";
import type { Task } from "../modes/one-shot.ts";
import { SANDBOX_MODES } from "../resources/settings.ts";

/** A mistake on the command line. pith exits with 2. */
export class UsageError extends Error {}

const MODES = ["text", "json", "rpc"] as const;

const flag = { type: "boolean" } as const;
const text = { type: "string" } as const;
const OPTIONS = {
  print: { ...flag, short: "p" },
  mode: text,
  model: text,
  thinking: text,
  "list-models": flag,
  continue: { ...flag, short: "c" },
  resume: { ...flag, short: "r" },
  session: text,
  fork: text,
  "no-session": flag,
  name: text,
  tools: text,
  extension: { ...text, short: "e", multiple: true },
  "no-extensions": flag,
  "no-skills": flag,
  "no-context-files": flag,
  "system-prompt": text,
  "append-system-prompt": text,
  approve: flag,
  "no-approve": flag,
  sandbox: text,
  "max-turns": text,
  "max-cost": text,
  export: text,
  demo: flag,
  help: { ...flag, short: "h" },
  version: { ...flag, short: "v" },
} as const;

type Parsed = ReturnType<typeof parseArgs<{ options: typeof OPTIONS; allowPositionals: true }>>;
export type Flags = Parsed["values"];

export function parseCommandLine(args: string[]): Parsed {
  let parsed: Parsed;
  try {
    parsed = parseArgs({ args, options: OPTIONS, allowPositionals: true });
  } catch (error) {
    const unknown = /^Unknown option '(.*?)'/.exec(messageOf(error))?.[1];
    if (!unknown) throw new UsageError(`${messageOf(error)}. See pith --help.`);
    throw new UsageError(`Unknown option ${unknown}. See pith --help, or put -- before a prompt that starts with -.`);
  }
  atMostOne(parsed.values, ["continue", "resume", "session", "fork", "no-session"]);
  atMostOne(parsed.values, ["approve", "no-approve"]);
  oneOf("--mode", parsed.values.mode, MODES);
  return parsed;
}

export function optionsFrom(flags: Flags, place: Place, mode: AppOptions["mode"]): AppOptions {
  return {
    ...place,
    mode,
    model: flags.model,
    thinking: oneOf("--thinking", flags.thinking, THINKING_LEVELS),
    continue: flags.continue,
    session: flags.session,
    fork: flags.fork,
    noSession: flags["no-session"],
    name: flags.name,
    tools: flags.tools?.split(/[\s,]+/).filter(Boolean),
    extensions: flags.extension,
    noExtensions: flags["no-extensions"],
    noSkills: flags["no-skills"],
    noContextFiles: flags["no-context-files"],
    systemPrompt: flags["system-prompt"],
    appendSystemPrompt: flags["append-system-prompt"],
    approve: flags["no-approve"] ? false : flags.approve,
    sandbox: oneOf("--sandbox", flags.sandbox, SANDBOX_MODES),
    maxTurns: aboveZero("--max-turns", flags["max-turns"], "a whole number", Number.isInteger),
    maxCost: aboveZero("--max-cost", flags["max-cost"], "a number of dollars", Number.isFinite),
  };
}

/** Words that start with `@` name files, and the others are the prompt. A lone `-` stands for stdin. */
export function taskFrom(words: string[]): Task {
  const isFile = (word: string): boolean => /^@./.test(word);
  return {
    message: words.filter((word) => !isFile(word) && word !== "-").join(" "),
    files: words.filter(isFile).map((word) => word.slice(1)),
  };
}

function oneOf<Choice extends string>(
  name: string,
  value: string | undefined,
  choices: readonly Choice[],
): Choice | undefined {
  const choice = choices.find((known) => known === value);
  if (value === undefined || choice) return choice;
  throw new UsageError(`${name} cannot be "${value}". Choose from: ${choices.join(", ")}.`);
}

function aboveZero(
  name: string,
  value: string | undefined,
  what: string,
  fits: (value: number) => boolean,
): number | undefined {
  if (value === undefined) return undefined;
  if (fits(Number(value)) && Number(value) > 0) return Number(value);
  throw new UsageError(`${name} takes ${what} above 0, not "${value}".`);
}

function atMostOne(flags: Flags, names: (keyof Flags)[]): void {
  const given = names.filter((name) => flags[name] !== undefined);
  if (given.length > 1) throw new UsageError(`--${given.join(" and --")} do not go together. Give one of them.`);
}
