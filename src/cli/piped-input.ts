// Text that is piped into `pith -p`.

import { fstatSync } from "node:fs";
import { decodeText } from "../core.ts";
import { looksLikeImage } from "../shared/image.ts";
import { report } from "../shared/one-shot.ts";

/** Twice what the largest windows hold. */
const MAX_BYTES = 8 * 1024 * 1024;
const FIRST_BYTE_WAIT_MS = 3000;

/** Programs often leave stdin open and never write to it. So input that is not `required` has to begin soon. */
export async function readPipedInput(required: boolean): Promise<string> {
  if (fstatSync(0).isCharacterDevice()) return "";
  const reader = Bun.stdin.stream().getReader();
  const giveUp = (): void => {
    report(
      "Nothing came on stdin in 3 s, so going on without it. Add - to wait for it, or </dev/null to skip the wait.",
    );
    void reader.cancel();
  };
  const timer = required ? undefined : setTimeout(giveUp, FIRST_BYTE_WAIT_MS);
  const chunks: Uint8Array[] = [];
  let size = 0;
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    clearTimeout(timer);
    chunks.push(chunk.value);
    size += chunk.value.length;
    if (size > MAX_BYTES)
      throw new Error("The piped input is over 8 MB. Save it to a file, and name that in the prompt.");
  }
  clearTimeout(timer);
  const bytes = Buffer.concat(chunks);
  if (looksLikeImage(bytes))
    throw new Error("The piped input is an image. Save it to a file, and attach that as @FILE.");
  return decodeText(bytes);
}
