// Every flag of the command line: the core's own, which are here, and those that the modules register.

import { type AppOptions, type Flag, type Pith, THINKING_LEVELS } from "../core.ts";
import { oneOf, UsageError } from "./usage.ts";

declare module "../core/app/options.ts" {
  interface AppOptions {
    /** This pith only looks for flags and subcommands, so it loads just the extensions whose entry file matches. */
    askingFor?: RegExp;
  }
}

const CORE_FLAGS: Record<string, Flag> = {
  print: { type: "boolean", short: "p", description: "answer once and exit; piped input joins the prompt" },
  mode: {
    type: "string",
    value: "MODE",
    description: "text, json (prints every event), rpc (also takes commands) or acp (for editors)",
  },
  model: { type: "string", value: "NAME[:THINKING]", description: "PROVIDER/ID, or a part of it" },
  thinking: {
    type: "string",
    value: "LEVEL",
    description: THINKING_LEVELS.join(", "),
    toOptions: (level: string) => ({ thinking: oneOf("--thinking", level, THINKING_LEVELS) }),
  },
  continue: { type: "boolean", short: "c", description: "go on with this folder's latest session" },
  session: { type: "string", value: "PATH|ID", description: "open this session; a new path is created" },
  fork: { type: "string", value: "PATH|ID", description: "go on in a copy of this session" },
  "no-session": { type: "boolean", description: "save nothing" },
  tools: {
    type: "string",
    value: "A,B",
    description: "only these tools (read, write, edit, bash, ...)",
    toOptions: (names: string) => ({ tools: names.split(/[\s,]+/).filter(Boolean) }),
  },
  "system-prompt": { type: "string", value: "TEXT|FILE", description: "replace the built-in instructions" },
  "append-system-prompt": { type: "string", value: "TEXT|FILE", description: "add to the built-in instructions" },
  approve: { type: "boolean", description: "load the project's .pith folder for this run" },
  "no-approve": {
    type: "boolean",
    description: "do not load the project's .pith folder",
    toOptions: () => ({ approve: false }),
  },
  // The sandbox module replaces this one.
  sandbox: { type: "string", value: "off", description: "this build has no sandbox", toOptions: refuseSandbox },
  help: { type: "boolean", short: "h", description: "show this" },
  version: { type: "boolean", short: "v", description: "show the version" },
};

export function flagsOf(pith?: Pith): Record<string, Flag> {
  return { ...CORE_FLAGS, ...Object.fromEntries(pith?.registered.flags.byName() ?? []) };
}

function refuseSandbox(mode: string): Partial<AppOptions> {
  if (mode !== "off") throw new UsageError(`This build of pith has no sandbox, so it cannot give --sandbox ${mode}.`);
  return { sandbox: mode };
}
