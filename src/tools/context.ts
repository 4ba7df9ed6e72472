// What the four tools are built from.

import type { ToolResult } from "../agent/types.ts";
import type { Operations } from "./operations.ts";
import type { Jobs } from "./shell/jobs.ts";

export interface ToolContext {
  operations: Operations;
  jobs: Jobs;
  /** Where long output and the logs of background jobs go. */
  logFolder: string;
  /** The most that one result may hold. It is asked for at each call, because the model can change. */
  outputBytes(): number;
  /** For a command that names no timeout. */
  timeoutSeconds(): number;
  /** The last word before a file is touched. It refuses by throwing. */
  checkPath?(toolCallId: string, canonicalPath: string): void;
}

export function withDetails<Details>(text: string, details: Details): ToolResult<Details> {
  return { content: [{ type: "text", text }], details };
}
