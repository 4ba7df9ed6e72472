// Every event that `pith.on` takes besides those of events.ts. A handler gets the fields listed here, and `type`.
//
// Handlers run one at a time, and pith waits for each. The fields that a handler returns replace those of the event,
// so later handlers see them, and pith acts on the event as the last one left it. Returning `block`, `cancel`,
// `halt`, `retry`, `action: "handled"` or a `decision` that denies settles the matter, and no later handler is asked.

import type * as agent from "../agent/types.ts";
import type { JsonObject } from "../io/values.ts";
import type { AssistantMessage, Content, ImageContent, Model, ThinkingLevel, ToolCall } from "../model/types.ts";
import type { Entry, NewEntry } from "../session/entries.ts";
import type { Session } from "../session/session.ts";
import type { AppEvent, CompactionReason } from "./events.ts";

export type QueueName = "steer" | "followUp";
type Replacement = "new" | "resume" | "fork";

/** A reason why a call needs a person's yes. An `allow` rule can lift one that is about a path or the command. */
export interface Concern {
  about: "read" | "write" | "command" | "call";
  path?: string;
  why: string;
  /** How a user without a screen can say yes. */
  wayOut?: string;
}

export interface Decision {
  decision: "allowed" | "denied";
  /** `pipeline` stopped the call before it could be judged: bad arguments, an extension, an interruption. */
  by: "policy" | "rule" | "user" | "remembered" | "headless" | "pipeline";
  reason?: string;
}

/** A valid call that is about to run. The paths in its `effects` are resolved. */
export interface PendingCall {
  call: ToolCall;
  effects: agent.Effects;
  signal: AbortSignal;
}

export type Finding = [verdict: "ok" | "note" | "problem", subject: string, words: string];

export interface Hooks {
  /** Which of the project's folders may bring their `.pith`. */
  project_trust: { trusted: string[] };
  /** Read your files: the settings are in place, and the model is not yet chosen. */
  load: { reason: "startup" | "reload" };
  /** Code that may print is about to run, so a client takes over the console. */
  before_extensions_load: object;
  /** Stop what you started. It also comes when the start failed. */
  close: object;
  /** `pith doctor`: add to `findings`. */
  doctor: { findings: Finding[] };

  /** A stored session was opened, and its context is not built yet. `isCopy`: another pith has the original. */
  session_opened: { session: Session; isCopy: boolean };
  session_start: { reason: "startup" | "reload" | Replacement; previousSessionFile?: string };
  session_shutdown: { reason: "quit" | "reload" | Replacement };
  session_before_switch: { reason: "new" | "resume"; targetSessionFile?: string; cancel?: boolean };
  session_before_fork: { entryId: string; cancel?: boolean };
  session_before_tree: { preparation: { targetId: string | null; oldLeafId: string | null }; cancel?: boolean };
  session_tree: { targetId: string | null; newLeafId: string | null; oldLeafId: string | null };
  /** The context must get below `limit` tokens. A `checkpoint` that does so is used in place of a summary. */
  context_full: { limit: number; checkpoint?: Extract<NewEntry, { type: "compaction" }> };
  session_before_compact: {
    reason: CompactionReason;
    preparation: {
      messagesToSummarize: agent.AgentMessage[];
      previousSummary?: string;
      firstKeptEntryId?: string;
      tokensBefore: number;
    };
    customInstructions?: string;
    signal: AbortSignal;
    cancel?: boolean;
    compaction?: { summary: string };
  };
  session_compact: { reason: CompactionReason; compactionEntry: Entry };
  session_compact_failed: { reason: CompactionReason; aborted: boolean; errorMessage?: string };
  model_select: { model: Model; previousModel?: Model; source: "set" | "restore" };
  thinking_level_select: { level: ThinkingLevel; previousLevel: ThinkingLevel };

  input: {
    text: string;
    images: ImageContent[];
    source: "interactive" | "rpc" | "extension";
    streamingBehavior?: QueueName;
    action?: "continue" | "transform" | "handled";
  };
  /** Give the `content` for a prompt's files and images. With `mentions`, each `@path` in that text joins `files`. */
  attach: { files: string[]; mentions?: string; images: ImageContent[]; content?: Content[] };
  /** The user's own `!command`. */
  user_command: {
    command: string;
    excludeFromContext?: boolean;
    signal: AbortSignal;
    message?: agent.BashExecutionMessage;
  };
  /** `messages` start the run. A handler may add to them. */
  before_agent_start: { prompt: string; images: ImageContent[]; systemPrompt: string; messages: agent.AgentMessage[] };
  before_request: { halt?: agent.Halt };
  /** Changes what this one request sees. */
  context: { messages: agent.AgentMessage[] };
  /** Change `headers` in place. Null removes one. */
  before_provider_headers: { headers: Record<string, string | null> };
  /** Here alone, what a handler returns is the new `payload` itself. */
  before_provider_request: { payload: unknown };
  after_provider_response: { status: number; headers: Record<string, string> };
  /** `attempt` counts this turn's failures from 1. */
  request_failed: { message: AssistantMessage; attempt: number; retry?: boolean };

  tool_call: agent.CallIdentity & { input: JsonObject; block?: boolean; reason?: string };
  /** Add to `concerns`, or decide. A call with a concern that nobody decides on does not run. */
  tool_approval: PendingCall & { concerns: Concern[]; decision?: Decision };
  tool_decided: PendingCall & { verdict: Decision };
  tool_result: agent.CallIdentity & agent.ToolResult & { input: JsonObject };
  /** `incoming` entered just before the turn, and `more` says whether the run would go on. */
  after_turn: agent.Turn & agent.Review & { incoming: agent.AgentMessage[]; more: boolean };
}

export type Events = Hooks & { [Event in AppEvent as Event["type"]]: Omit<Event, "type"> };
export type EventName = keyof Events;
export type EventOf<Name extends EventName> = { type: Name } & Events[Name];
export type ResultOf<Name extends EventName> = Name extends "before_provider_request" ? object : Partial<Events[Name]>;
