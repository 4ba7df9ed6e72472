// Stage 1, a worked answer. pith's own is in src/core/agent/loop.ts and tool-calls.ts.

import type { Ending, Setup, Tool, ToolCall, ToolResult } from "./types.ts";

const TRUNCATED = "Not run: your reply was cut off at the output limit. Try again with less.";

const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

function failure(call: ToolCall, text: string): ToolResult {
  return { role: "tool", callId: call.id, text, isError: true };
}

export async function runTool(call: ToolCall, tools: readonly Tool[], signal: AbortSignal): Promise<ToolResult> {
  if (signal.aborted) return failure(call, "Not run: the user interrupted.");
  const tool = tools.find(({ name }) => name === call.name);
  if (!tool) return failure(call, `There is no tool named ${call.name}.`);
  try {
    const text = await tool.run(JSON.parse(call.arguments), signal);
    return { role: "tool", callId: call.id, text, isError: false };
  } catch (error) {
    return failure(call, messageOf(error));
  }
}

export async function runLoop(setup: Setup, signal: AbortSignal): Promise<Ending> {
  try {
    while (!signal.aborted) {
      const messages = await setup.context(signal);
      // Building the context can take long, since it may have a summary written.
      if (signal.aborted) break;
      const reply = await setup.model(messages, signal);
      setup.append(reply);
      if (reply.calls.length === 0 && !signal.aborted) return { kind: "finished" };

      // An abort does not leave this loop, because the remaining calls still need their results.
      for (const call of reply.calls) {
        setup.append(reply.truncated ? failure(call, TRUNCATED) : await runTool(call, setup.tools, signal));
      }
    }
  } catch (error) {
    if (!signal.aborted) return { kind: "failed", reason: messageOf(error) };
  }
  return { kind: "aborted" };
}
