// What other modules may rely on in a result of `bash`.

import type { ShownDetails } from "../shown.ts";

/** The whole text for a command that printed nothing and ended with 0. */
export const SILENT_SUCCESS = "(no output; it succeeded)";

export interface BashDetails extends ShownDetails {
  /** Missing while the command runs. */
  exitCode?: number;
  truncated?: boolean;
  fullOutputPath?: string;
  /** What goes on in the background. */
  job?: { id: number; logPath: string };
}
