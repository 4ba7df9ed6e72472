// pith as a library. Each part can be used without the others; `App` is all of them together.

export { Agent, type AgentOptions } from "./agent/agent.ts";
export { convertToLlm, notice, textResult } from "./agent/messages.ts";
export type * from "./agent/types.ts";

export { App } from "./app/app.ts";
export type * from "./app/events.ts";
export type { Command, Result } from "./app/features/index.ts";
export type { AppOptions } from "./app/options.ts";
export type * from "./extensions/events.ts";
export type * from "./extensions/types.ts";
export { type FauxReply, type FauxStep, fauxProvider } from "./model/faux.ts";
export { textOf, toolCallsOf, userMessage } from "./model/messages.ts";
export { Models } from "./model/models.ts";
export type * from "./model/types.ts";
export { commitCompaction, planCompaction } from "./session/compaction/plan.ts";
export { type Entry, type Header, newHeader } from "./session/entries.ts";
export { FileStore } from "./session/file-store.ts";
export { Session } from "./session/session.ts";
export { MemoryStore, type SessionStore } from "./session/store.ts";
export * from "./tools/index.ts";
export { memoryOperations } from "./tools/memory-operations.ts";
