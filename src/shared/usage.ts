// Reading a command line, for pith itself and for the subcommands of its modules.

import type { ParseArgsOptionsConfig } from "node:util";
import { messageOf, writeOut } from "../core.ts";
import { visibleText } from "./text.ts";

/** A slash and a name. A path such as `/usr/bin` or `/app.js` is no command. */
export const SLASH_COMMAND = /^\/([^\s/.]*|skill:\S+)(?:\s+([\s\S]*))?$/;

/** A mistake on the command line. pith exits with 2. */
export class UsageError extends Error {}

/** A subcommand was given `--help`. pith prints the message, and exits with 0. */
export class HelpWanted extends Error {}

/** Loaded on demand, because it is slow to load and a plain `pith` does without it. */
export function nodeUtil(): typeof import("node:util") {
  return require("node:util");
}

/** `usage` follows a mistake, and is the answer to `--help` unless the options declare that flag. */
export function parseFlags<Options extends ParseArgsOptionsConfig>(args: string[], options: Options, usage: string) {
  try {
    return nodeUtil().parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    const unknown = /^Unknown option '(.*?)'/.exec(messageOf(error))?.[1];
    if (unknown === "--help" || unknown === "-h") throw new HelpWanted(usage);
    const gap = usage.includes("\n") ? "\n" : " ";
    throw new UsageError(`${unknown ? `Unknown option ${unknown}` : messageOf(error)}.${gap}${usage}`);
  }
}

/** A subcommand's last words. It gives the exit code. */
export function say(text: string, exitCode = 0): number {
  writeOut(`${visibleText(text)}\n`);
  return exitCode;
}

export function oneOf<Word extends string>(name: string, value: string, choices: readonly Word[]): Word {
  const choice = choices.find((known) => known === value);
  if (!choice) throw new UsageError(`${name} cannot be "${value}". Choose from: ${choices.join(", ")}.`);
  return choice;
}
