// Settings, trust, context files, skills and prompt templates.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function resources(_core: Core) {
  return { commands: {} } satisfies Feature;
}
