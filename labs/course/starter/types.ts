// The types that the six stages share. Read this file first. You need not change it.

export interface UserMessage {
  readonly role: "user";
  readonly text: string;
}

export interface ToolCall {
  /** The model makes up this id, and finds the call's result by it. */
  readonly id: string;
  readonly name: string;
  /** JSON text as the model wrote it, so it may be broken. */
  readonly arguments: string;
}

export interface AssistantMessage {
  readonly role: "assistant";
  readonly text: string;
  readonly calls: readonly ToolCall[];
  /** True when the reply reached the model's output limit, and so lacks its end. */
  readonly truncated: boolean;
}

export interface ToolResult {
  readonly role: "tool";
  readonly callId: string;
  readonly text: string;
  readonly isError: boolean;
}

export type Message = UserMessage | AssistantMessage | ToolResult;

/** Sends one request. It rejects when the server fails or the signal aborts. */
export type Model = (messages: readonly Message[], signal: AbortSignal) => Promise<AssistantMessage>;

export interface Tool {
  readonly name: string;
  /** Takes the parsed arguments, and throws when it cannot do its job. */
  run(args: unknown, signal: AbortSignal): Promise<string>;
}

/** All that the loop knows of the world. It keeps no messages of its own, and has no disk and no screen. */
export interface Setup {
  readonly model: Model;
  readonly tools: readonly Tool[];
  /** Records one message at the end of the conversation. */
  readonly append: (message: Message) => void;
  /** The messages to send to the model now. They include whatever was appended before this call. */
  readonly context: (signal: AbortSignal) => Promise<readonly Message[]>;
}

/** Why a run ended. */
export type Ending = { kind: "finished" } | { kind: "aborted" } | { kind: "failed"; reason: string };

/** Stands in for every message before it (stage 4). */
export interface Checkpoint {
  readonly role: "checkpoint";
  /** A model's account of the older messages. */
  readonly summary: string;
  /** What the user said in those messages, word for word, oldest first. */
  readonly quotes: readonly string[];
  /** The latest messages, which were kept whole. */
  readonly retainedTail: readonly Message[];
}

/** What a session stores. */
export type Item = Message | Checkpoint;

/** A rough size: a token is about four characters. */
export function tokensOf(message: Message): number {
  const calls = message.role === "assistant" ? message.calls : [];
  const characters = calls.reduce((sum, call) => sum + call.name.length + call.arguments.length, message.text.length);
  return Math.ceil(characters / 4);
}
