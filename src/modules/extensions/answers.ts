// For each event that a handler can answer: the part of its answer that pith takes, once its shape is checked.
// A check that throws costs only that handler's answer. An event that is not listed here only notifies.

import { type TProperties, Type } from "@sinclair/typebox";
import type { AgentMessage, EventName, EventOf, ImageContent, JsonObject, MaybePromise, Pith } from "../../core.ts";
import { type ResultOf, schemaProblems, type ToolResult } from "../../core.ts";
import { capResult } from "../../shared/cap-result.ts";
import { asStored, checkedMessages, checkedResult, expect } from "../../shared/extension-checks.ts";

/** `seen` is the handler's copy of `event`, which it may have changed in place of returning something. */
type Check<Name extends EventName> = (
  answer: JsonObject,
  context: { event: EventOf<Name>; seen: EventOf<Name>; pith: Pith; path: string },
) => MaybePromise<ResultOf<Name> | undefined>;

const cancelOnly = ({ cancel }: JsonObject): { cancel: boolean } => ({ cancel: Boolean(cancel) });
const TEXT = Type.String();
const HALT = Type.Object({ kind: Type.Unsafe({ enum: ["aborted", "error", "limit", "stuck"] }), reason: TEXT });
const DECISION = Type.Object({ decision: Type.Unsafe({ enum: ["allowed", "denied"] }), by: TEXT });
const COMMAND_RESULT = Type.Object({ role: Type.Literal("bashExecution"), command: TEXT, output: TEXT });

/** Takes an answer that has no fields but these. A misspelt one would otherwise look as if it had worked. */
function only(fields: TProperties): (answer: JsonObject) => JsonObject {
  const schema = Type.Partial(Type.Object(fields), { additionalProperties: false });
  return (answer) => {
    const problems = schemaProblems(schema, answer);
    expect(problems.length === 0, `Its answer has the wrong shape (${problems.join("; ")}). See \`pith guide core\`.`);
    return answer;
  };
}

const haltOnly = only({ halt: HALT });

export const CHECKS: { [Name in EventName]?: Check<Name> } = {
  session_before_switch: cancelOnly,
  session_before_fork: cancelOnly,
  session_before_tree: cancelOnly,
  session_before_compact({ cancel, compaction }) {
    const { summary } = Object(compaction);
    return { cancel: Boolean(cancel), ...(typeof summary === "string" && { compaction: { summary } }) };
  },
  input({ action, text, images }, { event }) {
    if (action !== "transform") return action === "handled" ? { action } : undefined;
    expect(typeof text === "string", "A transform must give `text`.");
    return { text: String(text), images: (images as ImageContent[]) ?? event.images };
  },
  before_agent_start: ({ systemPrompt }, { seen }) => ({
    systemPrompt: typeof systemPrompt === "string" ? systemPrompt : seen.systemPrompt,
  }),
  context: ({ messages }, { seen }) => ({ messages: checkedMessages((messages as AgentMessage[]) ?? seen.messages) }),
  before_provider_request: (payload) => (Object.keys(payload).length > 0 ? payload : undefined),
  tool_call({ block, reason }, { seen, path }) {
    return block
      ? { block: true, reason: String(reason || `Blocked by the extension ${path}.`) }
      : { input: seen.input };
  },
  async tool_result(answer, { event, seen, pith }) {
    const { content = seen.content, details = seen.details, isError = seen.isError } = answer as Partial<ToolResult>;
    const result = checkedResult({ content, details, isError });
    // Twice the budget leaves room to add to a result that has filled it.
    return content === event.content ? result : capResult(pith, result, 2);
  },
  after_turn: ({ halt, nudge }, { event }) => ({
    ...haltOnly({ halt }),
    nudge: nudge ? checkedMessages([nudge as AgentMessage])[0] : event.nudge,
  }),
  attach: ({ content }) => (content ? { content: checkedResult({ content } as ToolResult).content } : undefined),
  user_command: only({ message: COMMAND_RESULT }),
  before_request: haltOnly,
  request_failed: only({ retry: Type.Boolean() }),
  tool_approval: only({ decision: DECISION }),
};

const NOTIFICATIONS = `load close doctor session_opened session_start session_shutdown session_changed session_tree
  session_info_changed session_compact session_compact_failed compaction_start compaction_end model_select model_changed
  thinking_level_select thinking_level_changed agent_start agent_end agent_settled turn_start turn_end message_start
  message_update message_end before_provider_headers after_provider_response tool_execution_start tool_decided
  tool_execution_update tool_execution_end queue_update auto_retry_start auto_retry_end files_changed entry_appended
  bash_execution_update project_trust before_extensions_load context_full find_resources before_quit plan_mode_changed`;

export const EVENT_NAMES = [...Object.keys(CHECKS), ...NOTIFICATIONS.split(/\s+/)];

/** The messages in these events are the agent's own. */
const FROM_THE_AGENT = /^(agent|turn|message|tool_execution)_/;

/** What a handler gets, so that it changes nothing but by an answer that is checked. */
export function copyOf(event: EventOf<EventName>): EventOf<EventName> {
  if (FROM_THE_AGENT.test(event.type)) return structuredClone(event);
  // What a handler changes here reaches one request, and never the session.
  const isContext = event.type === "context" && "messages" in event;
  return { ...event, ...(isContext && { messages: asStored(event.messages) }) } as EventOf<EventName>;
}

/** A guard that could not decide must not let a call pass. Any other handler that fails is skipped. */
export function answerAfterFailure(name: EventName, path: string, failure: string): object | undefined {
  const reason = `the extension ${path} failed to check this call. ${failure}`;
  if (name === "tool_call") return { block: true, reason: `Not run: ${reason}` };
  if (name === "tool_approval") return { decision: { decision: "denied", by: "pipeline", reason } };
}
