// Picking up after a crash. Nothing is run again: a call without a result may or may not have had its effect.

import type { Session, Tool } from "../../core.ts";
import { contextItems, isMove, QUEUE, textResult, toolCallsOf, toolResultMessage } from "../../core.ts";
import { describeCall } from "../../shared/text.ts";

const INTERRUPTED =
  "Interrupted: pith stopped before this call returned, so its effect is unknown. Check before you run it again.";
const RUNS_ELSEWHERE =
  "Another pith was still running this call when the session was copied, so its effect is unknown.";

/** Gives each open call a result. Returns a sentence about what was interrupted, if anything was. */
export function settleInterruptedWork(session: Session, tools: Tool[], isCopy: boolean): string | undefined {
  const newest = session.recent.at(-1);
  if (!newest || isMove(newest)) return undefined;
  const messages = contextItems(session.recent).map((item) => item.message);
  const at = messages.findLastIndex(({ role }) => role === "assistant" || role === "user");
  const last = messages[at];
  if (last?.role === "user") return "The last prompt of this session got no reply.";
  if (last?.role !== "assistant" || last.stopReason === "error" || last.stopReason === "aborted") return undefined;

  const results = messages.slice(at + 1);
  if (!results.every((message) => message.role === "toolResult")) return undefined;
  const calls = toolCallsOf(last);
  if (calls.length === 0) return undefined;
  const open = calls.filter((call) => !results.some((result) => result.toolCallId === call.id));
  if (open.length === 0) return "This session stopped after a tool call, before the model had answered.";
  const result = textResult(isCopy ? RUNS_ELSEWHERE : INTERRUPTED, true);
  for (const { id, name } of open) session.appendMessage(toolResultMessage({ toolCallId: id, toolName: name }, result));
  const described = open.map((call) => describeCall(tools, call));
  return `This session was interrupted during: ${described.join("; ")}. The effect is unknown, and nothing was run again.`;
}

/** The messages that still waited when pith stopped. A second call returns none. */
export function takeUnsent(session: Session): string[] {
  const last = session.recent.filter((entry) => entry.type === "custom").findLast((one) => one.customType === QUEUE);
  const texts = Array.isArray(last?.data) ? last.data.map(String) : [];
  if (texts.length > 0) session.append({ type: "custom", customType: QUEUE, data: [] });
  return texts;
}
