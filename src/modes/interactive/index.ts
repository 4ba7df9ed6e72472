// The terminal UI.

import type { App } from "../../app/app.ts";

export interface Opening {
  /** The prompt and the `@file` arguments of the command line, to send at once. */
  message: string;
  files: string[];
  /** `-r`: begin in the session picker. */
  pickSession: boolean;
}

/** Resolves with the exit code when the user quits. The caller closes the app. */
export async function runInteractive(_app: App, _opening: Opening): Promise<number> {
  throw new Error("The terminal UI is not built yet. Use -p.");
}
