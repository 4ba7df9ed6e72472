// The text that the user and the project keep for the model: context files, skills and prompt templates.

import { join } from "node:path";
import { type Dispose, isWithin, type Pith, type SlashCommand } from "../../core.ts";
import type {} from "../../shared/resource-paths.ts";
import { BUILT_IN_TEMPLATES } from "./built-in.ts";
import { type ContextFile, describeContextFile, loadContextFiles } from "./context-files.ts";
import { offerFolderInstructions, tellChangedSections } from "./later-instructions.ts";
import { describeSkill, expandSkill, loadSkills, type Skill } from "./skills.ts";
import { expandTemplate, loadTemplates } from "./templates.ts";

declare module "../../core/app/options.ts" {
  interface AppOptions {
    noSkills?: boolean;
    noContextFiles?: boolean;
  }
}

const ABOUT_CONTEXT = "Follow these instructions. Where they disagree, the later one wins.";
const ABOUT_SKILLS =
  "Skills. When a task fits one, first read its file and follow it. Its paths are relative to its folder.";

export default function resources(pith: Pith): void {
  const { options, place, ui } = pith;
  let contextFiles: ContextFile[] = [];
  let skills: Skill[] = [];
  const commands: Dispose[] = [];

  function register(name: string, path: string, command: SlashCommand): void {
    const isOwn = [place.home, join(place.userHome, ".agents")].some((folder) => isWithin(path, folder));
    commands.push(pith.registerCommand(name, { ...command, sourceInfo: { path, scope: isOwn ? "user" : "project" } }));
  }

  async function load(): Promise<void> {
    const added = await pith.fire("find_resources", { skills: [], prompts: [] });
    contextFiles = options.noContextFiles ? [] : loadContextFiles(pith);
    skills = options.noSkills ? [] : loadSkills([...added.skills, ...skillFolders(pith)], ui.warn);
    for (const dispose of commands.splice(0)) dispose();
    for (const { name, description, path, body } of loadTemplates(
      [...added.prompts, ...promptFolders(pith)],
      ui.warn,
    )) {
      register(name, path, { description, source: "prompt", expand: (args) => expandTemplate(body, args) });
    }
    for (const skill of skills) {
      const expand = (args: string): string => expandSkill(skill, args);
      register(`skill:${skill.name}`, skill.filePath, { description: skill.description, source: "skill", expand });
    }
    // A resumed session would otherwise keep in its prompt what the user has now turned off.
    if (options.noContextFiles || options.noSkills) pith.prefix.renew();
  }

  for (const { name, description, body } of BUILT_IN_TEMPLATES) {
    pith.registerCommand(
      name,
      { description, source: "prompt", expand: (args) => expandTemplate(body, args) },
      "early",
    );
  }
  pith.registerFlag("no-skills", { type: "boolean", description: "do not look for skills" });
  pith.registerFlag("no-context-files", { type: "boolean", description: "do not look for AGENTS.md or CLAUDE.md" });
  pith.registerSection("project_context", () => list(ABOUT_CONTEXT, contextFiles.map(describeContextFile)), "early");
  pith.registerSection("skills", () => list(ABOUT_SKILLS, skills.flatMap(describeSkill)), "early");
  // Late, because extensions may add to `find_resources`.
  pith.on("load", load, "late");
  pith.on("before_agent_start", ({ systemPrompt }) => tellChangedSections(pith, systemPrompt), "late");
  if (!options.noContextFiles) offerFolderInstructions(pith, () => contextFiles);
}

/** A later folder wins: the project's over the user's, and pith's own over those of other programs. */
function skillFolders(pith: Pith): string[] {
  const [own = "", ...project] = pith.configFolders();
  const ofOthers = pith.trustedFolders.flatMap((folder) => [join(folder, ".claude"), join(folder, ".agents")]);
  const folders = [join(pith.place.userHome, ".agents"), own, ...ofOthers, ...project];
  return [...new Set(folders)].map((folder) => join(folder, "skills"));
}

function promptFolders(pith: Pith): string[] {
  const [own = "", ...project] = pith.configFolders().map((folder) => join(folder, "prompts"));
  return [own, ...pith.trustedFolders.map((folder) => join(folder, ".claude/commands")), ...project];
}

function list(heading: string, items: string[]): string {
  return items.length > 0 ? [heading, ...items].join("\n") : "";
}
