// The events whose handlers change what happens, each with the rule that merges their answers.
// A handler that fails is skipped, except on `tool_call`: a guard that could not decide must not let a call pass.

import type { AgentMessage, CustomMessage, ToolResult } from "../agent/types.ts";
import { isObject } from "../io/json.ts";
import type { WireHooks } from "../model/transport.ts";
import type { ToolCall } from "../model/types.ts";
import { checkedMessages, checkedResult, customMessage } from "./content.ts";
import type { EventOf, Events } from "./events.ts";
import type { Runner } from "./runner.ts";

type SessionGate = "session_before_switch" | "session_before_fork" | "session_before_tree";

/** The first block wins. */
export async function gateToolCall(runner: Runner, call: ToolCall): Promise<{ block: string } | undefined> {
  await runner.awaitLatecomers();
  const event: EventOf<"tool_call"> = { type: "tool_call", ...describeCall(call) };
  for await (const { extension, result, failure } of runner.ask<"tool_call">(event)) {
    const { path } = extension.source;
    if (failure !== undefined) return { block: `Not run: the extension ${path} failed to check this call. ${failure}` };
    if (result?.block) return { block: String(result.reason || `Blocked by the extension ${path}.`) };
    call.arguments = event.input;
  }
}

/** Each handler sees the result as the one before left it, and replaces only the fields that it returns or assigns. */
export async function chainToolResult(runner: Runner, call: ToolCall, first: ToolResult): Promise<ToolResult> {
  if (!runner.hears("tool_result")) return first;
  let current: ToolResult = { isError: false, ...first };
  const event: EventOf<"tool_result"> = { type: "tool_result", ...describeCall(call), ...current };
  for await (const { extension, result } of runner.ask<"tool_result">(event)) {
    const { content = event.content, details = event.details, isError = event.isError } = result ?? {};
    const changed = (): ToolResult => checkedResult({ ...current, content, details, isError });
    current = (await extension.guard(event.type, changed)) ?? current;
    Object.assign(event, current);
  }
  return current;
}

/** Transforms chain, and the first handler that takes the input ends it. */
export async function chainInput<Input extends Events["input"]>(
  runner: Runner,
  input: Input,
): Promise<Input | "handled"> {
  let current = input;
  const event: EventOf<"input"> = { type: "input", ...input };
  for await (const { extension, result } of runner.ask<"input">(event)) {
    if (result?.action === "handled") return "handled";
    if (result?.action !== "transform") continue;
    if (typeof result.text !== "string") extension.report(event.type, "A transform must give `text`.");
    else current = { ...current, text: result.text, images: result.images ?? current.images };
    Object.assign(event, current);
  }
  return current;
}

/** System prompts chain, sections are added after them, and messages add up. */
export async function chainRunStart(
  runner: Runner,
  fields: Events["before_agent_start"],
): Promise<{ systemPrompt: string; messages: CustomMessage[] }> {
  const event: EventOf<"before_agent_start"> = { type: "before_agent_start", ...fields };
  const messages: CustomMessage[] = [];
  for await (const { extension, result } of runner.ask<"before_agent_start">(event)) {
    if (typeof result?.systemPrompt === "string") event.systemPrompt = result.systemPrompt;
    const message = result?.message;
    if (message) await extension.guard(event.type, () => messages.push(customMessage(message)));
  }
  const sections = Object.values(event.systemPromptOptions.sections);
  return { systemPrompt: [event.systemPrompt, ...sections].filter(Boolean).join("\n\n"), messages };
}

/** Handlers chain on a copy, so what they change reaches this request and never the session. */
export async function chainContext(runner: Runner, messages: AgentMessage[]): Promise<AgentMessage[]> {
  if (!runner.hears("context")) return messages;
  const event: EventOf<"context"> = { type: "context", messages: JSON.parse(JSON.stringify(messages)) };
  for await (const { extension, result } of runner.ask<"context">(event)) {
    const given = result?.messages;
    if (given) event.messages = (await extension.guard(event.type, () => checkedMessages(given))) ?? event.messages;
  }
  return event.messages;
}

/** Headers are changed in place, and payloads chain. */
export function wireHooks(runner: Runner): WireHooks {
  return {
    headers: (headers) => runner.notify({ type: "before_provider_headers", headers }),
    // The transport copies the whole request for this hook, so it is there only when it is wanted.
    get payload(): WireHooks["payload"] {
      return runner.hears("before_provider_request") ? (payload) => chainPayload(runner, payload) : undefined;
    },
    response: (status, headers) => runner.notify({ type: "after_provider_response", status, headers }),
  };
}

async function chainPayload(runner: Runner, payload: unknown): Promise<unknown> {
  const event: EventOf<"before_provider_request"> = { type: "before_provider_request", payload };
  for await (const { result } of runner.ask<"before_provider_request">(event)) {
    if (isObject(result)) event.payload = result;
  }
  return event.payload;
}

/** The first cancel wins. */
export async function gateSessionChange<Name extends SessionGate>(
  runner: Runner,
  event: EventOf<Name>,
): Promise<"cancel" | undefined> {
  for await (const { result } of runner.ask<SessionGate>(event)) if (result?.cancel) return "cancel";
}

/** The first cancel wins; otherwise the last summary does. */
export async function planCompaction(
  runner: Runner,
  fields: Events["session_before_compact"],
): Promise<"cancel" | { summary: string } | undefined> {
  let summary: string | undefined;
  for await (const { result } of runner.ask({ type: "session_before_compact", ...fields })) {
    if (result?.cancel) return "cancel";
    if (typeof result?.compaction?.summary === "string") summary = result.compaction.summary;
  }
  return summary?.trim() ? { summary } : undefined;
}

function describeCall({ id, name, arguments: input }: ToolCall): Events["tool_call"] {
  return { toolCallId: id, toolName: name, input };
}
