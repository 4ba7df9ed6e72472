// What is decided before pith starts. Most of it mirrors the command line, and a module adds the options of its flags.

import type { Tool } from "../agent/types.ts";
import type { Env, JsonObject } from "../io/values.ts";
import type { Model, Provider, ThinkingLevel } from "../model/types.ts";
import type { ToolContext } from "../tools/operations.ts";

export type SandboxMode = "off" | "workspace" | "offline" | "read-only";

export interface AppOptions {
  cwd: string;
  /** `PITH_HOME`. The user's own home is `env.HOME`. */
  home: string;
  env: Env;
  /** `tui` and `rpc` clients answer dialogs. */
  mode: "tui" | "rpc" | "json" | "print";

  /** `provider/id[:thinking]`, a part of a name, or a model to use as it is. */
  model?: string | Model;
  thinking?: ThinkingLevel;
  /** Answers in place of the configured providers. */
  provider?: Provider;

  /** Go on with this folder's latest session. */
  continue?: boolean;
  /** A session's path or id. A new path is created. */
  session?: string;
  /** The path or id of a session to copy and go on with. */
  fork?: string;
  noSession?: boolean;

  /** The names of the tools that the model gets. All by default. */
  tools?: string[];
  customTools?: Tool[];
  /** Replaces parts of what the built-in tools are made of. */
  toolContext?: Partial<ToolContext>;
  /** A text, or the path of a file that holds it. */
  systemPrompt?: string;
  appendSystemPrompt?: string;
  /** Trust the project for this run, or do not. Left out, the stored answer holds, or the user is asked. */
  approve?: boolean;
  sandbox?: SandboxMode;
  /** The flags of the command line as they were given, by name. */
  flags?: JsonObject;
  /** Replaces the prompt of the command line. */
  prompt?: string;
}
