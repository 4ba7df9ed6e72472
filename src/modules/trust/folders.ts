// What each folder of a project brings that stays inert until it is trusted.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { canonicalPath } from "../../core/io/paths.ts";
import { type Place, projectFolders } from "../../core/io/place.ts";

export interface Bringing {
  folder: string;
  /** What can run code or send data elsewhere. An approval holds only for their exact content. */
  active: string[];
  /** Skills and prompts are only text, like context files. */
  passive: string[];
}

/** From the project's root down to the working folder. The user's own folders bring nothing. */
export function foldersNeedingTrust(place: Place): Bringing[] {
  const brought = projectFolders(place).map((folder): Bringing => {
    const existing = (parent: string, names: string[], own: string): string[] => {
      const path = join(folder, parent);
      if (!existsSync(path) || canonicalPath(path) === canonicalPath(own)) return [];
      return names.map((name) => join(path, name)).filter((one) => existsSync(one));
    };
    const active = existing(".pith", ["settings.json", "mcp.json", "extensions"], place.home);
    const shared = existing(".agents", ["skills"], join(place.userHome, ".agents"));
    return { folder, active, passive: [...existing(".pith", ["skills", "prompts"], place.home), ...shared] };
  });
  return brought.filter(({ active, passive }) => active.length + passive.length > 0);
}
