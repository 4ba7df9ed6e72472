// Skills in the Agent Skills format: a folder with a SKILL.md. Only the name, description and location are kept;
// the body is read when it is wanted.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { messageOf, pathsIn, type Warn } from "../../core.ts";
import { fieldText, readMarkdown, splitFrontMatter } from "../../shared/markdown-file.ts";

export interface Skill {
  name: string;
  description: string;
  filePath: string;
  /** Only the user can call it, with `/skill:name`. */
  disableModelInvocation: boolean;
}

/** Claude Code's skills need no description, and have placeholders. */
const CLAUDE_SKILLS = "/.claude/skills/";
const CLAUDE_PLACEHOLDER = /\$ARGUMENTS(?!\[)|\$\{CLAUDE_SKILL_DIR\}/g;
const MAX_DEPTH = 5;
const MAX_DESCRIPTION = 1024;

/** A folder may also be one skill's file. Of two skills with one name, the later wins. */
export function loadSkills(folders: string[], warn: Warn): Skill[] {
  const skills = new Map<string, Skill>();
  for (const path of folders.flatMap((folder) => (folder.endsWith(".md") ? folder : skillFilesIn(folder, MAX_DEPTH)))) {
    try {
      const skill = readSkill(path);
      skills.set(skill.name, skill);
    } catch (error) {
      warn(`Skipped the skill ${path}: ${messageOf(error)}`);
    }
  }
  return [...skills.values()];
}

/** The skill's line in the system prompt, unless it is hidden from the model. */
export function describeSkill({ name, description, filePath, disableModelInvocation }: Skill): string[] {
  return disableModelInvocation ? [] : [`- ${name} (${filePath}): ${description}`];
}

/** The prompt that `/skill:name request` stands for. */
export function expandSkill({ name, filePath }: Skill, request: string): string {
  const text = readMarkdown(filePath);
  if (text === undefined) throw new Error(`${filePath} is gone. Run /reload.`);
  const opening = `<skill name=${JSON.stringify(name)} location=${JSON.stringify(filePath)}>`;
  const folder = dirname(filePath);
  const fill = (placeholder: string): string => (placeholder === "$ARGUMENTS" ? request : folder);
  const { body: written } = splitFrontMatter(text);
  const filled = filePath.includes(CLAUDE_SKILLS) ? written.replace(CLAUDE_PLACEHOLDER, fill) : written;
  const body = `Its paths are relative to ${folder}.\n\n${filled}`;
  return `${opening}\n${body}\n</skill>\n\n${request}`.trim();
}

function skillFilesIn(folder: string, depth: number): string[] {
  const file = join(folder, "SKILL.md");
  if (existsSync(file)) return [file];
  if (depth === 0) return [];
  return pathsIn(folder)
    .filter((path) => !/^(\.|node_modules$)/.test(basename(path)))
    .flatMap((path) => skillFilesIn(path, depth - 1));
}

function readSkill(filePath: string): Skill {
  const { fields, body } = splitFrontMatter(readMarkdown(filePath) ?? "");
  const summary = fields.description ?? (filePath.includes(CLAUDE_SKILLS) && body.split("\n\n", 1)[0]);
  const description = fieldText(summary).slice(0, MAX_DESCRIPTION).toWellFormed();
  if (!description) throw new Error("it must start with a `description:` between two `---` lines.");
  // The name becomes a slash command, which ends at the first space.
  const name = (fieldText(fields.name) || basename(dirname(filePath))).replaceAll(" ", "-");
  // Older YAML reads `yes` and `on` as true, and people put `true` in quotes.
  const disableModelInvocation = /^(true|yes|on)$/i.test(String(fields["disable-model-invocation"]).trim());
  return { name, description, filePath, disableModelInvocation };
}
