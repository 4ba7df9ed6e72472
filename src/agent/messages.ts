// From the messages that the agent holds to the three roles that a model knows.

import type { Content, Message, ToolResultMessage } from "../model/types.ts";
import type { AgentMessage, BashExecutionMessage, CallIdentity, CustomMessage, ToolResult } from "./types.ts";

/** News from pith to the model. It is appended, so the start of the request stays the same. */
export function notice(customType: string, content: string, display = true): CustomMessage {
  return { role: "custom", customType, content, display, timestamp: Date.now() };
}

export function textResult(text: string, isError = false): ToolResult<never> {
  return { content: [{ type: "text", text }], isError };
}

export function toolResultMessage({ toolCallId, toolName }: CallIdentity, result: ToolResult): ToolResultMessage {
  const { content, details, isError = false, terminate } = result;
  return { role: "toolResult", toolCallId, toolName, content, details, isError, terminate, timestamp: Date.now() };
}

// One message always converts to the same object, so a provider can cache what it makes of it.
const converted = new WeakMap<AgentMessage, Message>();

export function convertToLlm(messages: readonly AgentMessage[]): Message[] {
  return messages.map(toLlm).filter((message) => message !== undefined);
}

function toLlm(message: AgentMessage): Message | undefined {
  if (message.role === "user" || message.role === "assistant" || message.role === "toolResult") return message;
  if (!converted.has(message)) {
    const content = contentFor(message);
    if (content) converted.set(message, { role: "user", content, timestamp: message.timestamp });
  }
  return converted.get(message);
}

/** Undefined for what the model must not see, and for roles that another program stored. */
function contentFor(message: Exclude<AgentMessage, Message>): string | Content[] | undefined {
  switch (message.role) {
    case "custom":
      return message.content;
    case "bashExecution":
      return message.excludeFromContext ? undefined : describeCommand(message);
    case "branchSummary":
      return `This conversation went another way first, and came back.\n<summary>\n${message.summary}\n</summary>`;
    case "compactionSummary":
      return `The conversation so far was condensed to save room.\n<summary>\n${message.summary}\n</summary>`;
  }
}

function describeCommand({ command, output, exitCode, cancelled, fullOutputPath }: BashExecutionMessage): string {
  const ending = cancelled ? "was cancelled" : `exited with ${exitCode}`;
  const rest = fullOutputPath ? `\nThe full output is in ${fullOutputPath}` : "";
  return `I ran \`${command}\`, which ${ending}.\n<output>\n${output}\n</output>${rest}`;
}
