// The agent's whole interface: its state, its tools, the events it emits and the hooks it calls.

import type { Static, TSchema } from "@sinclair/typebox";
import type * as llm from "../model/types.ts";

/** A note for the model from an extension or from pith itself. */
export interface CustomMessage {
  role: "custom";
  customType: string;
  content: string | llm.Content[];
  display: boolean;
  details?: unknown;
  timestamp: number;
}

/** A command that the user ran. */
export interface BashExecutionMessage {
  role: "bashExecution";
  command: string;
  output: string;
  exitCode: number | undefined;
  cancelled: boolean;
  truncated: boolean;
  fullOutputPath?: string;
  excludeFromContext?: boolean;
  timestamp: number;
}

export interface BranchSummaryMessage {
  role: "branchSummary";
  summary: string;
  fromId: string | null;
  timestamp: number;
}

export interface CompactionSummaryMessage {
  role: "compactionSummary";
  summary: string;
  tokensBefore: number;
  timestamp: number;
}

/** What the agent holds. `convertToLlm` turns these into the three roles that a model knows. */
export type AgentMessage =
  llm.Message | CustomMessage | BashExecutionMessage | BranchSummaryMessage | CompactionSummaryMessage;

export interface ToolResult<Details = unknown> {
  /** For the model. */
  content: llm.Content[];
  /** For the UI. */
  details?: Details;
  isError?: boolean;
  /** When every result of a batch sets this, the task ends without another request. */
  terminate?: boolean;
}

/**
 * What a call will do. Ordering, approvals, undo, compaction and every display go by this, never by a tool's name.
 * A call that declares none of `reads`, `writes` and `command` is taken to be able to change anything.
 */
export interface Effects {
  /** Paths, as the arguments spell them. */
  reads?: string[];
  writes?: string[];
  /** A shell command line. */
  command?: string;
  /** The command asks to leave the sandbox. */
  unsandboxed?: boolean;
  /** The command goes on after the call has returned. */
  background?: boolean;
  /** The call waits for something to happen. It holds back later calls, and making it again is not a loop. */
  waits?: boolean;
  /** What the call is about, for people and for permission rules. */
  subject?: string;
  /** One more line for people, shown after the subject. Rules do not see it. */
  detail?: string;
}

export interface Tool<Parameters extends TSchema = TSchema, Details = unknown> {
  name: string;
  description: string;
  parameters: Parameters;
  /** One sequential tool makes its whole batch sequential. */
  executionMode?: "parallel" | "sequential";
  /** Rewrites a shape that models often send for this tool, ahead of the schema-led repair. */
  prepareArguments?(args: Record<string, unknown>): Record<string, unknown>;
  /** Displays also ask this about calls that are not valid. A throw counts as declaring nothing. */
  effects?(args: Static<Parameters>): Effects;
  /** The call's change as a unified diff, for an approval. It must change nothing. */
  preview?(args: Static<Parameters>): Promise<string>;
  /** A throw becomes an error result, so its message should tell the model what to change. */
  execute(
    toolCallId: string,
    args: Static<Parameters>,
    signal: AbortSignal,
    onUpdate: (partial: ToolResult<Details>) => void,
  ): Promise<ToolResult<Details>>;
}

export interface AgentState {
  model: llm.Model;
  thinkingLevel: llm.ThinkingLevel;
  systemPrompt: string;
  tools: Tool[];
  messages: AgentMessage[];
}

export interface Turn {
  message: llm.AssistantMessage;
  toolResults: llm.ToolResultMessage[];
}

/** Why a run ended before the model was done, as a sentence for people. */
export interface Halt {
  kind: "aborted" | "error" | "limit" | "stuck";
  reason: string;
}

/** A `nudge` sends the model back to work. */
export interface Review {
  halt?: Halt;
  nudge?: AgentMessage;
}

/** Why a call is not run: `block` is for the model, and `shown` for people. */
export interface Block {
  block: string;
  shown?: string;
}

export interface CallIdentity {
  toolCallId: string;
  toolName: string;
}

export type AgentEvent =
  | { type: "agent_start" }
  | { type: "agent_end"; messages: AgentMessage[]; willRetry: false }
  /** The agent is idle again. */
  | { type: "agent_settled"; aborted: boolean; halt?: Halt }
  | { type: "turn_start" }
  | ({ type: "turn_end" } & Turn)
  | { type: "message_start"; message: AgentMessage }
  | { type: "message_update"; usage: llm.Usage; assistantMessageEvent: llm.StreamEvent }
  | { type: "message_end"; message: AgentMessage }
  | ({ type: "tool_execution_start"; args: Record<string, unknown> } & CallIdentity)
  | ({ type: "tool_execution_update"; args: Record<string, unknown>; partialResult: ToolResult } & CallIdentity)
  /** Sent as each call finishes. The result messages follow the whole batch, in call order. */
  | ({ type: "tool_execution_end"; result: ToolResult; isError: boolean; durationMs?: number } & CallIdentity)
  | { type: "queue_update"; steering: string[]; followUp: string[] };

export type MaybePromise<T> = T | Promise<T>;

/** The loop waits for its listeners, so what one writes is written before the next step. */
export type Listener<Event = AgentEvent> = (event: Event) => MaybePromise<void>;

/** In the order in which one turn calls them. */
export interface AgentHooks {
  provider: llm.Provider;
  /** The last chance to change the state. Returning a halt ends the run without a request. */
  beforeRequest?(signal: AbortSignal): MaybePromise<Halt | undefined>;
  /** Changes what this one request sees. It must not change the array that it is given. */
  transformContext?(messages: AgentMessage[]): MaybePromise<AgentMessage[]>;
  convertToLlm?(messages: AgentMessage[]): MaybePromise<llm.Message[]>;
  /** After a failed reply: true asks again. `attempt` counts this turn's failures from 1. */
  recover?(failed: llm.AssistantMessage, attempt: number, signal: AbortSignal): MaybePromise<boolean>;
  /** A call's effects with one spelling for each path, by which the calls of a reply are put in order. */
  resolveEffects?(call: llm.ToolCall): Promise<Effects>;
  /** Sees valid arguments, in a copy that it may change. A block or a throw keeps the call from running. */
  beforeToolCall?(call: llm.ToolCall, signal: AbortSignal): MaybePromise<Block | undefined>;
  afterToolCall?(call: llm.ToolCall, result: ToolResult): MaybePromise<ToolResult | undefined>;
  /** `incoming` entered just before the turn, and `more` says whether the run would go on. */
  reviewTurn?(turn: Turn, incoming: AgentMessage[], more: boolean): MaybePromise<Review>;
  /** May swap the context, model and thinking level. It never stops the run. */
  prepareNextTurn?(turn: Turn): MaybePromise<Partial<AgentState> | undefined>;
  /** `more` says whether the run would go on. */
  shouldStopAfterTurn?(turn: Turn, more: boolean): MaybePromise<Halt | undefined>;
}

/** What the loop is given for one run. */
export interface Run {
  state: AgentState;
  hooks: AgentHooks;
  signal: AbortSignal;
  emit: Listener;
  /** Puts a message into the context, between its start and end events. */
  append(message: AgentMessage): Promise<void>;
  /** The same for a streamed message, whose start was already announced. */
  add(message: AgentMessage): Promise<void>;
  drain(queue: "steering" | "followUps"): Promise<AgentMessage[]>;
  hasQueued(): boolean;
}
