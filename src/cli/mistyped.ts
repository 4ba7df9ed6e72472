// A word that was meant as a subcommand must not go to a model as a paid prompt.

import { nearestWord, type Pith, shellQuote } from "../core.ts";
import { flagsOf } from "../shared/flags.ts";
import { UsageError } from "../shared/usage.ts";

/** What other agents, or a build of pith with more modules, take as a subcommand. */
const USUAL_COMMANDS = `acp agent audit auth chat completion config configure doctor exec guide init install list login
  logout ls mcp models plugin remove review run serve sessions setup status undo uninstall update upgrade`.split(/\s+/);
/** A longer line reads as a sentence, `pith update the changelog`, unless it goes on like `pith plugin install x`. */
const MAX_COMMAND_WORDS = 2;
const SECOND_WORDS = ["add", "install", "remove", "uninstall"];
/** Shorter words are too near to each other: `lint` is no slip for `list`. Only swapped letters count there. */
const MIN_TYPO_LENGTH = 5;

export function refuseMistypedCommand(pith: Pith, words: string[]): void {
  const [first = "", second = ""] = words;
  if (words.length > MAX_COMMAND_WORDS && !SECOND_WORDS.includes(second)) return;
  const alike = [...pith.registered.subcommands.byName().keys()].filter((name) => name[0] === first[0]);
  const letters = (word: string): string => [...word].sort().join("");
  const isSwapped = (name: string): boolean => letters(name) === letters(first);
  const near = first.length >= MIN_TYPO_LENGTH ? nearestWord(first, alike) : alike.find(isSwapped);
  // `pith help` alone never comes here, and `pith help me` is a prompt.
  const meant = first !== "help" && Object.hasOwn(flagsOf(pith), first) ? `--${first}` : near;
  if (!meant && !USUAL_COMMANDS.includes(first)) return;
  const advice = meant ? `Did you mean pith ${meant}?` : "See pith --help.";
  const asPrompt = `pith -- ${shellQuote(words.join(" "))}`;
  throw new UsageError(`pith has no command "${first}". ${advice} To send it as a prompt, run: ${asPrompt}`);
}
