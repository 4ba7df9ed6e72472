// Snapshots of the files, and their restoring.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function undo(_core: Core) {
  return { commands: {} } satisfies Feature;
}
