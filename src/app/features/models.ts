// Chooses the model and the thinking level.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function models(_core: Core) {
  return { commands: {} } satisfies Feature;
}
