// Binds extensions to the orchestrator.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function extensions(_core: Core) {
  return { commands: {} } satisfies Feature;
}
