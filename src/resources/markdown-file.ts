// Reads the Markdown files that instruct a model: context files, skills and prompt templates.

import { readText } from "../io/config-file.ts";
import { isObject, type JsonObject } from "../io/json.ts";
import { inspect } from "./files.ts";

const MAX_BYTES = 1024 * 1024;
const FRONT_MATTER = /^\s*---[ \t]*\n((?:.*\n)*?)---[ \t]*(?:\n|$)/;
const UNQUOTED_FIELD = /^([\w-]+):[ \t]+([^\s"'|>].*)$/gm;

/** With LF line ends. Undefined unless `path` is a regular file: reading a FIFO would never end. */
export function readMarkdown(path: string): string | undefined {
  const stats = inspect(path);
  if (!stats?.isFile()) return undefined;
  if (stats.size > MAX_BYTES) throw new Error("it is over 1 MB. Move the details into files that it names");
  return readText(path)?.replace(/\r\n?/g, "\n");
}

export function splitFrontMatter(text: string): { fields: JsonObject; body: string } {
  const match = FRONT_MATTER.exec(text);
  const fields = match ? parseFields(match[1] ?? "") : undefined;
  return { fields: isObject(fields) ? fields : {}, body: text.slice(match?.[0].length).trim() };
}

function parseFields(yaml: string): unknown {
  try {
    return Bun.YAML.parse(yaml);
  } catch {
    // `description: Use when: ...` is not YAML, but it is common and its meaning is plain.
    const quote = (line: string, key: string, value: string): string =>
      /^(true|false)\s*$/.test(value) ? line : `${key}: ${JSON.stringify(value)}`;
    return Bun.YAML.parse(yaml.replace(UNQUOTED_FIELD, quote));
  }
}

/** A field as one line of text, or "" when it is not text. */
export function fieldText(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value).replace(/\s+/g, " ").trim() : "";
}
