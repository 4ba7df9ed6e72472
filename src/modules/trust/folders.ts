// The settings, extensions, MCP servers, skills and prompts in a project's folders, which load only if trusted.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { canonicalPath, type Place, projectFolders } from "../../core.ts";

export interface ProjectFolder {
  folder: string;
  /** The paths that can run code or send data elsewhere. An approval holds only for their exact content. */
  executable: string[];
  /** Skills and prompts are only text, like context files. */
  textOnly: string[];
}

/** From the project's root down to the working folder. The user's own `~/.pith` and `~/.agents` need no trust. */
export function foldersNeedingTrust(place: Place): ProjectFolder[] {
  const folders = projectFolders(place).map((folder): ProjectFolder => {
    const existing = (parent: string, names: string[], own: string): string[] => {
      const path = join(folder, parent);
      if (!existsSync(path) || canonicalPath(path) === canonicalPath(own)) return [];
      return names.map((name) => join(path, name)).filter((one) => existsSync(one));
    };
    const executable = [
      ...existing(".pith", ["settings.json", "mcp.json", "extensions"], place.home),
      ...existing(".", [".mcp.json"], place.home),
    ];
    const textOnly = [
      ...existing(".pith", ["skills", "prompts"], place.home),
      ...existing(".agents", ["skills"], join(place.userHome, ".agents")),
      ...existing(".claude", ["skills", "commands"], join(place.userHome, ".claude")),
    ];
    return { folder, executable, textOnly };
  });
  return folders.filter(({ executable, textOnly }) => executable.length + textOnly.length > 0);
}
