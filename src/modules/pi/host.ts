// Pi's packages are imported once, and know of no pith. A process may hold several, one for each session of an editor.

import { AsyncLocalStorage } from "node:async_hooks";
import type { Pith, Tool } from "../../core.ts";
import type { Terminal } from "../../shared/terminal/components.ts";

/** `tools` are pith's own, from before any extension replaced one. */
type Host = { pith: Pith; tools: Tool[]; terminal?: Terminal };

export const hosts: { running: AsyncLocalStorage<Host>; latest?: Host } = { running: new AsyncLocalStorage() };

/** The pith whose tool call this is, or else the last that began to load extensions. */
export const host = (): Host => hosts.running.getStore() ?? (hosts.latest as Host);
