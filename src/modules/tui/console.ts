// What an extension prints would land in the middle of the live area, so it becomes lines of the transcript.

import { plainText, writeOut } from "../../core.ts";
import type { Transcript } from "./transcript.ts";

/** Returns the function that undoes it. This loads Node's streams, which is slow, so call it only for extensions. */
export function captureConsole(transcript: Transcript): () => void {
  const { stdout, stderr } = process;
  const original = { console: { ...console }, stdout: stdout.write, stderr: stderr.write };
  const write = (chunk: string | Uint8Array, ...rest: unknown[]): boolean => {
    const text = Buffer.from(chunk).toString();
    // A bare sequence, such as a notification, is meant for the terminal.
    if (plainText(text) === "") writeOut(text);
    else if (text.trim()) transcript.note(text.trimEnd());
    const done = rest.at(-1);
    if (typeof done === "function") process.nextTick(done);
    return true;
  };
  stdout.write = stderr.write = write;
  Object.assign(console, new console.Console({ stdout, stderr, colorMode: false }), { write, clear() {} });
  return () => {
    Object.assign(console, original.console);
    stdout.write = original.stdout;
    stderr.write = original.stderr;
  };
}
