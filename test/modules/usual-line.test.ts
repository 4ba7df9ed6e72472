// The shortcut for the usual command lines must never read one differently from the full reader.

import { expect, test } from "bun:test";
import { parseCommandLine } from "../../src/cli/arguments.ts";
import { readUsualLine } from "../../src/cli/usual-line.ts";
import { flagsOf } from "../../src/shared/flags.ts";

const WORDS = ["-p", "-c", "-pc", "--print", "--model", "--model=m", "--session", "--", "-", "-x", "", "m", "Fix it"];

test("every line of three words that the shortcut takes is read as the full reader does", () => {
  const lines = WORDS.flatMap((first) => WORDS.flatMap((second) => WORDS.map((third) => [first, second, third])));
  const taken = lines.filter((line) => readUsualLine(line));
  expect(taken).toContainEqual(["--model", "m", "Fix it"]);
  for (const line of taken) expect(readUsualLine(line)).toEqual(parseCommandLine(line, flagsOf()));
});

test("a first word that may be a subcommand is left to the full reader", () => {
  expect(readUsualLine(["undo", "-p"])).toBeUndefined();
});
