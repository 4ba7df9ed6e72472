// Reads the Markdown files that instruct a model: context files, skills and prompt templates.

import { statSync } from "node:fs";
import { isObject, type JsonObject, orUndefined, readText, statsOf } from "../core.ts";

const MAX_BYTES = 1024 * 1024;
const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
const FIELD_START = /^(?=[\w-]+:)/m;
/** YAML would drop the rest of `description: Post to #general` as a comment. */
const PROSE_WITH_HASH = /^(description|argument-hint):(?!\s*["'>|]).* #[^\s#]/;

/** With LF line ends. Undefined unless `path` is a regular file: reading a FIFO would never end. */
export function readMarkdown(path: string): string | undefined {
  const stats = statsOf(path, statSync);
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_BYTES) throw new Error("it is over 1 MB. Move the details into files that it names.");
  return readText(path)?.replace(/\r\n?/g, "\n");
}

export function splitFrontMatter(text: string): { fields: JsonObject; body: string } {
  const [whole = "", yaml = ""] = FRONT_MATTER.exec(text) ?? [];
  const fields = Object.assign({}, ...yaml.split(FIELD_START).map(parseField));
  // Prose between two rules is part of the body.
  const isProse = yaml.trim() && Object.keys(fields).length === 0;
  return { fields, body: text.slice(isProse ? 0 : whole.length).trim() };
}

/** Each field is read alone, because `description: Use when: ...` is not YAML, but is common and plain in meaning. */
function parseField(yaml: string): JsonObject {
  const field = orUndefined(() => Bun.YAML.parse(yaml));
  if (isObject(field) && !PROSE_WITH_HASH.test(yaml)) return field;
  const [, key, value] = /^([\w-]+):(.*)/s.exec(yaml) ?? [];
  return key ? { [key]: value } : {};
}

/** A field as one line of text, or "" when it is not text. */
export function fieldText(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value).replace(/\s+/g, " ").trim() : "";
}
