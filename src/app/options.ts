// What a client decides before the orchestrator starts. Most of it mirrors the command line.

import type { Tool } from "../agent/types.ts";
import type { Model, Provider, ThinkingLevel } from "../model/types.ts";
import type { Settings } from "../resources/settings.ts";

/** Where pith runs. Only the command line reads these from the process. */
export interface Place {
  cwd: string;
  /** `PITH_HOME`. The user's own home is `env.HOME`. */
  home: string;
  env: Record<string, string | undefined>;
}

export interface AppOptions extends Place {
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
  name?: string;

  /** The names of the tools that the model gets. All by default. */
  tools?: string[];
  customTools?: Tool[];
  extensions?: string[];
  /** Called once, before the first extension's code runs. */
  beforeExtensions?(): void;
  noExtensions?: boolean;
  noSkills?: boolean;
  noContextFiles?: boolean;
  systemPrompt?: string;
  appendSystemPrompt?: string;

  /** Trust the project for this run, or do not. Left out, the stored answer holds, or the user is asked. */
  approve?: boolean;
  sandbox?: Settings["sandbox"];
  /** Both limits count from each prompt. */
  maxTurns?: number;
  maxCost?: number;
}
