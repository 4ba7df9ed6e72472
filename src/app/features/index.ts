// Every feature, in the order in which its hooks run, and the commands that they offer together.

import type { CommandSpec } from "../feature.ts";
import { compaction } from "./compaction.ts";
import { extensionSessions, extensions } from "./extensions.ts";
import { limits } from "./limits.ts";
import { mcp } from "./mcp.ts";
import { models } from "./models.ts";
import { prompting } from "./prompting.ts";
import { resources } from "./resources.ts";
import { retry } from "./retry.ts";
import { safety } from "./safety.ts";
import { sessions } from "./sessions.ts";
import { signIn } from "./sign-in.ts";
import { state } from "./state.ts";
import { tools } from "./tools.ts";
import { undo } from "./undo.ts";

export const FEATURES = [
  resources,
  sessions,
  tools,
  mcp,
  // After the built-in tools, which they may replace, and before the models, which they may add to.
  extensions,
  models,
  signIn,
  // After the extensions, so that it judges the arguments and masks the results as they left them.
  safety,
  undo,
  compaction,
  retry,
  limits,
  prompting,
  state,
  extensionSessions,
] as const;

type TableOf<F> = F extends { commands: infer Table } ? Table : never;
type RowsOf<Table> = {
  [Type in keyof Table]: Table[Type] extends CommandSpec<infer Args, infer Returned>
    ? { command: { type: Type } & Args; result: Returned }
    : never;
}[keyof Table];
type Rows<Table = TableOf<ReturnType<(typeof FEATURES)[number]>>> = Table extends unknown ? RowsOf<Table> : never;

/** Any command, such as `{ type: "prompt", message: "Hello" }`. */
export type Command = Rows["command"];

/** What a command gives back: `Result<{ type: "get_state" }>`. */
export type Result<Sent extends { type: string }> = Extract<Rows, { command: { type: Sent["type"] } }>["result"];
