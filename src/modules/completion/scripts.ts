// Each script is made from what is registered, so a new flag or subcommand needs no change here.
// Where a script offers nothing, the shell completes file names.

import { type Pith, THINKING_LEVELS, writeOut } from "../../core.ts";
import { flagsOf } from "../../shared/flags.ts";
import { oneOf, parseFlags } from "../../shared/usage.ts";

/** A flag or a subcommand, and the fixed words that may follow it. */
interface Word {
  name: string;
  description: string;
  next: string[];
}

const SCRIPTS = { bash: bashScript, zsh: zshScript, fish: fishScript };

export function printScript(pith: Pith, args: string[]): number {
  const { positionals } = parseFlags(args, {}, "Usage: pith completion bash|zsh|fish");
  const shell = oneOf("The shell", positionals.join(" "), ["bash", "zsh", "fish"] as const);
  const { clients, settings, subcommands } = pith.registered;
  const choices: Record<string, readonly unknown[] | undefined> = {
    mode: ["text", ...clients.byName().keys()].filter((mode) => mode !== "tui"),
    thinking: THINKING_LEVELS,
    sandbox: settings.byName().get("sandbox")?.enum,
  };
  const flags = Object.entries(flagsOf(pith)).map(([name, { description }]) => {
    return { name: `--${name}`, description, next: choices[name]?.map(String) ?? [] };
  });
  // In a usage line, capitals stand for values, and all else is typed as it is.
  const commands = [...subcommands.byName()].map(([name, { description, usage = "" }]) => {
    return { name, description, next: usage.match(/(?<![\w-])(--)?[a-z][a-z-]*/g) ?? [] };
  });
  writeOut(SCRIPTS[shell](flags, commands));
  return 0;
}

function bashScript(flags: Word[], commands: Word[]): string {
  const names = (words: Word[]): string => words.map(({ name }) => name).join(" ");
  const cases = withNext(flags, commands).map(({ name, next }) => `    ${name}) words="${next.join(" ")}" ;;`);
  return `_pith() {
  local words
  case $3 in
${cases.join("\n")}
    *) if [[ $2 == -* ]]; then words="${names(flags)}"; elif ((COMP_CWORD == 1)); then words="${names(commands)}"; fi ;;
  esac
  COMPREPLY=($(compgen -W "$words" -- "$2"))
}
complete -o default -F _pith pith
`;
}

function zshScript(flags: Word[], commands: Word[]): string {
  const described = (words: Word[]): string => words.map((word) => `'${word.name}:${quotable(word)}'`).join(" ");
  const cases = withNext(flags, commands).map(({ name, next }) => `    ${name}) compadd -- ${next.join(" ")} ;;`);
  return `_pith() {
  local -a flags=(${described(flags)})
  local -a subcommands=(${described(commands)})
  case \${words[CURRENT - 1]} in
${cases.join("\n")}
    *) if [[ $PREFIX == -* ]]; then _describe option flags; else ((CURRENT == 2)) && _describe command subcommands || _files; fi ;;
  esac
}
compdef _pith pith
`;
}

function fishScript(flags: Word[], commands: Word[]): string {
  const values = ({ next }: Word): string => (next.length > 0 ? ` -x -a '${next.join(" ")}'` : "");
  const lines = [
    ...flags.map((flag) => `-l ${flag.name.slice(2)}${values(flag)} -d '${quotable(flag)}'`),
    ...commands.map((command) => `-n __fish_use_subcommand -a ${command.name} -d '${quotable(command)}'`),
    ...withNext([], commands).map((command) => `-n '__fish_seen_subcommand_from ${command.name}'${values(command)}`),
  ];
  return lines.map((line) => `complete -c pith ${line}\n`).join("");
}

function withNext(flags: Word[], commands: Word[]): Word[] {
  return [...flags, ...commands].filter(({ next }) => next.length > 0);
}

/** The description as it can stand between single quotes in any of the shells. */
function quotable({ description }: Word): string {
  return description.replaceAll("'", "’").replaceAll("\\", "");
}
