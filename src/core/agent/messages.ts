// Making and reading the messages that the agent holds, and turning them into the three roles that a model knows.

import { orUndefined } from "../io/values.ts";
import type { Content, Message, ToolCall, ToolResultMessage } from "../model/types.ts";
import type { AgentMessage, CallIdentity, CustomMessage, Effects, Tool, ToolResult } from "./types.ts";

/** A message from pith to the model. It is appended, so the start of the request stays the same. */
export function notice(customType: string, content: string, display = true, details?: unknown): CustomMessage {
  return { role: "custom", customType, content, display, details, timestamp: Date.now() };
}

export function textResult<Details = never>(text: string, isError = false, details?: Details): ToolResult<Details> {
  return { content: [{ type: "text", text }], details, isError };
}

/** Models that were trained on other agents write `Read` for `read`. */
export function findTool(tools: readonly Tool[], name: string): Tool | undefined {
  const inAnyCase = (tool: Tool): boolean => tool.name.toLowerCase() === name.toLowerCase();
  return tools.find((tool) => tool.name === name) ?? tools.find(inAnyCase);
}

/** Nothing for a call of an unknown tool, or one whose arguments the tool cannot read. */
export function effectsOf(tools: readonly Tool[], call: Pick<ToolCall, "name" | "arguments">): Effects {
  const effects = orUndefined(() => findTool(tools, call.name)?.effects?.(call.arguments)) ?? {};
  return [effects.reads ?? [], effects.writes ?? []].flat().every((path) => typeof path === "string") ? effects : {};
}

export function toolResultMessage({ toolCallId, toolName }: CallIdentity, result: ToolResult): ToolResultMessage {
  const { content, details, isError = false, terminate } = result;
  return { role: "toolResult", toolCallId, toolName, content, details, isError, terminate, timestamp: Date.now() };
}

// One message always converts to the same object, so a provider can cache what it makes of it.
const converted = new WeakMap<AgentMessage, Message | undefined>();

export function convertToLlm(messages: readonly AgentMessage[]): Message[] {
  return messages.map(toLlm).filter((message) => message !== undefined);
}

function toLlm(message: AgentMessage): Message | undefined {
  if (message.role === "user" || message.role === "assistant" || message.role === "toolResult") return message;
  return converted.getOrInsertComputed(message, () => {
    const content = contentFor(message);
    return content ? { role: "user", content, timestamp: message.timestamp } : undefined;
  });
}

/** Undefined for what the model must not see, and for roles that another program stored. */
function contentFor(message: Exclude<AgentMessage, Message>): string | Content[] | undefined {
  switch (message.role) {
    case "custom":
      return message.content;
    case "bashExecution": {
      const { command, output, exitCode, cancelled, fullOutputPath, excludeFromContext } = message;
      const ending = cancelled ? "was cancelled" : `exited with ${exitCode}`;
      const rest = fullOutputPath ? `\nThe full output is in ${fullOutputPath}` : "";
      if (excludeFromContext) return undefined;
      return `I ran \`${command}\`, which ${ending}.\n<output>\n${output}\n</output>${rest}`;
    }
    case "branchSummary":
      return `This conversation went another way first, and came back.\n<summary>\n${message.summary}\n</summary>`;
    case "compactionSummary":
      return `The conversation so far was condensed to save room.\n<summary>\n${message.summary}\n</summary>`;
  }
}
