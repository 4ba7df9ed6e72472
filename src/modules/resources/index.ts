// The text that the user and the project keep for the model: context files, skills and prompt templates.

import { join } from "node:path";
import { type Dispose, isWithin, type Pith, type SlashCommand } from "../../core.ts";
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

  function load(): void {
    contextFiles = options.noContextFiles ? [] : loadContextFiles(place.home, place.cwd, ui.warn);
    skills = options.noSkills ? [] : loadSkills(skillFolders(pith), ui.warn);
    for (const dispose of commands.splice(0)) dispose();
    const promptFolders = pith.configFolders().map((folder) => join(folder, "prompts"));
    for (const { name, description, path, body } of loadTemplates(promptFolders, ui.warn)) {
      register(name, path, { description, source: "prompt", expand: (args) => expandTemplate(body, args) });
    }
    for (const skill of skills) {
      const expand = (args: string): string => expandSkill(skill, args);
      register(`skill:${skill.name}`, skill.filePath, { description: skill.description, source: "skill", expand });
    }
    // A resumed session would otherwise keep in its prompt what the user has now turned off.
    if (options.noContextFiles || options.noSkills) pith.prefix.renew();
  }

  pith.registerFlag("no-skills", { type: "boolean", description: "do not look for skills" });
  pith.registerFlag("no-context-files", { type: "boolean", description: "do not look for AGENTS.md or CLAUDE.md" });
  pith.registerSection("project_context", () => list(ABOUT_CONTEXT, contextFiles.map(describeContextFile)), "early");
  pith.registerSection("skills", () => list(ABOUT_SKILLS, skills.flatMap(describeSkill)), "early");
  pith.on("load", load, "early");
  pith.on("before_agent_start", ({ systemPrompt }) => tellChangedSections(pith, systemPrompt), "late");
  if (!options.noContextFiles) offerFolderInstructions(pith, () => contextFiles);
}

/** A later folder wins: the project's over the user's, and pith's own over the `.agents` that other programs share. */
function skillFolders(pith: Pith): string[] {
  const [own = "", ...project] = pith.configFolders();
  const shared = (folder: string): string => join(folder, ".agents");
  const folders = [shared(pith.place.userHome), own, ...pith.trustedFolders.map(shared), ...project];
  return [...new Set(folders)].map((folder) => join(folder, "skills"));
}

function list(heading: string, items: string[]): string {
  return items.length > 0 ? [heading, ...items].join("\n") : "";
}
