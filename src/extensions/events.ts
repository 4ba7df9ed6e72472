// Every event that `pi.on` takes. A handler gets the fields listed here, and `type`.

import type { AgentEvent, AgentMessage, CallIdentity, ToolResult } from "../agent/types.ts";
import type { AssistantMessage, ImageContent, Model, StreamEvent, ThinkingLevel } from "../model/types.ts";
import type { Entry } from "../session/entries.ts";
import type { NewMessage, Queue } from "./types.ts";

type FromAgent<Type> = Omit<Extract<AgentEvent, { type: Type }>, "type">;
type Replacement = "new" | "resume" | "fork";
type CompactionReason = "manual" | "threshold" | "overflow";

export interface Events {
  session_start: { reason: "startup" | "reload" | Replacement; previousSessionFile?: string };
  session_shutdown: { reason: "quit" | "reload" | Replacement };
  session_info_changed: { name?: string };
  session_before_switch: { reason: "new" | "resume"; targetSessionFile?: string };
  session_before_fork: { entryId: string };
  session_before_tree: { preparation: { targetId: string | null; oldLeafId: string | null } };
  session_tree: { newLeafId: string | null; oldLeafId: string | null };
  session_before_compact: {
    reason: CompactionReason;
    preparation: {
      messagesToSummarize: AgentMessage[];
      previousSummary?: string;
      firstKeptEntryId?: string;
      tokensBefore: number;
    };
    customInstructions?: string;
    signal: AbortSignal;
  };
  session_compact: { reason: CompactionReason; compactionEntry?: Entry };
  session_compact_failed: { reason: CompactionReason; aborted: boolean; errorMessage?: string };

  model_select: { model: Model; previousModel?: Model; source: "set" | "restore" };
  thinking_level_select: { level: ThinkingLevel; previousLevel: ThinkingLevel };

  input: {
    text: string;
    images?: ImageContent[];
    source: "interactive" | "rpc" | "extension";
    streamingBehavior?: Queue;
  };
  before_agent_start: {
    prompt: string;
    images: ImageContent[];
    systemPrompt: string;
    systemPromptOptions: BuildSystemPromptOptions;
  };
  agent_start: object;
  agent_end: FromAgent<"agent_end">;
  agent_settled: FromAgent<"agent_settled">;
  turn_start: { turnIndex: number; timestamp: number };
  turn_end: FromAgent<"turn_end"> & { turnIndex: number };
  message_start: FromAgent<"message_start">;
  message_update: { message: AssistantMessage; assistantMessageEvent: StreamEvent };
  message_end: FromAgent<"message_end">;

  context: { messages: AgentMessage[] };
  /** Change `headers` in place. Null removes one. */
  before_provider_headers: { headers: Record<string, string | null> };
  before_provider_request: { payload: unknown };
  after_provider_response: { status: number; headers: Record<string, string> };

  tool_execution_start: FromAgent<"tool_execution_start">;
  /** Change or assign `input` to change the call. */
  tool_call: CallIdentity & { input: Record<string, unknown> };
  tool_execution_update: FromAgent<"tool_execution_update">;
  tool_result: CallIdentity & ToolResult & { input: Record<string, unknown> };
  tool_execution_end: FromAgent<"tool_execution_end">;
}

/** What a handler may return. The other events only notify. */
interface Results {
  session_before_switch: { cancel?: boolean };
  session_before_fork: { cancel?: boolean };
  session_before_tree: { cancel?: boolean };
  session_before_compact: { cancel?: boolean; compaction?: { summary: string } };
  input: { action: "continue" | "handled" } | { action: "transform"; text: string; images?: ImageContent[] };
  before_agent_start: { systemPrompt?: string; message?: NewMessage };
  context: { messages?: AgentMessage[] };
  /** The payload to send instead. */
  before_provider_request: object;
  tool_call: { block?: boolean; reason?: string };
  tool_result: Partial<ToolResult>;
}

export interface BuildSystemPromptOptions {
  readonly cwd: string;
  readonly selectedTools: readonly string[];
  readonly skills: readonly { name: string; description?: string; filePath: string }[];
  /** Text that is put here is added to the system prompt. */
  readonly sections: Record<string, string>;
}

export type EventName = keyof Events;
export type EventOf<Name extends EventName> = { type: Name } & Events[Name];
export type ResultOf<Name extends EventName> = Name extends keyof Results ? Results[Name] : never;
