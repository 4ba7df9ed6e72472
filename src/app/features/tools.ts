// The built-in tools, the user's own commands, and background jobs.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function tools(_core: Core) {
  return { commands: {} } satisfies Feature;
}
