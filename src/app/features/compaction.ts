// Keeps the context inside the window.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function compaction(_core: Core) {
  return { commands: {} } satisfies Feature;
}
