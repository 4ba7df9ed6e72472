// The names of Pi's extension API and packages, each in terms of pith's own, so that Pi's extensions run unchanged.
// Without this module an extension has only the API that modules have.

import type { Pith } from "../../core.ts";
import type {} from "../../shared/dialect.ts";
import type { Terminal } from "../../shared/terminal/components.ts";

export default function pi(pith: Pith): void {
  let terminal: Terminal | undefined;
  pith.on("terminal_opened", (event) => {
    terminal = event.terminal;
  });
  pith.on("find_dialect", async ({ pausedDuring }) => {
    const { createDialect } = await import("./dialect.ts");
    return { dialect: createDialect(pith, pausedDuring, terminal) };
  });
}
