// Context files: a project's standing instructions for the model. They are text, so they load without trust.

import { existsSync, realpathSync } from "node:fs";
import { join, resolve } from "node:path";
import { foldersDownTo, isWithin, messageOf, type Warn } from "../../core.ts";
import { readMarkdown } from "./markdown-file.ts";

export interface ContextFile {
  path: string;
  content: string;
}

const NAMES = ["AGENTS.md", "CLAUDE.md"];
const INSTRUCTION_FILE = /(\.md|\.mdc|\.markdown|rules)$/i;

/** The global file, then one for each folder from the root down to `cwd`: the most specific comes last. */
export function loadContextFiles(home: string, cwd: string, warn: Warn): ContextFile[] {
  const files = [home, ...foldersDownTo(cwd)].flatMap((folder) => contextFileIn(folder, warn) ?? []);
  // A worktree inside its own repository would otherwise bring the same text twice.
  return files.filter((file, index) => files.findIndex(({ content }) => content === file.content) === index);
}

/** The folders below `cwd` that lead to `path`, outermost first. Packages bring no instructions. */
export function subfoldersOn(cwd: string, path: string): string[] {
  return foldersDownTo(resolve(cwd, path)).filter(
    (folder) => isWithin(folder, cwd) && folder !== cwd && !folder.includes("node_modules", cwd.length),
  );
}

export function contextFileIn(folder: string, warn: Warn): ContextFile | undefined {
  for (const path of NAMES.map((name) => join(folder, name))) {
    if (!existsSync(path)) continue;
    try {
      // A cloned repository could link its AGENTS.md to a private key, which would then go to the provider.
      const target = realpathSync(path);
      if (!INSTRUCTION_FILE.test(target)) throw new Error(`it links to ${target}, which is not Markdown.`);
      const content = readMarkdown(path)?.trim();
      if (content) return { path, content };
    } catch (error) {
      warn(`Skipped ${path}: ${messageOf(error)}`);
    }
  }
}

export function describeContextFile({ path, content }: ContextFile): string {
  return `<instructions path=${JSON.stringify(path)}>\n${content}\n</instructions>`;
}
