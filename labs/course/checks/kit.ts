// What the checks of every stage are written with.

import { type Failure, failWith, tell } from "../checker/protocol.ts";
import type { AssistantMessage, Item, ToolCall, ToolResult, UserMessage } from "../starter/types.ts";

/** A stage lists its checks in the order in which one would build it. `Solution` is the learner's module. */
export interface Check<Solution> {
  title: string;
  hint: string;
  run(solution: Solution): void | Promise<void>;
}

/** Says what the check is about to try. It is shown with any failure that follows, also a throw or a hang. */
export function given(text: string): void {
  tell({ type: "given", text });
}

export function show(value: unknown): string {
  if (value instanceof Promise) return "a promise (is an `await` missing, or an `async` too many?)";
  if (typeof value === "string") return JSON.stringify(value);
  const compact = Bun.inspect(value, { compact: true, depth: 5 }).replace(/\s*\n\s*/g, " ");
  return Array.isArray(value) && value.length > 1 && compact.length > 80 ? value.map(show).join("\n") : compact;
}

export function fail(problem: string, expected?: string, got?: string): never {
  failWith({ problem, expected, got });
}

export function same(what: string, got: unknown, expected: unknown): void {
  if (!Bun.deepEquals(got, expected)) fail(`${what} is not what it should be.`, show(expected), show(got));
}

export function includes(what: string, got: unknown, part: string): void {
  if (typeof got === "string" && got.includes(part)) return;
  fail(`${what} leaves something out.`, `text that includes ${show(part)}`, show(got));
}

export async function throws(what: string, attempt: () => unknown): Promise<void> {
  let result: unknown;
  try {
    result = await attempt();
  } catch (error) {
    // A body that is not written yet throws too, and must not pass for that.
    if (error instanceof Error && error.message.startsWith("TODO")) throw error;
    return;
  }
  fail(`${what} did not throw.`, "an error", show(result));
}

/** Makes any change to the value throw, which the checker then explains. */
export function frozen<Value>(value: Value): Value {
  if (typeof value === "object" && value !== null) Object.values(Object.freeze(value)).forEach(frozen);
  return value;
}

/** Whether this is what the engine says when code changes a frozen value. */
export function isFromFrozen(message: string): boolean {
  return /readonly property|not extensible|unable to delete property|unconfigurable property/i.test(message);
}

export function changedInput(place = ""): Failure {
  return {
    problem: `Your code tried to change an array or object that it was given${place}.`,
    hint: "The caller still uses it. Work on a copy, such as [...list] or { ...object }.",
  };
}

/** Random choices that are the same on every run, so that a failure stays until it is fixed. */
export function seeded(seed: number) {
  let state = seed;
  function below(limit: number): number {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  }
  const pick = <Choice>(choices: readonly Choice[]): Choice => choices[below(choices.length)] as Choice;
  const listOf = <Value>(length: number, make: () => Value): Value[] => Array.from({ length }, make);
  return { below, pick, listOf };
}

export const user = (text: string): UserMessage => frozen({ role: "user", text });
export const call = (id: string, name: string, json = "{}"): ToolCall => frozen({ id, name, arguments: json });

export function reply(text: string, ...calls: ToolCall[]): AssistantMessage {
  return frozen({ role: "assistant", text, calls, truncated: false });
}

export function result(callId: string, text: string): ToolResult {
  return frozen({ role: "tool", callId, text, isError: false });
}

/** One line for an item. The words of an error result are the learner's own, so they are left out. */
function lineOf(item: Item): string {
  switch (item?.role) {
    case "user":
      return `user: ${item.text}`;
    case "assistant": {
      const calls = item.calls?.map(({ id, name }) => `calls ${name} as ${id}`) ?? ["(its calls are missing)"];
      return `assistant: ${[item.text, ...calls].filter(Boolean).join(", ")}`;
    }
    case "tool":
      return `result of ${item.callId}: ${item.isError ? "(an error)" : item.text}`;
    case "checkpoint":
      return `checkpoint: ${show({ summary: item.summary, quotes: item.quotes, retainedTail: item.retainedTail.map(lineOf) })}`;
    default:
      return show(item);
  }
}

export function transcript(items: readonly Item[]): string {
  return Array.isArray(items) ? items.map(lineOf).join("\n") || "(no messages)" : show(items);
}

export function sameMessages(what: string, got: readonly Item[] | undefined, expected: readonly Item[]): void {
  const [actual, wanted] = [got ? transcript(got) : "nothing", transcript(expected)];
  if (actual !== wanted) fail(`${what} is not what it should be.`, wanted, actual);
}
