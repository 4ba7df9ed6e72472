// Approvals, secret masking and the audit record.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function safety(_core: Core) {
  return { commands: {} } satisfies Feature;
}
