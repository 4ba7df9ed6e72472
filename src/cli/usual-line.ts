// A shortcut for the usual command lines, such as `pith -c` and `pith --model NAME -p "fix the test"`. The full reader
// asks every module for its flags and loads Node's parser, which together take over a millisecond.

import { flagsOf } from "../shared/flags.ts";
import { type CommandLine, SUBCOMMAND } from "./arguments.ts";

const USUAL_FLAGS = ["print", "continue", "version", "model", "thinking", "session", "no-session"];

/** Gives what the full reader would. Undefined for any other line, and for any mistake, which that reader then names. */
export function readUsualLine(args: string[]): CommandLine | undefined {
  if (SUBCOMMAND.test(args[0] ?? "")) return undefined;
  const flags = flagsOf();
  const line: CommandLine = { values: {}, words: [] };
  const rest = [...args];
  for (let arg = rest.shift(); arg !== undefined; arg = rest.shift()) {
    if (!arg.startsWith("-")) {
      line.words.push(arg);
      continue;
    }
    const name = USUAL_FLAGS.find((usual) => arg === `--${usual}` || arg.slice(1) === flags[usual]?.short);
    if (!name) return undefined;
    const value = flags[name]?.type === "boolean" || rest.shift();
    if (value === undefined || String(value).startsWith("-")) return undefined;
    line.values[name] = value;
  }
  return line;
}
