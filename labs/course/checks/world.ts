// A scripted model, tools and a conversation, for the checks of the loop and the queues.

import { failWith } from "../checker/protocol.ts";
import type { AssistantMessage, Ending, Message, Setup, Tool, ToolResult } from "../starter/types.ts";
import { changedInput, fail, frozen, isFromFrozen, show, transcript } from "./kit.ts";

/** A function runs while its request is under way, which is how a check acts "while the model writes". */
export type Step = AssistantMessage | ((signal: AbortSignal) => AssistantMessage);

/** Lets the event loop turn, so that code which does not await a model or a tool is found out. */
export const moment = (): Promise<void> => new Promise((resolve) => setImmediate(resolve));

export const errorResult = (callId: string): ToolResult => ({ role: "tool", callId, text: "", isError: true });

export function tool(name: string, run: (args: unknown, signal: AbortSignal) => string): Tool {
  return {
    name,
    async run(args, signal) {
      await moment();
      return run(args, signal);
    },
  };
}

export const add = tool("add", (args) => {
  if (typeof args !== "object" || args === null || !("a" in args && "b" in args)) {
    fail("The tool did not get the parsed arguments.", "an object with a and b, from JSON.parse", show(args));
  }
  return String(Number(args.a) + Number(args.b));
});

/** Awaits a run in which nothing fails. A loop catches errors, its own bugs too, so their text is shown first. */
export async function smoothly(run: Promise<Ending>): Promise<Ending> {
  const ending = await run;
  if (ending?.kind !== "failed") return ending;
  if (isFromFrozen(ending.reason)) failWith(changedInput());
  fail(
    "The run failed, although the model did not. Your loop may have caught a bug of its own.",
    undefined,
    show(ending),
  );
}

/** The words around the error's message are the learner's own. */
export function hasFailed(ending: Ending, message: string): void {
  if (ending?.kind === "failed" && typeof ending.reason === "string" && ending.reason.includes(message)) return;
  fail("The ending is not what it should be.", show({ kind: "failed", reason: message }), show(ending));
}

export function world(script: Step[], tools: Tool[] = [], start: Message[] = []) {
  const messages = [...start];
  const requests: Message[][] = [];
  const setup: Setup = frozen({
    tools,
    append: (message) => void messages.push(message),
    async context(signal) {
      if (!(signal instanceof AbortSignal)) fail("setup.context was not given the signal.", "a signal", show(signal));
      const now = Object.freeze([...messages]);
      await moment();
      return now;
    },
    async model(sent, signal) {
      if (!Array.isArray(sent)) fail("The model was not given the messages.", "an array, from context", show(sent));
      if (!(signal instanceof AbortSignal)) fail("The model was not given the signal.", "a signal", show(signal));
      const step = script[requests.length];
      if (!step) {
        const expected = `${script.length} ${script.length === 1 ? "request" : "requests"} in all`;
        fail("The model was asked once too often.", expected, `one more, with:\n${transcript(sent)}`);
      }
      requests.push([...sent]);
      await moment();
      return typeof step === "function" ? step(signal) : step;
    },
  });
  return { setup, messages, requests };
}
