// pith as a library. Each group stands on the ones above it, and can be used without the ones below.

export { Agent, type AgentOptions } from "./agent/agent.ts";
export { convertToLlm, notice, textResult } from "./agent/messages.ts";
export type * from "./agent/types.ts";
export { App } from "./app/app.ts";
export type * from "./app/events.ts";
export type { Command, Result } from "./app/features/index.ts";
export type { AppOptions } from "./app/options.ts";
export { type FauxReply, type FauxStep, fauxProvider } from "./model/faux.ts";
export { textOf, toolCallsOf, userMessage } from "./model/messages.ts";
export type * from "./model/types.ts";
export type { Entry, Header } from "./session/entries.ts";
export { Session } from "./session/session.ts";
