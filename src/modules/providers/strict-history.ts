// The shapes of history that strict servers and chat templates demand. Each takes a history that is already repaired.

import { type Message, type Model, pendingReply, toolCallsOf } from "../../core.ts";

export const AFTER_RESULTS = "I have the results.";

export function needsReplyAfterResult({ compat }: Model): boolean {
  return Boolean(compat?.requiresAssistantAfterToolResult || compat?.alternatingRoles);
}

export function strictHistory(messages: Message[], model: Model): Message[] {
  const turns = model.compat?.singleToolCalls ? oneCallPerReply(messages) : messages;
  return needsReplyAfterResult(model) ? inTurns(turns, model) : turns;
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
      const content = [last.content, message.content].flatMap((one) =>
        typeof one === "string" ? { type: "text" as const, text: one } : one,
      );
      turns.splice(-1, 1, { ...last, content });
    } else turns.push(message);
  }
  return turns;
}
