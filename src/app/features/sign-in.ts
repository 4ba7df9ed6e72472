// Signing in and out.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function signIn(_core: Core) {
  return { commands: {} } satisfies Feature;
}
