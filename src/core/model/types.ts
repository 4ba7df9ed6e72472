// What a model is sent and what it sends back, the same for every wire protocol.
// Messages are plain data and never change once finished, so their identity can key a cache.

export interface TextContent {
  type: "text";
  text: string;
  textSignature?: string;
}

export interface ImageContent {
  type: "image";
  /** Base64. */
  data: string;
  mimeType: string;
}

/** Signatures are opaque, and are replayed only to the model that made them. */
export interface ThinkingContent {
  type: "thinking";
  thinking: string;
  thinkingSignature?: string;
  redacted?: boolean;
}

export interface ToolCall {
  type: "toolCall";
  id: string;
  name: string;
  arguments: Record<string, unknown>;
  /** Why the arguments could not be parsed. They are then `{}`, and the call never runs. */
  argumentsError?: string;
  /** Integers that a double would round. `arguments` holds each as a string of its digits. */
  longIntegers?: string[];
  thoughtSignature?: string;
}

export type Content = TextContent | ImageContent;
export type ReplyBlock = TextContent | ThinkingContent | ToolCall;

interface TokenKinds {
  /** Excludes cache reads and writes. */
  input: number;
  /** Includes reasoning. */
  output: number;
  cacheRead: number;
  cacheWrite: number;
}

export interface Usage extends TokenKinds {
  totalTokens: number;
  /** US dollars. */
  cost: TokenKinds & { total: number };
}

export interface UserMessage {
  role: "user";
  content: string | Content[];
  /** What the user typed, as the `input` hooks left it, where a template or a skill expanded it. Never sent to a model. */
  typed?: string;
  /** The attached files, whose texts follow the first text of `content`. */
  files?: string[];
  timestamp: number;
}

/** `pending` marks a message that is still streaming. */
export type StopReason = "pending" | "stop" | "length" | "toolUse" | "error" | "aborted";

export interface Failure {
  /**
   * `network` is anything that another try may cure, such as a cut stream or a server error. `refused` is anything
   * that it will not, such as a plain 400 or an empty account. `image` is a request rejected for its images.
   */
  kind: "auth" | "rateLimit" | "overflow" | "network" | "refused" | "image";
  /** The wait that the server asked for. */
  delayMs?: number;
}

export interface AssistantMessage {
  role: "assistant";
  content: ReplyBlock[];
  api: string;
  provider: string;
  model: string;
  usage: Usage;
  stopReason: StopReason;
  rawStopReason?: string;
  /** With `stopReason: "error"`: a sentence with the next step for people, and `failure` for programs. */
  errorMessage?: string;
  failure?: Failure;
  timestamp: number;
}

export interface ToolResultMessage {
  role: "toolResult";
  toolCallId: string;
  toolName: string;
  content: Content[];
  /** For the UI; never sent to a model. */
  details?: unknown;
  isError: boolean;
  terminate?: boolean;
  timestamp: number;
}

export type Message = UserMessage | AssistantMessage | ToolResultMessage;

export type ThinkingLevel = "off" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max";

export interface Model {
  id: string;
  name: string;
  provider: string;
  api: string;
  baseUrl: string;
  reasoning: boolean;
  input: ("text" | "image")[];
  contextWindow: number;
  maxTokens: number;
  /** US dollars per million tokens. The last tier that a prompt exceeds prices the whole request. */
  cost: TokenKinds & { tiers?: (TokenKinds & { inputTokensAbove: number })[] };
  /** The vendor's word for a level, or null for a level that the model lacks. */
  thinkingLevelMap?: Partial<Record<ThinkingLevel, string | null>>;
  compat?: Quirks;
  /** More fields for every request body. */
  samplingParams?: Record<string, unknown>;
  /** What nobody has told pith about this model, so that it holds a guess. */
  guessed?: ("contextWindow" | "reasoning")[];
}

/** Where a server departs from its protocol. Left out, each is what the most servers accept. */
export interface Quirks {
  maxTokensField?: "max_tokens" | "max_completion_tokens";
  supportsUsageInStreaming?: boolean;
  /** Call ids must be nine letters or digits. */
  shortToolCallIds?: boolean;
}

export interface ToolSpec {
  name: string;
  description: string;
  /** A JSON Schema. */
  parameters: object;
}

export interface ModelRequest {
  model: Model;
  systemPrompt: string;
  messages: Message[];
  tools: ToolSpec[];
  thinkingLevel: ThinkingLevel;
  /** Lowers the model's own reply limit. */
  maxTokens?: number;
  /** Keys the vendor's prompt cache. */
  sessionId?: string;
  signal?: AbortSignal;
}

export type StreamEvent = { contentIndex: number } & (
  | { type: "text_start" | "thinking_start" }
  | { type: "toolcall_start"; id: string; toolName: string }
  | { type: "text_delta" | "thinking_delta" | "toolcall_delta"; delta: string }
  | { type: "text_end" | "thinking_end"; content: string }
  | { type: "toolcall_end"; toolCall: ToolCall }
);

/** A returned promise holds the stream back, which gives slow readers backpressure. */
export type StreamSink = (event: StreamEvent, partial: AssistantMessage) => void | Promise<void>;

/** One attempt at one reply. It never rejects: a failure or an abort is a message too. */
export type Provider = (request: ModelRequest, sink: StreamSink) => Promise<AssistantMessage>;
