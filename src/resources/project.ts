// Where a project keeps the resources that need its user's trust.

import { join } from "node:path";
import { canonicalPath } from "../io/paths.ts";
import { foldersDownTo, inspect } from "./files.ts";

export interface Places {
  cwd: string;
  /** PITH_HOME. */
  home: string;
  userHome: string;
}

export const SHARED_SKILLS = ".agents/skills";

/** What can run code or send data elsewhere. Skills and prompts are only text, like context files. */
const ACTIVE = ["settings.json", "mcp.json", "extensions"];
const PASSIVE = ["skills", "prompts"];

/** The project's `.pith`, unless there is none or it is the user's own. */
export function projectConfigFolder({ cwd, home }: Pick<Places, "cwd" | "home">): string | undefined {
  const folder = join(cwd, ".pith");
  return inspect(folder) && canonicalPath(folder) !== canonicalPath(home) ? folder : undefined;
}

/** Each `.agents/skills` from the repository's root down to `cwd`. Outside a repository, only that of `cwd`. */
export function projectSkillFolders({ cwd, userHome }: Places): string[] {
  const folders = foldersDownTo(cwd);
  return folders
    .slice(folders.findLastIndex((folder) => inspect(join(folder, ".git"))))
    .filter((folder) => inspect(join(folder, SHARED_SKILLS)) && canonicalPath(folder) !== canonicalPath(userHome))
    .map((folder) => join(folder, SHARED_SKILLS));
}

/** The paths that exist and stay inert until the project is trusted. */
export function projectResources(places: Places): { active: string[]; passive: string[] } {
  const folder = projectConfigFolder(places);
  const existing = (names: string[]): string[] =>
    folder ? names.map((name) => join(folder, name)).filter(inspect) : [];
  return { active: existing(ACTIVE), passive: [...existing(PASSIVE), ...projectSkillFolders(places)] };
}
