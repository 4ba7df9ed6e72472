// A rough reading of shell commands. It catches slips, and is no boundary: any script or alias gets past it.

import { basename } from "node:path";

const HERE_DOCUMENT = /(<<-?\s*(["']?)(\w+)\2[^\n]*\n)((?:[^\n]*\n)*?)\s*\3(?=\n|$)/g;
const SIMPLE_COMMAND = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|()`\n])+/gs;
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|\S)+/gs;
const QUOTED = /\$?'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs;
const SUBSTITUTION = /\$\(([^()]*)\)|`([^`]*)`/g;
const LEAD_IN = /^(\w+=.*|if|then|elif|else|while|until|do|!|\{)$/s;
/** Programs that take a line of shell as one argument, or on their input. */
const SHELL = /^((ba|da|z|k|fi)?sh|eval|su|ssh|watch|script|trap)$/;
/** Programs whose later words are a command. */
const WRAPPER =
  /^(sudo|doas|env|command|builtin|exec|eval|time|timeout|nice|ionice|nohup|setsid|stdbuf|flock|watch|xargs|parallel|find|busybox)$/;
/** How many words a wrapper's own options may take, and how deep commands are followed into one another. */
const MAX_OPTION_WORDS = 12;
const MAX_DEPTH = 3;

/** The parts of a line between `;`, `&&`, `|` and the like. */
export function simpleCommands(line: string): string[] {
  const parts = line.replace(HERE_DOCUMENT, "$1").match(SIMPLE_COMMAND) ?? [];
  return parts.map((part) => part.trim()).filter(Boolean);
}

/**
 * Each command that a line may run, as its program's name and its unquoted arguments. Where a wrapper's options end is
 * not known, so every possibility is listed: `nice -n 5 sh -c 'git push'` gives `git push`, but also `5 sh -c git push`.
 */
export function commandsRunBy(line: string, depth = 0): string[][] {
  const commands = simpleCommands(line).map(wordsOf).flatMap(withWrapped);
  if (depth === MAX_DEPTH) return commands;
  const shells = commands.filter(([program = ""]) => SHELL.test(program));
  const readsInput = shells.some(([, ...args]) => args.every((arg) => /^(-[^c]*$|<<)/.test(arg)));
  const printers = readsInput ? commands.filter(([program]) => program === "echo" || program === "printf") : [];
  const inner = new Set([
    ...[...shells, ...printers].flatMap(([, ...args]) => args.filter((arg) => /\s/.test(arg))),
    ...(readsInput ? line.matchAll(HERE_DOCUMENT).map((match) => match[4] ?? "") : []),
    ...simpleCommands(line).flatMap(substitutionsIn),
  ]);
  return [...commands, ...[...inner].flatMap((text) => commandsRunBy(text, depth + 1))];
}

/** Whether a program's arguments say what is run, so that its name says nothing. */
export function runsItsArguments(program: string): boolean {
  return SHELL.test(program) || WRAPPER.test(program);
}

/** Without what may stand before a program, such as `CI=1` or `then`. */
function wordsOf(command: string): string[] {
  const unquote = (_: string, single?: string, double?: string, escaped?: string): string =>
    single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? "";
  const words = (command.match(WORD) ?? []).map((word) => word.replace(QUOTED, unquote));
  return words.slice(words.findIndex((word) => !LEAD_IN.test(word)));
}

function withWrapped(words: string[]): string[][] {
  const starts = WRAPPER.test(basename(words[0] ?? "")) ? words.slice(0, MAX_OPTION_WORDS) : words.slice(0, 1);
  return starts.map((program, index) => [basename(program), ...words.slice(index + 1)]);
}

/** Those outside quotes are simple commands already, and single quotes hold none. */
function substitutionsIn(command: string): string[] {
  const doubleQuoted = [...command.matchAll(QUOTED)].flatMap((match) => match[2] ?? []);
  return doubleQuoted.flatMap((text) => [...text.matchAll(SUBSTITUTION)].map((match) => match[1] ?? match[2] ?? ""));
}
