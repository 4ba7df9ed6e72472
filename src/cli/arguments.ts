// Reads the command line by the flags that are registered.

import type { AppOptions, Flag, Pith, Task } from "../core.ts";
import { flagsOf } from "../shared/flags.ts";
import { parseFlags, UsageError } from "../shared/usage.ts";

export interface CommandLine {
  values: Record<string, string | boolean | (string | boolean)[] | undefined>;
  words: string[];
}

const EXCLUSIVE = [
  ["continue", "resume", "session", "fork", "no-session"],
  ["approve", "no-approve"],
];

export const SUBCOMMAND = /^[a-z][\w-]*$/;
const USUAL_FLAG = /^(-[pcv]|--(print|continue|version|model|thinking|session|no-session))$/;

/** Whether the core can read the command line without asking the modules, which makes the usual start quicker. */
export function isPlain(args: string[]): boolean {
  return !SUBCOMMAND.test(args[0] ?? "") && args.every((arg) => !arg.startsWith("-") || USUAL_FLAG.test(arg));
}

export function parseCommandLine(args: string[], flags: Record<string, Flag>): CommandLine {
  // A plain `pith` has nothing to parse, so its first frame does not wait for the parser to load.
  if (args.length === 0) return { values: {}, words: [] };
  const advice = "See pith --help, or put -- before a prompt that starts with -.";
  const { values, positionals } = parseFlags(args, flags, advice);
  for (const names of EXCLUSIVE) {
    const given = names.filter((name) => values[name] !== undefined);
    if (given.length > 1) throw new UsageError(`--${given.join(" and --")} do not go together. Give one of them.`);
  }
  return { values, words: positionals };
}

/** `--mode` is left to the caller, who must also look at the terminal. */
export async function optionsFrom(
  values: CommandLine["values"],
  flags: Record<string, Flag>,
  base: AppOptions,
): Promise<AppOptions> {
  const options = { ...base };
  for (const [name, { toOptions }] of Object.entries(flags)) {
    const value = values[name];
    if (value === undefined || name === "mode") continue;
    const key = name.replace(/-(.)/g, (_, letter) => letter.toUpperCase());
    Object.assign(options, { flags: values }, toOptions ? await toOptions(value as never, options) : { [key]: value });
  }
  return options;
}

/** Words that start with `@` name files, and the others are the prompt. A lone `-` stands for stdin. */
export function taskFrom(words: string[]): Task {
  const isFile = (word: string): boolean => /^@./.test(word);
  return {
    message: words.filter((word) => !isFile(word) && word !== "-").join(" "),
    files: words.filter(isFile).map((word) => word.slice(1)),
  };
}

export function helpText(pith: Pith): string {
  const row = (name: string, description = ""): string => `  ${name.padEnd(38)}  ${description}\n`;
  const flags = Object.entries(flagsOf(pith)).sort(([a], [b]) => a.localeCompare(b));
  const options = flags.map(([name, { short, value = "", description }]) =>
    row(`${short ? `-${short},` : "   "} --${name} ${value}`, description),
  );
  const commands = [...pith.registered.subcommands.byName()].map(([name, { usage = "", description }]) =>
    row(`pith ${name} ${usage}`, description),
  );
  const heading = "pith, a terminal coding agent\n\nUsage: pith [options] [@file...] [prompt]\n\n";
  return `${heading}Options\n${options.join("")}${commands.length > 0 ? `\nCommands\n${commands.join("")}` : ""}`;
}
