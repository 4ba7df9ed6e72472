// The text that the user and the project keep for the model: context files, skills and prompt templates.

import { join } from "node:path";
import type { Pith } from "../../core/app/app.ts";
import type { Dispose, SourceInfo } from "../../core/app/registry.ts";
import { isWithin } from "../../core/io/paths.ts";
import { type ContextFile, describeContextFile, loadContextFiles } from "./context-files.ts";
import { offerFolderInstructions, tellChangedSections } from "./later-instructions.ts";
import { expandSkill, loadSkills, type Skill } from "./skills.ts";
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
  let commands: Dispose[] = [];

  function sourceInfo(path: string): SourceInfo {
    const isOwn = [place.home, join(place.userHome, ".agents")].some((folder) => isWithin(path, folder));
    return { path, scope: isOwn ? "user" : "project" };
  }

  function load(): void {
    const inConfig = (name: string): string[] => pith.configFolders().map((folder) => join(folder, name));
    const [ownSkills = "", ...projectSkills] = inConfig("skills");
    const [ownShared = "", ...shared] = [place.userHome, ...pith.trustedFolders].map((folder) =>
      join(folder, ".agents/skills"),
    );
    contextFiles = options.noContextFiles ? [] : loadContextFiles(place.home, place.cwd, ui.warn);
    skills = options.noSkills
      ? []
      : loadSkills([...new Set([ownShared, ownSkills, ...shared, ...projectSkills])], ui.warn);
    for (const dispose of commands) dispose();
    commands = loadTemplates(inConfig("prompts"), ui.warn).map(({ name, description, path, body }) => {
      const expand = (args: string): string => expandTemplate(body, args);
      return pith.registerCommand(name, { description, source: "prompt", sourceInfo: sourceInfo(path), expand });
    });
    for (const skill of skills) {
      const command = {
        description: skill.description,
        source: "skill",
        sourceInfo: sourceInfo(skill.filePath),
      } as const;
      commands.push(
        pith.registerCommand(`skill:${skill.name}`, { ...command, expand: (args) => expandSkill(skill, args) }),
      );
    }
    // A resumed session would otherwise keep in its prompt what the user has now turned off.
    if (options.noContextFiles || options.noSkills) pith.prefix.renew();
  }

  function describeSkills(): string {
    const offered = skills.filter((skill) => !skill.disableModelInvocation);
    return list(
      ABOUT_SKILLS,
      offered.map(({ name, description, filePath }) => `- ${name} (${filePath}): ${description}`),
    );
  }

  pith.registerFlag("no-skills", { type: "boolean", description: "do not look for skills" });
  pith.registerFlag("no-context-files", { type: "boolean", description: "do not look for AGENTS.md or CLAUDE.md" });
  pith.registerSection("project_context", () => list(ABOUT_CONTEXT, contextFiles.map(describeContextFile)), "early");
  pith.registerSection("skills", describeSkills, "early");
  pith.on("load", load, "early");
  pith.on("before_agent_start", ({ systemPrompt }) => tellChangedSections(pith, systemPrompt), "late");
  if (!options.noContextFiles) offerFolderInstructions(pith, () => contextFiles);
}

function list(heading: string, items: string[]): string {
  return items.length > 0 ? [heading, ...items].join("\n") : "";
}
