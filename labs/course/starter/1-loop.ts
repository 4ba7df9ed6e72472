// Stage 1: the loop.
//
// A model cannot run anything. It can only reply "please call this tool", and it must be asked again to read the
// result. An agent is the loop that does this until a reply has no calls:
//
//   user       What is 2 + 3?              (already in the conversation when the loop starts)
//   assistant  calls add {"a":2,"b":3}     first request
//   tool       5
//   assistant  It is 5.                    second request: no calls, so the loop ends
//
// One rule matters most: every call gets exactly one result, whatever goes wrong. A server refuses a conversation that
// has a call without a result, and a model that reads an error can often correct itself.
//
// Read types.ts, then replace each TODO, from the top. Run the checks as often as you like.

import type { Ending, Setup, Tool, ToolCall, ToolResult } from "./types.ts";

/**
 * Finds the call's tool, parses the arguments, and runs the tool with them and the signal. It never throws.
 * These give a result with `isError: true`, whose text tells the model what went wrong:
 * - No tool has that name. The text includes the name.
 * - The arguments are not JSON.
 * - The tool throws. The text includes the error's message, or the thrown value if that is not an Error.
 * - The signal is already aborted. The tool does not start.
 */
export async function runTool(call: ToolCall, tools: readonly Tool[], signal: AbortSignal): Promise<ToolResult> {
  throw new Error("TODO: runTool");
}

/**
 * Asks the model with a fresh `setup.context(signal)`, appends the reply, then runs its calls one after another and
 * appends their results. It repeats this until a reply has no calls, and then ends as "finished". It never throws.
 * - A truncated reply may hold half a call, so none of its calls runs. Each gets an error result instead.
 * - When `model` or `context` rejects, the run ends as "failed", with the error's message in the reason.
 * - Once the signal is aborted, no new request is sent, and the run ends as "aborted", whether the model replied or
 *   rejected. Calls that have not run still get their error results.
 */
export async function runLoop(setup: Setup, signal: AbortSignal): Promise<Ending> {
  throw new Error("TODO: runLoop");
}
