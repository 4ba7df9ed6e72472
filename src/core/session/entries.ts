// What a session stores: a header, then entries that each name their parent and so form a tree.
// The shapes are Pi's version 3. What pith adds is in extra fields and `custom` entries, both of which Pi skips.

import type { AgentMessage } from "../agent/types.ts";
import type { Content, TextContent, ThinkingLevel, ToolSpec, Usage } from "../model/types.ts";

export const PI_VERSION = 3;
export const PITH_VERSION = 1;

/** The `customType` of an entry that records a move: its parent is the leaf. */
export const MOVE = "pith.move";
/** The `customType` of an entry whose data is the whole list of pinned texts. */
export const PINS = "pith.pins";
/** The `customType` of an entry whose data lists the typed messages that wait for their turn. */
export const QUEUE = "pith.queue";

export interface Header {
  type: "session";
  /** Absent in version 1. */
  version?: number;
  /** The version of pith's additions. Absent when another program began the file. */
  pithVersion?: number;
  id: string;
  timestamp: string;
  cwd: string;
  parentSession?: string;
}

/** A change to the system prompt and the tools. A null section is removed. */
export interface SystemMessage {
  role: "system";
  content: string | TextContent[];
  sections?: Record<string, string | null>;
  toolsAdded?: ToolSpec[];
  toolsRemoved?: { name: string }[];
  timestamp: number;
}

/** The choices that hold on a branch until an entry changes them. */
export interface BranchState {
  model?: { provider: string; modelId: string };
  thinkingLevel?: ThinkingLevel;
  pins?: string[];
}

/** A message of the user's that compaction carries over word for word. */
export interface Quote {
  /** Its place among the user's messages, from 1, so that a gap shows. */
  number: number;
  text: string;
  /** The user stopped the work that it began. */
  interrupted?: boolean;
}

/** What one compaction hands to the next. */
export interface Carried {
  /** The summariser's part of the summary. */
  narrative: string;
  quotes: Quote[];
  readFiles: string[];
  modifiedFiles: string[];
}

interface Compaction {
  type: "compaction";
  summary: string;
  tokensBefore: number;
  tokensAfter?: number;
  /** Copies of the recent messages, so that nothing before this entry has to be read. */
  retainedTail?: AgentMessage[];
  /** The entries that `retainedTail` copies, in its order. */
  retainedIds?: string[];
  /** Pi's way to name the tail. The entry's own id means that nothing is kept. */
  firstKeptEntryId?: string;
  systemMessage?: SystemMessage;
  details?: Partial<Carried>;
  usage?: Usage;
}

/** An entry before the session gives it a place. A file may hold other types too; they are kept and ignored. */
export type NewEntry =
  | { type: "message"; message: AgentMessage | SystemMessage }
  | { type: "custom_message"; customType: string; content: string | Content[]; display: boolean; details?: unknown }
  | { type: "model_change"; provider: string; modelId: string }
  | { type: "thinking_level_change"; thinkingLevel: ThinkingLevel }
  | Compaction
  | { type: "branch_summary"; fromId: string | null; summary: string; details?: unknown; usage?: Usage }
  | { type: "context_edit"; targetId: string; replacement: { content: string | Content[] } | null }
  | { type: "label"; targetId: string; label?: string }
  | { type: "session_info"; name?: string }
  | { type: "usage"; kind: string; provider: string; model: string; usage: Usage }
  | { type: "custom"; customType: string; data?: unknown };

interface Placement {
  id: string;
  parentId: string | null;
  timestamp: string;
  /** The state at the parent, and the totals of all earlier lines, so that a reader from the end can stop here. */
  branchState?: BranchState;
  totalsBefore?: Record<string, number>;
  /** Repeated on every entry of a named session, so that the last line is enough to list it. */
  sessionName?: string;
}

export type Entry = NewEntry & Placement;
export type EntryOf<Type extends Entry["type"]> = Extract<Entry, { type: Type }>;

export function newHeader(cwd: string, parentSession?: string): Header {
  const versions = { version: PI_VERSION, pithVersion: PITH_VERSION };
  const timestamp = new Date().toISOString();
  return { type: "session", ...versions, id: crypto.randomUUID(), timestamp, cwd, parentSession };
}

export function isMove(entry: NewEntry): boolean {
  return entry.type === "custom" && entry.customType === MOVE;
}

/** What an entry adds to the conversation, if anything. */
export function messageIn(entry: Entry): AgentMessage | undefined {
  if (entry.type === "message") return entry.message.role === "system" ? undefined : entry.message;
  const timestamp = Date.parse(entry.timestamp);
  switch (entry.type) {
    case "custom_message": {
      const { customType, content, display, details } = entry;
      return { role: "custom", customType, content, display, details, timestamp };
    }
    case "branch_summary":
      return { role: "branchSummary", summary: entry.summary, fromId: entry.fromId, timestamp };
    case "compaction":
      // A checkpoint that keeps every message in its tail has no summary.
      if (!entry.summary) return undefined;
      return { role: "compactionSummary", summary: entry.summary, tokensBefore: entry.tokensBefore, timestamp };
    default:
      return undefined;
  }
}
