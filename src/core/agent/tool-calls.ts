// The tool pipeline: repair the arguments, validate, before-hook, execute, after-hook.
// Every call gets exactly one result, and what goes wrong becomes a result that tells the model what to change.
//
// The calls of one reply take effect in the order written. Each waits for the earlier ones that it conflicts with, and
// is judged only then. In `edit a, edit b, bash test, read a` the edits run together, then the test, then the read.

import { isWithin } from "../io/paths.ts";
import { messageOf } from "../io/values.ts";
import { within } from "../io/within.ts";
import { toolCallsOf } from "../model/messages.ts";
import type { AssistantMessage, ToolCall, ToolResultMessage } from "../model/types.ts";
import { checkArguments } from "./arguments.ts";
import { effectsOf, findTool, textResult, toolResultMessage } from "./messages.ts";
import type { CallIdentity, Effects, Run, Tool, ToolResult } from "./types.ts";

/** How long an aborted tool has to stop and hand in its partial result. */
const ABORT_GRACE_MS = 2000;

const CUT_OFF =
  "Not run: your reply hit the output limit, so its calls may be incomplete. " +
  "Send smaller pieces, such as a short write followed by edits.";
const INTERRUPTED = "Not run: the user interrupted.";

/** A call that may run, with its checked arguments, or the result that stands in for it. */
type Admission = { tool: Tool; call: ToolCall } | { refusal: ToolResult };

/** Returns the results in call order, whatever order they finish in. */
export async function runToolCalls(run: Run, message: AssistantMessage): Promise<ToolResultMessage[]> {
  const calls = toolCallsOf(message);
  const { tools } = run.state;
  const sequential = calls.some((call) => findTool(tools, call.name)?.executionMode === "sequential");
  const started: { effects: Effects; result: Promise<ToolResultMessage> }[] = [];
  // Calls are admitted one by one, so approvals come singly and tools start in call order.
  for (const call of calls) {
    const resolved = calls.length > 1 ? await run.hooks.resolveEffects?.(call).catch(() => undefined) : undefined;
    const effects = resolved ?? effectsOf(tools, call);
    for (const earlier of started) if (conflict(earlier.effects, effects)) await earlier.result;
    await run.emit({ type: "tool_execution_start", ...identify(call), args: call.arguments });
    const admission = message.stopReason === "length" ? refuse(CUT_OFF) : await admit(run, call).catch(refuse);
    const result = finish(run, call, admission);
    started.push({ effects, result });
    if (sequential || runsAlone(effects)) await result;
  }
  return Promise.all(started.map(({ result }) => result));
}

function runsAlone({ command, waits }: Effects): boolean {
  return command !== undefined || waits === true;
}

/** A call that declares nothing may touch any file. Between two such calls, only `executionMode` can ask for order. */
function conflict(earlier: Effects, later: Effects): boolean {
  const paths = ({ reads = [], writes = [] }: Effects): string[] => [...reads, ...writes];
  const changes = ({ writes = [] }: Effects, other: Effects): boolean =>
    writes.some((written) => paths(other).some((path) => isWithin(written, path) || isWithin(path, written)));
  const isDeclared = ({ reads, writes }: Effects): boolean => Boolean(reads ?? writes);
  if (runsAlone(later) || isDeclared(earlier) !== isDeclared(later)) return true;
  return changes(earlier, later) || changes(later, earlier);
}

async function admit(run: Run, call: ToolCall): Promise<Admission> {
  if (run.signal.aborted) return refuse(INTERRUPTED);
  const tool = findTool(run.state.tools, call.name);
  if (!tool) {
    const names = run.state.tools.map(({ name }) => name).join(", ");
    return refuse(`There is no tool named "${call.name}". ${names ? `Use one of: ${names}.` : "Answer in text."}`);
  }
  if (call.argumentsError) return refuse(`The arguments are not valid JSON (${call.argumentsError}). Send them again.`);

  const checked = { ...call, name: tool.name, arguments: checkArguments(tool, call.arguments) };
  const verdict = await run.hooks.beforeToolCall?.(checked, run.signal);
  if (verdict) return refuse(verdict.block, verdict.shown);
  return run.signal.aborted ? refuse(INTERRUPTED) : { tool, call: checked };
}

async function finish(run: Run, call: ToolCall, admission: Admission): Promise<ToolResultMessage> {
  const started = performance.now();
  const result = "refusal" in admission ? admission.refusal : await execute(run, admission.tool, admission.call);
  const durationMs = "refusal" in admission ? undefined : Math.round(performance.now() - started);
  const message = toolResultMessage(identify(call), result);
  await run.emit({ type: "tool_execution_end", ...identify(call), result, isError: message.isError, durationMs });
  return message;
}

async function execute({ hooks, signal, emit }: Run, tool: Tool, call: ToolCall): Promise<ToolResult> {
  let finished = false;
  let listenerBusy = false;
  // Updates are dropped while a slow listener is busy, so they cannot pile up. The final result has it all.
  const onUpdate = (partialResult: ToolResult): void => {
    if (finished || listenerBusy) return;
    const wait = emit({ type: "tool_execution_update", ...identify(call), args: call.arguments, partialResult });
    listenerBusy = wait !== undefined;
    void wait?.then(() => {
      listenerBusy = false;
    });
  };
  const result = await orError(() => unlessAbandoned(tool.execute(call.id, call.arguments, signal, onUpdate), signal));
  finished = true;
  return orError(async () => (await hooks.afterToolCall?.(call, result)) ?? result);
}

/** An abort must end the run even when a tool ignores it. */
async function unlessAbandoned(work: Promise<ToolResult>, signal: AbortSignal): Promise<ToolResult> {
  const result = (await within(Infinity, work, signal)) ?? (await within(ABORT_GRACE_MS, work));
  if (result || !signal.aborted) return result as ToolResult;
  throw new Error("Interrupted by the user. The tool did not stop; its effect is unknown.");
}

async function orError(work: () => Promise<ToolResult>): Promise<ToolResult> {
  try {
    const result = await work();
    if (!Array.isArray(result?.content)) throw new Error("The tool is broken: it returned no `content` array.");
    return result;
  } catch (error) {
    return textResult(messageOf(error), true);
  }
}

/** The schema that follows bad arguments is only for the model. */
function refuse(reason: unknown, shown = /^(.*?) The schema is \{/s.exec(messageOf(reason))?.[1]): Admission {
  return { refusal: textResult(messageOf(reason), true, { notRun: true, shown }) };
}

function identify(call: ToolCall): CallIdentity {
  return { toolCallId: call.id, toolName: call.name };
}
