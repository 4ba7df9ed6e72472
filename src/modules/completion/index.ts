// `pith completion SHELL` prints a script that completes pith's flags and subcommands.

import type { Pith } from "../../core.ts";

export default function completion(pith: Pith): void {
  pith.registerSubcommand("completion", {
    usage: "bash|zsh|fish",
    description: "print a script for tab completion",
    run: async (args) => (await import("./scripts.ts")).printScript(pith, args),
  });
}
