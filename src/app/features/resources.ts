// Reads what the user and the project have on disk: settings, context files, skills and prompt templates.
// It starts first, because every other feature needs `core.settings` and `core.trusted`.

import { join, resolve } from "node:path";
import { Type } from "@sinclair/typebox";
import { type ContextFile, loadContextFiles } from "../../resources/context-files.ts";
import { readMarkdown } from "../../resources/markdown-file.ts";
import { type Places, projectConfigFolder, projectSkillFolders, SHARED_SKILLS } from "../../resources/project.ts";
import { VALUE_RULES } from "../../resources/settings.ts";
import {
  assignSetting,
  mergeSettings,
  readSettings,
  type SettingsFile,
  saveSetting,
  settingAt,
} from "../../resources/settings-file.ts";
import { expandSkill, loadSkills, type Skill } from "../../resources/skills.ts";
import { promptSections } from "../../resources/system-prompt.ts";
import { expandTemplate, loadTemplates, type Template } from "../../resources/templates.ts";
import type { Core } from "../core.ts";
import { command, type Feature, type SlashCommand } from "../feature.ts";
import { folderInstructions } from "./resources/folder-instructions.ts";
import { askForTrust, decideTrust } from "./resources/trust.ts";

interface Loaded {
  contextFiles: ContextFile[];
  skills: Skill[];
  templates: Template[];
  systemPrompt?: string;
  appendSystemPrompt?: string;
}

export interface SettingsView {
  settings: Core["settings"];
  /** Where `set_setting` saves. */
  file: string;
  keys: { key: string; value: unknown; expected: string; choices?: readonly unknown[] }[];
}

export function resources(core: Core) {
  const { options } = core;
  const places = { cwd: options.cwd, home: options.home, userHome: options.env.HOME ?? options.home };
  const userFile = join(options.home, "settings.json");
  const warn = (problem: string): void => core.ui.notify(problem, "warning");
  let loaded: Loaded = { contextFiles: [], skills: [], templates: [] };
  /** As it was when it was trusted: reading it again would need that check again. */
  let projectSettings: SettingsFile | undefined;

  async function load(): Promise<void> {
    core.trusted = await decideTrust(core, places);
    const project = core.trusted ? projectConfigFolder(places) : undefined;
    projectSettings = project ? readSettings(join(project, "settings.json"), warn) : undefined;
    core.settings = mergeSettings(readSettings(userFile, warn), projectSettings, warn);
    core.settings.sandbox = options.sandbox ?? core.settings.sandbox;

    const skillFolders = [join(places.userHome, SHARED_SKILLS), join(options.home, "skills")];
    if (core.trusted) skillFolders.push(...projectSkillFolders(places));
    if (project) skillFolders.push(join(project, "skills"));
    const promptFolders = [options.home, project].flatMap((folder) => (folder ? join(folder, "prompts") : []));
    loaded = {
      contextFiles: options.noContextFiles ? [] : loadContextFiles(options.home, options.cwd, warn),
      skills: options.noSkills ? [] : loadSkills(skillFolders, warn),
      templates: loadTemplates(promptFolders, warn),
      systemPrompt: textOrFile(options.cwd, options.systemPrompt),
      appendSystemPrompt: textOrFile(options.cwd, options.appendSystemPrompt),
    };
    // A resumed session would otherwise keep in its prompt what the user has now turned off.
    if (options.noContextFiles || options.noSkills) core.prefix.renew();
  }

  async function reload(): Promise<void> {
    if (core.busy) core.ui.notify("pith will reload when this run ends.");
    while (core.busy) await core.idle();
    await core.work(async () => {
      for (const feature of core.features) await feature.reload?.();
      core.prefix.renew();
    });
    core.ui.notify("Reloaded settings, context files, skills, prompts and extensions.");
  }

  async function trust(): Promise<void> {
    if (await askForTrust(core, places)) await reload();
  }

  function getSettings(): SettingsView {
    const keys = [...VALUE_RULES].map(([key, { expected, choices }]) => {
      return { key, value: settingAt(core.settings, key), expected, choices };
    });
    return { settings: core.settings, file: userFile, keys };
  }

  async function setSetting({ key, value }: { key: string; value: unknown }): Promise<void> {
    await saveSetting(userFile, key, value);
    const quietly = (): void => {};
    const merged = mergeSettings(readSettings(userFile, quietly), projectSettings, quietly);
    assignSetting(core.settings, key, settingAt(merged, key));
    if (key === "steeringMode") core.agent.steering.mode = merged.steeringMode;
    if (key === "followUpMode") core.agent.followUps.mode = merged.followUpMode;
    if (projectSettings?.values.has(key)) warn(`Saved, but ${projectSettings.path} also sets "${key}".`);
  }

  return {
    ...folderInstructions(core, () => loaded.contextFiles),
    start: load,
    reload: load,
    promptSections: () =>
      promptSections({ ...loaded, cwd: options.cwd, date: core.session.header.timestamp.slice(0, 10) }),
    slashCommands: (): SlashCommand[] => [
      {
        name: "reload",
        description: "Read settings, context files, skills, prompts and extensions again",
        run: reload,
      },
      { name: "trust", description: "Decide whether this project's .pith folder and skills load", run: trust },
      ...expansions(loaded, places),
    ],
    commands: {
      get_settings: command({}, getSettings),
      set_setting: command({ key: Type.String(), value: Type.Unknown() }, setSetting),
      reload: command({}, reload),
    },
  } satisfies Feature;
}

function expansions({ templates, skills }: Loaded, { home, userHome }: Places): SlashCommand[] {
  const own = [join(home, "/"), join(userHome, ".agents/")];
  const sourceInfo = (path: string): SlashCommand["sourceInfo"] => {
    return { path, scope: own.some((folder) => path.startsWith(folder)) ? "user" : "project" };
  };
  return [
    ...templates.map(({ name, description, path, body }): SlashCommand => {
      const expand = (args: string): string => expandTemplate(body, args);
      return { name, description, source: "prompt", sourceInfo: sourceInfo(path), expand };
    }),
    ...skills.map((skill): SlashCommand => {
      const { name, description, filePath } = skill;
      const expand = (args: string): string => expandSkill(skill, args);
      return { name: `skill:${name}`, description, source: "skill", sourceInfo: sourceInfo(filePath), expand };
    }),
  ];
}

function textOrFile(cwd: string, given: string | undefined): string | undefined {
  if (!given) return given;
  const text = readMarkdown(resolve(cwd, given));
  // A mistyped path would otherwise be the model's only instruction.
  if (text === undefined && /^\S+\.(md|txt)$/.test(given)) throw new Error(`There is no prompt file at ${given}.`);
  return text?.trim() ?? given;
}
