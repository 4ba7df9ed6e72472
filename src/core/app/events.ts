// All that pith tells its clients. Events are plain data: JSON and RPC mode print them as they are.

import type { AgentEvent } from "../agent/types.ts";
import type { Model, ThinkingLevel, Usage } from "../model/types.ts";

export type CompactionReason = "manual" | "threshold" | "overflow";

export interface CompactionResult {
  summary: string;
  firstKeptEntryId: string;
  tokensBefore: number;
  estimatedTokensAfter: number;
  usage?: Usage;
  details?: unknown;
}

type CompactionEnding = { aborted: boolean; willRetry: boolean; errorMessage?: string };

export interface SessionChange {
  /** `tree` is a move within the session; the others replace it. */
  reason: "new" | "resume" | "fork" | "tree";
  /** The entry that a move or a fork goes to. */
  entryId?: string | null;
  /** The session to resume. */
  path?: string;
}

/** Waits for an `extension_ui_response`. `message` may be a command or a diff, and `picker` describes a richer list. */
export type Dialog = { title: string; timeout?: number } & (
  | { method: "select"; options: string[]; message?: string; picker?: object }
  | { method: "confirm"; message: string }
  | { method: "input"; placeholder?: string; secret?: boolean; prefill?: string }
  | { method: "editor"; prefill?: string }
);

export type Display =
  | { method: "notify"; message: string; notifyType: "info" | "warning" | "error"; format?: "diff" | "page" | "quiet" }
  | { method: "setStatus"; statusKey: string; statusText?: string }
  | { method: "setWidget"; widgetKey: string; widgetLines?: string[]; widgetPlacement?: "aboveEditor" | "belowEditor" }
  | { method: "setTitle"; title: string }
  | { method: "setWorkingMessage"; message?: string }
  | { method: "set_editor_text"; text: string; keepDraft?: boolean };

export interface FileChange {
  path: string;
  change: "added" | "modified" | "deleted";
}

export type AppEvent =
  | AgentEvent
  | { type: "auto_retry_start"; attempt: number; maxAttempts: number; delayMs: number; errorMessage: string }
  | { type: "auto_retry_end"; success: boolean; attempt: number; finalError?: string }
  | { type: "compaction_start"; reason: CompactionReason }
  | ({ type: "compaction_end"; reason: CompactionReason; result?: CompactionResult } & CompactionEnding)
  | ({ type: "session_changed" } & SessionChange)
  | { type: "session_info_changed"; name?: string }
  | { type: "entry_appended"; entry: object }
  | { type: "model_changed"; model: Model }
  | { type: "thinking_level_changed"; level: ThinkingLevel }
  | { type: "bash_execution_update"; id?: string; delta: string }
  | { type: "files_changed"; files: FileChange[] }
  | { type: "extension_error"; extensionPath: string; event: string; error: string }
  | ({ type: "extension_ui_request"; id: string } & (Dialog | Display))
  /** A dialog timed out or was called off: stop showing it. */
  | { type: "extension_ui_closed"; id: string }
  /** An extension asked to quit. The client closes the app. */
  | { type: "shutdown_requested" };
