// Context files: a project's standing instructions for the model. They are text, so they load without trust.
//
// That is why only instruction files are ever read here. A cloned repository could link its AGENTS.md to a private key,
// or import `@.env`, and either would then go to the provider.

import { existsSync, realpathSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import {
  canonicalPath,
  expandHome,
  foldersDownTo,
  isTooWide,
  isWithin,
  messageOf,
  type Pith,
  statsOf,
} from "../../core.ts";
import { readMarkdown } from "../../shared/markdown-file.ts";
import { matchingRule } from "../../shared/rules.ts";

export interface ContextFile {
  path: string;
  content: string;
}

const INSTRUCTION_FILE = /(\.md|\.mdc|\.markdown|rules|\/README)$/i;
const MAX_IMPORT_DEPTH = 5;
/** A block that is never closed runs to the end, which also keeps the search from starting over at each line. */
const FENCED_CODE = /(?<=^|\n)[ \t]*(`{3,}(?=[^`\n]*\n)|~{3,})[\s\S]*?(\n[ \t]*\1|$)/g;
const SPAN_OR_COMMENT = /`[^`\n]+`|<!--[\s\S]*?(-->|$)/g;
/** `@path` at the start of a word, also in brackets, quotes or bold, without the punctuation that follows it. */
const IMPORT = /(?<=^|[\s(["'*_])@((?:\\ |\S)*[^\s.,;:!?)\]"'*_])/g;
/** The rest of `@rules.md#tests` or `[@rules.md](rules.md)`. */
const AFTER_THE_NAME = /(?<=\.md)[#\]].*/;
const NOT_INCLUDED = "(Not included here. Read this file when it bears on the task.)";

/** The global file, then those of each folder from the root down to the working folder: the most specific comes last. */
export function loadContextFiles(pith: Pith): ContextFile[] {
  const files = [pith.place.home, ...foldersDownTo(pith.place.cwd)].flatMap((folder) => contextFilesIn(pith, folder));
  // A worktree inside its own repository would otherwise bring the same text twice.
  const keys = files.map(({ path, content }) => (content === NOT_INCLUDED ? path : content));
  return files.filter((_, index) => keys.indexOf(keys[index] ?? "") === index);
}

/** The folders below `cwd` that lead to `path`, outermost first. Packages bring no instructions. */
export function subfoldersOn(cwd: string, path: string): string[] {
  return foldersDownTo(resolve(cwd, path)).filter(
    (folder) => isWithin(folder, cwd) && folder !== cwd && !folder.includes("node_modules", cwd.length),
  );
}

/** AGENTS.md or else CLAUDE.md and .claude/CLAUDE.md, then CLAUDE.local.md. Each is followed by the files that it imports. */
export function contextFilesIn(pith: Pith, folder: string): ContextFile[] {
  const read = (name: string): ContextFile | undefined => readContextFile(pith, join(folder, name));
  // The .claude in the user's home holds what they tell Claude Code, and is no part of a project.
  const hasOwnClaude = existsSync(join(folder, ".claude")) && !isTooWide(canonicalPath(folder), pith.place.userHome);
  const forClaude = hasOwnClaude ? ["CLAUDE.md", ".claude/CLAUDE.md"] : ["CLAUDE.md"];
  const own = [read("AGENTS.md") ?? forClaude.map(read), read("CLAUDE.local.md")].flat().filter((file) => !!file);
  const seen = new Set(own.map(({ path }) => canonicalPath(path)));

  function withImports(file: ContextFile, depth: number): ContextFile[] {
    const imported = importsOf(pith, file).flatMap((path) => {
      if (seen.has(path)) return [];
      seen.add(path);
      // The user's own file may import from anywhere.
      const isInside =
        folder === pith.place.home || [pith.place.root, canonicalPath(folder)].some((top) => isWithin(path, top));
      if (!isInside) {
        pith.ui.warnOnce(`Skipped ${path}, which ${file.path} imports: it is outside the project.`);
        return [];
      }
      if (depth === MAX_IMPORT_DEPTH || !INSTRUCTION_FILE.test(path)) return [{ path, content: NOT_INCLUDED }];
      const next = readContextFile(pith, path);
      return next ? withImports(next, depth + 1) : [];
    });
    return [file, ...imported];
  }
  return own.flatMap((file) => withImports(file, 0));
}

export function describeContextFile({ path, content }: ContextFile): string {
  return `<instructions path=${JSON.stringify(path)}>\n${content}\n</instructions>`;
}

function readContextFile(pith: Pith, path: string): ContextFile | undefined {
  if (!existsSync(path)) return undefined;
  try {
    const target = realpathSync(path);
    if (!INSTRUCTION_FILE.test(target)) throw new Error(`it links to ${target}, which is not Markdown.`);
    const rule = matchingRule(pith, "deny", { name: "read", kind: "path", subject: target });
    if (rule) throw new Error(`the rule ${rule} denies it.`);
    const content = readMarkdown(path)?.trim();
    return content ? { path, content: pith.mask(content) } : undefined;
  } catch (error) {
    pith.ui.warnOnce(`Skipped ${path}: ${messageOf(error)}`);
  }
}

/** The canonical paths that a file imports. A word that names no file, such as `@types/node` or `@/lib`, is just a word. */
function importsOf(pith: Pith, file: ContextFile): string[] {
  if (!file.content.includes("@")) return [];
  const prose = file.content.replace(FENCED_CODE, " ").replace(SPAN_OR_COMMENT, " ");
  return [...prose.matchAll(IMPORT)].flatMap(([, word = ""]) => {
    const name = word.replace(AFTER_THE_NAME, "");
    const path = resolve(dirname(file.path), expandHome(name.replaceAll("\\ ", " "), pith.place.userHome));
    if (statsOf(path, statSync)?.isFile()) return canonicalPath(path);
    if (path.endsWith(".md")) pith.ui.warnOnce(`${file.path} imports ${name}, which does not exist.`);
    return [];
  });
}
