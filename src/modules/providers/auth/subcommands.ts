// `pith login [provider] [--key | --browser | --device]` and `pith logout [provider]`.

import { stdin } from "node:process";
import type { Env } from "../../../core.ts";
import { runDialogue } from "../../../shared/oauth/dialogue.ts";
import { HelpWanted, UsageError } from "../../../shared/usage.ts";
import type { AllModels } from "../models.ts";
import { METHODS, type Method, methodsOf, signIn, signOut } from "./sign-in.ts";

export async function login(args: string[], models: AllModels, env: Env): Promise<number> {
  const flagged = METHODS.find((method) => args.includes(`--${method}`));
  const rest = args.filter((arg) => arg !== `--${flagged}`);
  const name = nameIn(rest, "pith login [provider] [--key | --browser | --device]");
  const method = flagged ?? (name && !stdin.isTTY ? methodWithoutTerminal(models, name) : undefined);
  return runDialogue((ask) => signIn(models, ask, env, name, method));
}

export async function logout(args: string[], models: AllModels): Promise<number> {
  const name = nameIn(args, "pith logout [provider]");
  return runDialogue((ask) => signOut(models, ask, name));
}

/** The message never repeats an argument: a second one is probably a key. */
function nameIn(args: string[], usage: string): string | undefined {
  if (args[0] === "--help" || args[0] === "-h") throw new HelpWanted(`Usage: ${usage}`);
  if (args.length > 1 || args[0]?.startsWith("-")) throw new UsageError(`Usage: ${usage}`);
  return args[0];
}

/** What is piped in for a vendor is its key. */
function methodWithoutTerminal(models: AllModels, name: string): Method | undefined {
  return models.requireConfig(name).keyVariables?.length ? "key" : methodsOf(models, name)[0];
}
