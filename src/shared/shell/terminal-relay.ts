// Gives a command a terminal. The terminal is opened by a small relay, which the supervisor starts like any other
// command, so both are inside the sandbox.
//
//   pith ── keys, through a named pipe ──▶ relay ◀── terminal ──▶ shell -c COMMAND
//   pith ◀── the usual output pipe ─────── relay

import { closeSync, constants, writeSync } from "node:fs";
import { openPipe } from "./output-pipe.ts";
import { ownProgram } from "./own-program.ts";
import RELAY from "./relay-entry.ts" with { type: "text" };

/** A terminal drops the rest of a longer line without a sign. */
const MAX_LINE_BYTES = process.platform === "linux" ? 4000 : 1000;
/** What a pipe takes at once on every system. */
const MAX_KEYS_BYTES = 16 * 1024;

/** The program that runs a shell's script in a terminal. */
export function inTerminal(shell: string, script: string): string[] {
  const { argv, env } = ownProgram("--terminal-relay", RELAY);
  return ["/usr/bin/env", ...Object.entries(env).map((entry) => entry.join("=")), ...argv, shell, script];
}

export class Keyboard {
  #pipe: number | undefined;

  constructor(readonly path: string) {
    // Opened for reading too, so that neither side waits for the other to open it.
    this.#pipe = openPipe(path, constants.O_RDWR | constants.O_NONBLOCK);
  }

  type(keys: string): void {
    if (this.#pipe === undefined) throw new Error("The command has ended, and takes no more input.");
    const isTooLong = keys.split(/[\r\n]/).some((line) => Buffer.byteLength(line) > MAX_LINE_BYTES);
    if (isTooLong || Buffer.byteLength(keys) > MAX_KEYS_BYTES) {
      throw new Error("Nothing was typed: that is more than a terminal takes at once. Put the text in a file.");
    }
    // The Enter key sends a carriage return, and full-screen programs know no other.
    writeSync(this.#pipe, keys.replace(/\r?\n/g, "\r"));
  }

  close(): void {
    if (this.#pipe !== undefined) closeSync(this.#pipe);
    this.#pipe = undefined;
  }
}
