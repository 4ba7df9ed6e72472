// MCP servers, behind one tool.

import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function mcp(_core: Core) {
  return { commands: {} } satisfies Feature;
}
