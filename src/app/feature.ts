// A feature is one concern of the orchestrator: its commands, and the hooks by which it joins a run.
// Each hook is called on every feature in turn, in the order of the list in `features/index.ts`.

import { type Static, type TObject, type TProperties, Type } from "@sinclair/typebox";
import type { AgentHooks, AgentMessage, MaybePromise, Tool } from "../agent/types.ts";
import type { ImageContent } from "../model/types.ts";
import type { AppEvent, CompactionReason, SessionChange } from "./events.ts";

export interface CommandSpec<Args = never, Result = unknown> {
  /** Checked when the command comes from outside the process. */
  schema: object;
  run(args: Args): MaybePromise<Result>;
}

/** A command's arguments and result take their types from here. It fails by throwing a sentence for people. */
export function command<Fields extends TProperties, Result>(
  fields: Fields,
  run: (args: Static<TObject<Fields>>) => MaybePromise<Result>,
): CommandSpec<Static<TObject<Fields>>, Result> {
  return { schema: Type.Object(fields), run };
}

export type SlashCommand = {
  name: string;
  description?: string;
  /** Left out for pith's own. */
  source?: "extension" | "prompt" | "skill";
  sourceInfo?: { path: string; scope: "user" | "project" | "temporary" };
} & (
  | { /** Runs at once, also while the agent works. */ run(args: string): MaybePromise<void> }
  | { /** Gives the text that is sent in its place. */ expand(args: string): MaybePromise<string> }
);

export interface Input {
  text: string;
  images: ImageContent[];
  source: "interactive" | "rpc" | "extension";
  streamingBehavior?: "steer" | "followUp";
}

/** A run that is about to start. A feature may add messages, or replace the system prompt for it. */
export interface PlannedRun {
  messages: AgentMessage[];
  systemPrompt: string;
}

export interface PlannedCompaction {
  reason: CompactionReason;
  /** The messages that the summary replaces. */
  messages: AgentMessage[];
  previousSummary?: string;
  firstKeptEntryId?: string;
  tokensBefore: number;
  customInstructions?: string;
  signal: AbortSignal;
}

/** Of the agent's hooks, `transformContext` and `afterToolCall` chain; in the others the first answer wins. */
type RunHooks = Omit<AgentHooks, "provider" | "convertToLlm" | "prepareNextTurn">;

export interface Feature extends RunHooks {
  commands?: Record<string, CommandSpec>;
  /** These three are asked often, so they must be cheap. A later tool or section replaces one of the same name. */
  slashCommands?(): SlashCommand[];
  tools?(): Tool[];
  promptSections?(): Record<string, string>;

  /** A throw ends pith with that message. Dialogs already work. */
  start?(): MaybePromise<void>;
  /** Every feature has started. */
  ready?(): MaybePromise<void>;
  /** After slash commands that run, and before those that expand. Changed inputs chain. */
  onInput?(input: Input): MaybePromise<Input | "handled" | undefined>;
  beforeRun?(run: PlannedRun, signal: AbortSignal): MaybePromise<void>;
  /** The loop waits for a returned promise. This runs for every delta, so do not make it `async`. */
  onEvent?(event: AppEvent): MaybePromise<void>;
  beforeCompaction?(plan: PlannedCompaction): MaybePromise<"cancel" | { summary: string } | undefined>;
  beforeSessionChange?(change: SessionChange): MaybePromise<"cancel" | undefined>;
  afterSessionChange?(change: SessionChange, previous: { file?: string; leafId: string | null }): MaybePromise<void>;
  /** `/reload`: read your files again. */
  reload?(): MaybePromise<void>;
  /** In reverse order, also when `start` failed or never ran. */
  close?(): MaybePromise<void>;
}

/** Asks the features in order, until one answers. */
export async function firstAnswer<Answer>(
  features: readonly Feature[],
  ask: (feature: Feature) => MaybePromise<Answer | undefined>,
): Promise<Answer | undefined> {
  for (const feature of features) {
    const pending = ask(feature);
    const answer = pending && (await pending);
    if (answer) return answer;
  }
}

/** Lets each feature in turn replace a value. */
export async function chain<Value>(
  features: readonly Feature[],
  first: Value,
  change: (feature: Feature, value: Value) => MaybePromise<Value | undefined>,
): Promise<Value> {
  let value = first;
  for (const feature of features) {
    const pending = change(feature, value);
    value = (pending && (await pending)) ?? value;
  }
  return value;
}
