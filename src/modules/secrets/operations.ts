// The layer between the tools and the machine. What comes up through it is masked before anything can cut, log or diff
// it. So `edit` works on `KEY=[masked key 1a2b3c]`, and on the way down the mask becomes the real value again.

import type { Operations } from "../../core.ts";
import { ANY_MASK, fromBytes, MaskedStream, type Masker, type Originals } from "./masker.ts";
import type { Secrets } from "./secrets.ts";

export const MASK_REFUSAL =
  "It holds a [masked key], which only stands for the real one. Keep a mask in the file that has it, exactly as it is. " +
  "A command can use the real value through its variable or its file.";
const SNIFFED_BYTES = 8192;

export function maskedOperations(inner: Operations, secrets: () => Secrets): Operations {
  function maskerFor(path: string): Masker {
    secrets().places.learnIfSecret([path]);
    return secrets().masker;
  }

  /** Only the masks that the file has now, and those of what the user typed, can be turned back. */
  async function withOriginals(path: string, content: Buffer): Promise<Buffer> {
    const present = (await inner.stat(path)) ? (await inner.readFile(path)).toString("latin1") : "";
    const originals: Originals = new Map();
    maskerFor(path).maskBytes(present, originals);
    const restored = content.toString("latin1").replace(ANY_MASK, (mask) => {
      const original = originals.get(mask) ?? (present.includes(mask) ? mask : secrets().typed.get(mask));
      if (original === undefined) throw new Error(`Nothing was written. ${MASK_REFUSAL}`);
      return original;
    });
    return Buffer.from(restored, "latin1");
  }

  return {
    ...inner,
    async spawn(request) {
      const { places, masker, typed } = secrets();
      places.learnFilesNamedIn(request.command);
      const command = request.command.replace(ANY_MASK, (mask) => fromBytes(typed.get(mask) ?? mask));
      const stream = new MaskedStream(masker, request.onOutput);
      const env = secrets().withoutProviderKeys(request.env);
      const running = await inner.spawn({ ...request, command, env, onOutput: (chunk) => stream.add(chunk) });
      // This is attached before the caller can wait for the exit, so the caller has all output by then.
      running.exited.then(
        () => stream.end(),
        () => {},
      );
      return running;
    },
    async readFile(path) {
      const content = await inner.readFile(path);
      if (!isText(content)) return content;
      const [masker, bytes] = [maskerFor(path), content.toString("latin1")];
      const spans = masker.find(bytes);
      return spans.length > 0 ? Buffer.from(masker.maskBytes(bytes, undefined, spans), "latin1") : content;
    },
    async *readChunks(path) {
      const ready: Buffer[] = [];
      const stream = new MaskedStream(maskerFor(path), (chunk) => ready.push(chunk));
      let isMasked: boolean | undefined;
      for await (const chunk of inner.readChunks(path)) {
        isMasked ??= isText(chunk);
        if (isMasked) stream.add(chunk);
        yield* isMasked ? ready.splice(0) : [chunk];
      }
      stream.end();
      yield* ready;
    },
    async writeFile(path, bytes, ...rest) {
      const content = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      // UTF-16 is masked only in the tool's result, so its masks cannot be turned back.
      if (content.includes("[masked key", 0, "utf16le") || content.includes(Buffer.from("\0[\0m\0a\0s\0k\0e\0d\0 \0k")))
        throw new Error(`Nothing was written. ${MASK_REFUSAL}`);
      return inner.writeFile(
        path,
        content.includes("[masked key") ? await withOriginals(path, content) : bytes,
        ...rest,
      );
    },
  };
}

function isText(start: Buffer): boolean {
  return !start.subarray(0, SNIFFED_BYTES).includes(0);
}
