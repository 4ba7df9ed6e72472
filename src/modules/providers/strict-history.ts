// The shapes of history that strict servers and chat templates demand. Each takes a history that is already repaired.

import type { Content, Message, Model, WireRequest } from "../../core.ts";
import { pendingReply, toolCallsOf, userMessage } from "../../core.ts";

export const AFTER_RESULTS = "I have the results.";

export function needsReplyAfterResult({ compat }: Model): boolean {
  return Boolean(compat?.requiresAssistantAfterToolResult || compat?.alternatingRoles);
}

export function withStrictHistory(request: WireRequest): WireRequest {
  const { model } = request;
  let { systemPrompt, messages } = request;
  if (model.compat?.systemPromptAsUser && systemPrompt) {
    messages = [joined(userMessage(`${systemPrompt}\n`), messages[0]), ...messages.slice(1)];
    systemPrompt = "";
  }
  if (model.compat?.singleToolCalls) messages = oneCallPerReply(messages);
  if (needsReplyAfterResult(model)) messages = inTurns(messages, model);
  return { ...request, systemPrompt, messages };
}

/** Tells parallel calls as if each had waited for the result before it. The reply's words stay with the first. */
function oneCallPerReply(messages: Message[]): Message[] {
  return messages.flatMap((reply, at): Message[] => {
    if (reply.role !== "assistant") return reply.role === "user" ? [reply] : [];
    const calls = toolCallsOf(reply);
    const results = messages.slice(at + 1, at + 1 + calls.length);
    if (calls.length < 2) return [reply, ...results];
    const words = reply.content.filter((block) => block.type !== "toolCall");
    return calls.flatMap((call, index) => [
      { ...reply, content: index === 0 ? [...words, call] : [call] },
      ...results.slice(index, index + 1),
    ]);
  });
}

/** Puts a reply between a result and the user's next message. Where roles must alternate, it also joins the user's. */
function inTurns(messages: Message[], model: Model): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === "user" && last?.role === "toolResult") {
      turns.push({ ...pendingReply(model), content: [{ type: "text", text: AFTER_RESULTS }] }, message);
    } else if (message.role === "user" && last?.role === "user" && model.compat?.alternatingRoles) {
      turns.splice(-1, 1, joined(last, message));
    } else turns.push(message);
  }
  return turns;
}

/** Two messages of the user as one. */
function joined(first: Message, second: Message | undefined): Message {
  const parts = [first.content, second?.content ?? []];
  return userMessage(
    parts.flatMap((part) => (typeof part === "string" ? { type: "text", text: part } : (part as Content[]))),
  );
}
