// When the window fills, old tool results become one-line stubs. That needs no model, so it is instant and free, and
// the core writes a summary only when stubs would not free enough.

import type { Pith } from "../../core.ts";

export default function stubs(pith: Pith): void {
  pith.on("context_full", async ({ limit }) => ({
    checkpoint: (await import("./stubs.ts")).stubCheckpoint(pith, limit),
  }));
}
