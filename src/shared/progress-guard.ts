// Notices a model that is getting nowhere. It is told what is wrong first, and stopped only if that does not help.

import type { AgentMessage, Review, Tool, Turn } from "../core.ts";
import { notice, textOf, thinkingOf, toolCallsOf } from "../core.ts";

interface Problem {
  /** Equal on consecutive turns when the same thing happened again. */
  key: string;
  nudgeAt: number;
  stopAt: number;
  nudge: string;
  reason: string;
}

/** Both ways to make no call count together. */
const NO_CALL = { key: "no call", nudgeAt: 1, stopAt: 3 };
const EMPTY: Problem = {
  ...NO_CALL,
  nudge: "Your reply was empty. Go on with the task, or say what the result is.",
  reason: "The model keeps sending empty replies. Try again, or choose another model.",
};

const MARKUP: Problem = {
  ...NO_CALL,
  nudge: "You wrote a tool call as text, so nothing ran. Make it through the tool-calling interface.",
  reason: "The model keeps writing tool calls as text. Turn on tool calling in its server, or choose another model.",
};

const REPEAT: Omit<Problem, "key"> = {
  nudgeAt: 5,
  stopAt: 7,
  nudge: "You keep making the same call and getting the same result. Do something else, or say what blocks you.",
  reason: "Stopped: the model kept repeating one call with the same result. Tell it what to try instead.",
};

/** How the chat templates of open models open a call, followed by the tool's name. */
const CALL_MARKUP =
  /(?:<tool_call>|<function=|<invoke |\[TOOL_CALLS\]|<[|｜]tool.calls?[^>]{0,20}>|^\s*\{(?=\s*"name"[^\n]{0,80}\s*"(?:arguments|parameters)"))(.{0,80})/s;
const QUOTED = /```.*?```|`[^`\n]*`|^>[^\n]*/gms;

export class ProgressGuard {
  #last: Problem | undefined;
  #times = 0;

  /** For a new run. */
  reset(): void {
    this.#last = undefined;
  }

  review(turn: Turn, incoming: AgentMessage[], tools: Tool[]): Review {
    const problem = findProblem(turn, tools);
    const again = problem?.key === this.#last?.key && incoming.length === 0;
    this.#times = again ? this.#times + 1 : 1;
    this.#last = problem;
    if (!problem || this.#times < problem.nudgeAt) return {};
    if (this.#times >= problem.stopAt) return { halt: { kind: "stuck", reason: problem.reason } };
    return { nudge: notice("nudge", problem.nudge) };
  }
}

function findProblem({ message, toolResults }: Turn, tools: Tool[]): Problem | undefined {
  if (toolResults.length > 0) {
    const calls = toolCallsOf(message).map((call) => [call.name, call.arguments]);
    return { ...REPEAT, key: JSON.stringify([calls, toolResults.map((result) => result.content)]) };
  }
  const text = textOf(message.content).trim();
  if (holdsCall(text || thinkingOf(message), tools)) return MARKUP;
  return text ? undefined : EMPTY;
}

function holdsCall(text: string, tools: Tool[]): boolean {
  const afterMarkup = CALL_MARKUP.exec(text.replace(QUOTED, ""))?.[1];
  const words = afterMarkup?.split(/[^\w-]+/) ?? [];
  return tools.some((tool) => words.includes(tool.name));
}
