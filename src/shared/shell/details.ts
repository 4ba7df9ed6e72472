// What a result of `bash` holds for a display.

import type { ShownDetails } from "../shown.ts";

export interface BashDetails extends ShownDetails {
  /** Missing while the command runs. */
  exitCode?: number;
  truncated?: boolean;
  fullOutputPath?: string;
  /** What goes on in the background. */
  job?: { id: number; logPath: string };
}
