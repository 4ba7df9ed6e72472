// The layer between the tools and the machine. What comes up through it is masked before anything can cut, log or diff
// it, and on the way down a mask becomes the real value again.

import type { Operations } from "../../core.ts";
import { maskFile, STANDS_IN, unmaskFile } from "./file-masks.ts";
import { maskingPipeTo } from "./kept-log.ts";
import { ANY_MASK, fromBytes, MaskedStream } from "./masker.ts";
import type { Secrets } from "./secrets.ts";

const SNIFFED_BYTES = 8192;
const MASK_START = "[masked key";

export function maskedOperations(inner: Operations, secrets: () => Secrets): Operations {
  function secretsFor(path: string): Secrets {
    secrets().places.learnIfSecret([path]);
    return secrets();
  }

  function withTypedSecrets(text: string): string {
    return text.replace(ANY_MASK, (mask) => fromBytes(secrets().typed.get(mask) ?? mask));
  }

  return {
    ...inner,
    async spawn(request) {
      const { masker } = secrets();
      secrets().beforeCommand(request.command);
      const stream = new MaskedStream(masker, request.onOutput);
      const running = await inner.spawn({
        ...request,
        command: withTypedSecrets(request.command),
        env: secrets().withoutProviderKeys(request.env),
        onOutput: (chunk) => stream.add(chunk),
      });
      // This is attached before the caller can wait for the exit, so the caller has all output by then.
      running.exited.then(
        () => stream.end(),
        () => {},
      );
      const [type, keep] = [running.type?.bind(running), running.keep?.bind(running)];
      if (type) running.type = (keys) => type(withTypedSecrets(keys));
      if (keep) running.keep = (logPath) => keep(maskingPipeTo(logPath, masker));
      return running;
    },
    async readFile(path) {
      const content = await inner.readFile(path);
      if (!isText(content)) return content;
      return Buffer.from(maskFile(secretsFor(path), path, content.toString("latin1")), "latin1");
    },
    async *readChunks(path) {
      const ready: Buffer[] = [];
      const stream = new MaskedStream(secretsFor(path).masker, (chunk) => {
        if (chunk.includes(MASK_START)) secrets().noteMasks(path, chunk.toString("latin1"));
        ready.push(chunk);
      });
      let isMasked: boolean | undefined;
      for await (const chunk of inner.readChunks(path)) {
        isMasked ??= isText(chunk);
        if (isMasked) stream.add(chunk);
        yield* isMasked ? ready.splice(0) : [chunk];
      }
      stream.end();
      yield* ready;
    },
    async writeFile(path, bytes) {
      const content = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
      // UTF-16 is masked only in the tool's result, so its masks cannot be turned back. This finds either byte order.
      if (content.includes([...MASK_START].join("\0"))) throw new Error(`${STANDS_IN} Change a UTF-16 file with edit.`);
      // An edit may have damaged every mask, so it is looked at even if none is left.
      const mayDamage = secrets().oldTexts.get(path)?.some(fitsInsideAMask);
      if (!content.includes(MASK_START) && !mayDamage) return inner.writeFile(path, bytes);
      const present = (await inner.stat(path)) ? (await inner.readFile(path)).toString("latin1") : "";
      const restored = unmaskFile(secretsFor(path), path, present, content.toString("latin1"));
      return inner.writeFile(path, Buffer.from(restored, "latin1"));
    },
  };
}

function fitsInsideAMask(text: string): boolean {
  return /^\[?[a-z\d ]*\]?$/.test(text);
}

function isText(start: Buffer): boolean {
  return !start.subarray(0, SNIFFED_BYTES).includes(0);
}
