// Prompt templates: `prompts/review.md` becomes `/review`, and its arguments fill the placeholders.

import { basename, relative } from "node:path";
import { messageOf, pathsIn, type Warn } from "../../core.ts";
import { fieldText, readMarkdown, splitFrontMatter } from "../../shared/markdown-file.ts";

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

const CLAUDE_COMMANDS = "/.claude/commands";

/** A folder may also be one template's file. Of two templates with one name, the later wins. */
export function loadTemplates(folders: string[], warn: Warn): Template[] {
  const templates = new Map<string, Template>();
  for (const [name, path] of folders.flatMap(templateFilesIn)) {
    try {
      const content = readMarkdown(path);
      if (content === undefined) continue;
      const { fields, body: text } = splitFrontMatter(content);
      if (!text) throw new Error("it has no text to send. Write the prompt beneath any front matter.");
      const body = path.includes(`${CLAUDE_COMMANDS}/`) ? fromClaudeSyntax(text) : text;
      const summary = fieldText(fields.description) || fieldText(body.split("\n", 1)[0]).slice(0, 80);
      const description = `${hintOf(fields["argument-hint"])} ${summary}`.trim();
      templates.set(name, { name, description, path, body });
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

/** Only Claude Code's folder may have subfolders: `git/push.md` in it becomes `/git:push`. */
function templateFilesIn(folder: string): [name: string, path: string][] {
  const nameOf = (path: string): string => path.slice(0, -".md".length).replaceAll(" ", "-").replaceAll("/", ":");
  if (folder.endsWith(".md")) return [[nameOf(basename(folder)), folder]];
  const paths = pathsIn(folder);
  if (folder.endsWith(CLAUDE_COMMANDS))
    paths.push(...paths.flatMap(pathsIn), ...paths.flatMap(pathsIn).flatMap(pathsIn));
  return paths.filter((path) => /\/[^./][^/]*\.md$/.test(path)).map((path) => [nameOf(relative(folder, path)), path]);
}

/**
 * Claude Code counts `$ARGUMENTS[N]` from 0, and `$N` too in a command that uses `$0`. It runs !`command` before it
 * sends the text. Here the model is asked to run it, so that the sandbox and the rules apply.
 */
function fromClaudeSyntax(body: string): string {
  const fromZero = /\$0(?![.,]?\d)/.test(body) ? /\$ARGUMENTS\[(\d+)\]|\$(\d)(?![.,]?\d)/g : /\$ARGUMENTS\[(\d+)\]/g;
  return body
    .replace(fromZero, (_, index, digit) => `\${${Number(index ?? digit) + 1}}`)
    .replace(/(?<=^|\s)!(`[^`\n]+`)/g, "(run $1 to see this)");
}

/** YAML reads the usual hint `[focus]` as a list. */
function hintOf(field: unknown): string {
  return Array.isArray(field) ? `[${field.join(", ")}]` : fieldText(field);
}
