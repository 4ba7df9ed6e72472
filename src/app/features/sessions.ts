// Opens, records, moves and switches sessions.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function sessions(_core: Core) {
  return { commands: {} } satisfies Feature;
}
