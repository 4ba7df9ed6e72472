// Reading a command line, for pith itself and for the subcommands of its modules.

import { type ParseArgsOptionsConfig, parseArgs } from "node:util";
import { messageOf } from "../core.ts";

/** A mistake on the command line. pith exits with 2. */
export class UsageError extends Error {}

/** `advice` follows the mistake. */
export function parseFlags<Options extends ParseArgsOptionsConfig>(args: string[], options: Options, advice: string) {
  try {
    return parseArgs({ args, options, allowPositionals: true });
  } catch (error) {
    const unknown = /^Unknown option '(.*?)'/.exec(messageOf(error))?.[1];
    throw new UsageError(`${unknown ? `Unknown option ${unknown}` : messageOf(error)}. ${advice}`);
  }
}

export function oneOf<Word extends string>(name: string, value: string, choices: readonly Word[]): Word {
  const choice = choices.find((known) => known === value);
  if (!choice) throw new UsageError(`${name} cannot be "${value}". Choose from: ${choices.join(", ")}.`);
  return choice;
}
