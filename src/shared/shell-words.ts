// A rough reading of shell commands. It catches slips, and is no boundary: any script or alias gets past it.

import { basename } from "node:path";

const HERE_DOCUMENT = /(<<-?\s*(["']?)(\w+)\2[^\n]*\n)(?:[^\n]*\n)*?\s*\3(?=\n|$)/g;
const SIMPLE_COMMAND = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[<>]&|[^;&|()`\n])+/gs;
const WORD = /(?:'[^']*'|"(?:\\.|[^"\\])*"|\S)+/g;
const LEAD_IN = /^(\w+=.*|sudo|env|command|exec|time|nohup|xargs|if|then|elif|else|while|until|do|!|\{)$/;

/** The parts of a line between `;`, `&&`, `|` and the like. */
export function simpleCommands(line: string): string[] {
  const parts = line.replace(HERE_DOCUMENT, "$1").match(SIMPLE_COMMAND) ?? [];
  return parts.map((part) => part.trim()).filter(Boolean);
}

/** The program and its arguments, unquoted and without what may stand before them, such as `CI=1` or `time`. */
export function wordsOf(command: string): string[] {
  const words = (command.match(WORD) ?? []).map((word) => word.replace(/["']/g, ""));
  const [program = "", ...args] = words.slice(words.findIndex((word) => !LEAD_IN.test(word)));
  return [basename(program), ...args];
}
