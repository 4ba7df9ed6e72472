// All that the extension system needs from the program that runs it.

import type { ExtensionActions, ExtensionAPI, ExtensionContext } from "./types.ts";

export interface ExtensionHost {
  actions: ExtensionActions & Pick<ExtensionAPI, "registerProvider" | "unregisterProvider">;
  context: ExtensionContext;
  /** Where `getAgentDir()` points. */
  home: string;
  /** How long a handler may keep pith waiting. */
  timeoutMs(): number;
  /** True while the clock is stopped, because a handler may be waiting for the user. */
  clockStopped(): boolean;
  /** A new tool starts out active, also after `setActiveTools`. */
  toolAdded(name: string): void;
  report(extensionPath: string, event: string, error: string): void;
}
