// What auth.json holds for one provider.

import { isObject, type JsonObject } from "../../../core.ts";

/** `expires` is in milliseconds since 1970. */
export type Tokens = { type: "oauth"; access: string; refresh?: string; expires?: number };
export type Credential = { type: "api_key"; key: string } | Tokens;

export function credentialIn(file: JsonObject, name: string): Credential | undefined {
  const entry = Object.hasOwn(file, name) ? file[name] : undefined;
  const key = isObject(entry) ? entry.key : entry;
  if (typeof key === "string") return { type: "api_key", key };
  if (isObject(entry) && typeof entry.access === "string") return { ...entry, type: "oauth" } as Tokens;
}

/** The key that stands for exactly this text, even if it looks like a `$VARIABLE` or a `!command`. */
export function literal(text: string): string {
  return text.replace(/^!|\$/g, (character) => `$${character}`);
}
