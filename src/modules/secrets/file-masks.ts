// How a file is edited around its secrets. `edit` and `write` work on the masked text, such as
// `KEY=[masked key 1a2b3c]`, and on the way to the disk each mask becomes its value again.
//
// A mask may also move to another file, as a test's made-up token does in a refactoring. But the model cannot see what
// it copies. So a value from a place for secrets stays in the file that has it, and none goes into prose or a template,
// where a mask is likely meant as a stand-in: `.env.example` must not get the values of `.env`.

import { TEMPLATE } from "../../shared/secrets.ts";
import { ANY_MASK, toBytes } from "./masker.ts";
import type { Secrets } from "./secrets.ts";

export const STANDS_IN = "It holds a [masked key], which only stands for the real one.";
const PROSE = /\.(md|mdx|txt|rst|adoc|log)$/i;

/** A value that the edit itself spells out, such as one that the model has just written, must stay there to be matched. */
export function maskFile(secrets: Secrets, path: string, bytes: string): string {
  const quoted = toBytes(secrets.oldTexts.get(path)?.join("\n") ?? "");
  const spans = secrets.masker.find(bytes).filter((span) => !quoted.includes(bytes.slice(...span)));
  const masked = secrets.masker.maskBytes(bytes, spans);
  secrets.noteMasks(path, masked);
  return masked;
}

/** Gives `content` with its real values, or throws. `present` is what the file holds now. Both are bytes. */
export function unmaskFile(secrets: Secrets, path: string, present: string, content: string): string {
  const { masker, typed, oldTexts } = secrets;
  const own = new Map(masker.secretsIn(present).map((secret) => [masker.maskOf(secret), secret]));
  for (const oldText of oldTexts.get(path) ?? []) {
    const damaged = own.keys().find((mask) => mask !== oldText && mask.includes(oldText) && !content.includes(mask));
    if (damaged) throw new Error(`oldText also fits inside ${damaged}. Give more of the text around it, or use sed.`);
  }

  const literals = new Set(present.match(ANY_MASK));
  function originalOf(mask: string): string {
    if (literals.has(mask)) {
      if (!own.has(mask)) return mask;
      throw new Error(`The file holds both a secret and, as plain text, its mask ${mask}. Change it with a command.`);
    }
    const original = own.get(mask) ?? typed.get(mask);
    if (original !== undefined) return original;
    const moved = masker.originals.get(mask);
    if (moved === undefined)
      throw new Error(`${STANDS_IN} ${mask} is unknown. Read its file again, and copy it exactly.`);
    // The user may have rotated a key since the model first read it. Two masks look alike, so the model may not notice.
    const newer = secrets.wasSeenIn(path, mask) && own.keys().find((other) => !content.includes(other));
    if (newer) throw new Error(`${mask} is a value that this file no longer holds. Keep its present one, ${newer}.`);
    if (secrets.mayCopy(mask, moved) && !PROSE.test(path) && !TEMPLATE.test(path)) return moved;
    throw new Error(
      `${STANDS_IN} ${mask} may not go into this file. Write a placeholder, or take the value from its variable or file.`,
    );
  }
  const used = new Set<string>();
  const restored = content.replace(ANY_MASK, (mask) => {
    const original = originalOf(mask);
    if (original !== mask) used.add(original);
    return original;
  });

  // `password: "…"` may have become `pw: "…"`, and no longer gives its value away.
  const stillFound = new Set(used.size > 0 ? masker.secretsIn(restored) : []);
  for (const secret of used.difference(stillFound)) masker.known.add(secret);
  return restored;
}
