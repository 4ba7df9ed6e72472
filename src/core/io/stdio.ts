// Standard output and error. `process.stdout` loads Node's streams, which takes longer than the rest of a short run.

import { writeSync } from "node:fs";
import { codeOf } from "./values.ts";

export function writeOut(text: string): void {
  writeAll(1, text);
}

export function writeErr(text: string): void {
  writeAll(2, text);
}

/** Returns once the text is out, so exiting loses nothing. A reader that has left, such as `head`, is no error. */
function writeAll(fd: number, text: string): void {
  const bytes = Buffer.from(text);
  for (let written = 0; written < bytes.length; ) {
    try {
      written += writeSync(fd, bytes, written);
    } catch (error) {
      if (codeOf(error) === "EPIPE" || codeOf(error) === "EIO") return;
      if (codeOf(error) !== "EAGAIN") throw error;
      Bun.sleepSync(1);
    }
  }
}
