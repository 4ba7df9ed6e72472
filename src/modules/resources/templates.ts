// Prompt templates: `prompts/review.md` becomes `/review`, and its arguments fill the placeholders.

import { basename } from "node:path";
import { messageOf, pathsIn, type Warn } from "../../core.ts";
import { fieldText, readMarkdown, splitFrontMatter } from "./markdown-file.ts";

export interface Template {
  name: string;
  description: string;
  path: string;
  body: string;
}

/** `$1`, `$@` or `$ARGUMENTS`; or one of those in braces, with `:-default` or `:start:length`. `$100` is a price. */
const PLACEHOLDER = /\$([1-9](?![.,]?\d)|@|ARGUMENTS)|\$\{([1-9]\d*|@|ARGUMENTS)(?::-([^}]*)|:(\d+)(?::(\d+))?)?\}/g;
/** A quote counts only around a whole argument, so the apostrophe in `doesn't` is text. */
const ARGUMENT = /(["'])((?:\\\1|(?!\1)[\s\S])*)\1(?=\s|$)|\S+/g;

/** Of two templates with one name, the one from the later folder wins. */
export function loadTemplates(folders: string[], warn: Warn): Template[] {
  const templates = new Map<string, Template>();
  for (const path of folders.flatMap(pathsIn).filter((path) => /\/[^./][^/]*\.md$/.test(path))) {
    try {
      const { fields, body } = splitFrontMatter(readMarkdown(path) ?? "");
      const name = basename(path, ".md").replaceAll(" ", "-");
      const summary = fieldText(fields.description) || fieldText(body.split("\n", 1)[0]).slice(0, 80);
      const description = `${hintOf(fields["argument-hint"])} ${summary}`.trim();
      if (body) templates.set(name, { name, description, path, body });
    } catch (error) {
      warn(`Skipped the prompt template ${path}: ${messageOf(error)}`);
    }
  }
  return [...templates.values()];
}

/** Fills in one pass, so a `$1` inside an argument stays text. What no placeholder takes follows the body. */
export function expandTemplate(body: string, typed: string): string {
  if (body.search(PLACEHOLDER) < 0) return `${body}\n\n${typed}`.trim();
  const args = splitArguments(typed);
  let taken = 0;
  function take(first: number, count = Infinity): string {
    taken = Math.max(taken, first + count);
    return args.slice(first, first + count).join(" ");
  }
  function fill(_: string, bare?: string, braced?: string, fallback = "", start?: string, length?: string): string {
    const position = Number(bare ?? braced);
    if (position) return take(position - 1, 1) || fallback;
    if (start) return take(Math.max(Number(start) - 1, 0), length ? Number(length) : undefined);
    const all = take(0);
    // Several arguments stay as they were typed: pasted code needs its quotes and line breaks.
    return (args.length > 1 ? typed.trim() : all) || fallback;
  }
  const filled = body.replace(PLACEHOLDER, fill);
  return taken < args.length ? `${filled}\n\n${take(taken)}` : filled;
}

export function splitArguments(typed: string): string[] {
  return Array.from(typed.matchAll(ARGUMENT), ([word, quote, quoted = ""]) =>
    quote ? quoted.replaceAll(`\\${quote}`, () => quote) : word,
  );
}

/** YAML reads the usual hint `[focus]` as a list. */
function hintOf(field: unknown): string {
  return Array.isArray(field) ? `[${field.join(", ")}]` : fieldText(field);
}
