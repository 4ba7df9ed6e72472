// The built-in tools, the user's own commands, and background jobs.

import { Type } from "@sinclair/typebox";
import type { Tool } from "../../agent/types.ts";
import { createTools } from "../../tools/index.ts";
import type { Core } from "../core.ts";
import { command, type Feature, type SlashCommand } from "../feature.ts";
import type { UserCommandResult } from "./tools/user-command.ts";
import { type Workbench, workbenchOf } from "./tools/workbench.ts";

export function tools(core: Core) {
  const bench = workbenchOf(core);
  const builtIn = createTools(bench.context, bench.ledger).map((tool) => masked(tool, bench));
  let userCommands = new AbortController();

  const jobs: SlashCommand = {
    name: "jobs",
    description: "List background jobs, stop one, or keep one after exit",
    run: async (args) => (await import("./tools/jobs-command.ts")).jobsCommand(core.ui, bench.context.jobs, args),
  };

  return {
    commands: {
      bash: command(
        {
          command: Type.String(),
          excludeFromContext: Type.Optional(Type.Boolean()),
          id: Type.Optional(Type.Unknown()),
        },
        async ({ id, ...request }): Promise<UserCommandResult> => {
          const { signal } = userCommands;
          const { runUserCommand } = await import("./tools/user-command.ts");
          return runUserCommand(core, { ...request, id: id as string | undefined }, signal);
        },
      ),
      abort_bash: command({}, (): void => {
        userCommands.abort();
        userCommands = new AbortController();
      }),
    },
    tools: () => builtIn,
    slashCommands: () => [jobs],
    afterSessionChange: () => bench.ledger.forget(),
    close: () => bench.close(),
  } satisfies Feature;
}

/** Safety masks the results of calls. This also covers their progress, and a file that the user attaches. */
function masked(tool: Tool, bench: Workbench): Tool {
  return {
    ...tool,
    execute: async (id, args, signal, onUpdate) =>
      bench.mask(await tool.execute(id, args, signal, (partial) => onUpdate(bench.mask(partial)))),
  };
}
