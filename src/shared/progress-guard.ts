// Notices a model that is getting nowhere. It is told what is wrong first, and stopped only if that does not help.
//
// A turn that makes a new call, or gets a new result, is progress. The guard counts how often each turn has come since
// the last new one. So it finds `a a a …` and `a b a b …` alike, and lets a model read ten files for a second time.

import type { AgentMessage, Review, Tool, Turn } from "../core.ts";
import { effectsOf, findTool, isObject, notice, parseJson, textOf, thinkingOf, toolCallsOf } from "../core.ts";

interface Problem {
  /** Equal when the same thing happened again. */
  key: string;
  nudgeAt: number;
  stopAt: number;
  nudge: string;
  /** What the user sees in place of the nudge. */
  shown: string;
  reason: string;
}

/** All the ways to get no call made count together. */
const NO_CALL = { key: "no call", nudgeAt: 1, stopAt: 3 };
const EMPTY: Problem = {
  ...NO_CALL,
  nudge: "Your reply was empty. Go on with the task, or say what the result is.",
  shown: "The reply was empty, so the model is asked again.",
  reason: "The model keeps sending empty replies. Try again, or choose another model.",
};

const MARKUP: Problem = {
  ...NO_CALL,
  nudge: "You wrote a tool call as text, so nothing ran. Make it through the tool-calling interface.",
  shown: "The model wrote a tool call as text, and is asked to make it properly.",
  reason:
    "The model keeps writing tool calls as text. Its server needs tool calling turned on and a chat template that " +
    "shows calls (llama.cpp: --chat-template-file). Or choose another model.",
};

/** The `rawStopReason` of a reply on which pith hung up. */
export const CUT_IN_A_LOOP = "cut by pith in a loop";

const RAMBLING: Problem = {
  ...NO_CALL,
  nudge: "Your reply repeated itself until it was cut off, and nothing ran. Go on with the task, in few words.",
  shown: "The reply repeated itself until it was cut off, so the model is asked again.",
  reason: "The model keeps repeating the same words. Rephrase the task, or choose another model.",
};

/** The results of its calls tell the model at first. */
const TOO_LONG: Problem = {
  ...NO_CALL,
  nudgeAt: 2,
  nudge: "Your reply hit the output limit again, and nothing ran. Send one short call.",
  shown: "The reply hit the output limit again, so the model is asked for less.",
  reason: "The model's replies keep hitting the output limit. Ask for smaller steps, or raise the model's maxTokens.",
};

const REPEAT: Omit<Problem, "key"> = {
  nudgeAt: 5,
  stopAt: 7,
  nudge: "You keep making the same calls and getting the same results. Do something else, or say what blocks you.",
  shown: "The model is repeating itself, and is told to try something else.",
  reason: "Stopped: the model kept repeating calls with the same results. Tell it what to try instead.",
};

/** How the chat templates of open models open a call, followed by the tool's name. */
const CALL_MARKUP =
  /(?:<tool_call>|<function=|<invoke |\[TOOL_CALLS\]|<[|｜]tool.calls?[^>]{0,20}>|^\s*\{(?=\s*"name"[^\n]{0,80}\s*"(?:arguments|parameters)"))(.{0,80})/s;
const QUOTED = /```.*?```|`[^`\n]*`|^>[^\n]*/gms;
/** From a line that opens a JSON value to the next code fence, or to the end. */
const JSON_BLOCK = /^[[{].*?(?=^```|(?:```)?(?!.))/ms;
const FENCE = /```\w*/g;
const ANNOUNCES = /\b(I will|I['’]ll|I need to|I(['’]m| am) going to|let me|let['’]s)\b/i;
const ILLUSTRATES = /\b(examples?|samples?|instance|would|could|show|explain|looks? like|format)\b/i;
/** What differs between two runs of one command and means nothing: how long it took, the time, the name of its log. */
const NOISE = /(?<![\d.])[\d.]{1,20} ?(?:[mµn]?s|sec|seconds)\b|\d\d:\d\d:\d\d[.\d]*|\/\w{8}\.log\b/g;
/** A text ends in a loop when one piece, of at most `MAX_PIECE` characters, fills its last `MIN_LOOP`. */
const [MAX_PIECE, MIN_LOOP] = [1000, 8000];

export class ProgressGuard {
  readonly #seen = new Set<string>();
  readonly #timesSinceProgress = new Map<string, number>();

  /** For a new run. */
  reset(): void {
    this.#seen.clear();
  }

  review(turn: Turn, incoming: AgentMessage[], tools: Tool[]): Review {
    const problem = findProblem(turn, tools);
    if (!problem || incoming.length > 0 || !this.#seen.has(problem.key)) this.#timesSinceProgress.clear();
    if (!problem) return {};
    const times = (this.#timesSinceProgress.get(problem.key) ?? 0) + 1;
    this.#seen.add(problem.key);
    this.#timesSinceProgress.set(problem.key, times);
    if (times < problem.nudgeAt) return {};
    if (times >= problem.stopAt) return { halt: { kind: "stuck", reason: problem.reason } };
    return { nudge: notice("nudge", problem.nudge, true, { shown: problem.shown }) };
  }
}

/** A text that ends in a loop keeps two rounds of it. Any other text comes back as it is. */
export function withoutLoop(text: string): string {
  if (text.length < MIN_LOOP) return text;
  // The very end is left out of the search, because a model may close a loop with a few other words.
  const end = text.length - MAX_PIECE;
  const piece = end - MAX_PIECE - text.lastIndexOf(text.slice(end - MAX_PIECE, end), end - MAX_PIECE - 1);
  let [start, stop] = [end - piece, end];
  while (start > 0 && text[start - 1] === text[start - 1 + piece]) start--;
  while (stop < text.length && text[stop] === text[stop - piece]) stop++;
  if (piece > MAX_PIECE || stop - start < MIN_LOOP) return text;
  const note = `\n[The same text came ${Math.floor((stop - start) / piece)} times.]\n`;
  return (text.slice(0, start + 2 * piece) + note + text.slice(stop)).toWellFormed();
}

function findProblem({ message, toolResults }: Turn, tools: Tool[]): Problem | undefined {
  if (toolResults.length > 0 && message.stopReason === "length") return TOO_LONG;
  if (toolResults.length > 0) {
    const calls = toolCallsOf(message);
    const hasRun = (index: number): boolean => !Object(toolResults[index]?.details).notRun;
    if (calls.some((call, index) => hasRun(index) && effectsOf(tools, call).waits)) return undefined;
    const asked = JSON.stringify(calls.map((call) => [call.name, call.arguments]));
    const results = toolResults.flatMap(({ content }) => content);
    const answered = results.map((block) => (block.type === "text" ? block.text.replace(NOISE, "") : block.data));
    // The same error with other numbers in it, as for one offset after another, is the same mistake.
    const isSlip = toolResults.every((result) => result.isError && Object(result.details).exitCode === undefined);
    const key = isSlip ? (asked + answered.join()).replace(/\d+/g, "") : asked + answered.join();
    return { ...REPEAT, key: String(Bun.hash(key)) };
  }
  const text = textOf(message.content).trim();
  const words = text || thinkingOf(message);
  const endsInLoop = message.stopReason === "length" && withoutLoop(words) !== words;
  if (endsInLoop || message.rawStopReason === CUT_IN_A_LOOP) return RAMBLING;
  if (holdsCall(words, tools) || isCallAsJson(text, tools)) return MARKUP;
  return text ? undefined : EMPTY;
}

function holdsCall(text: string, tools: Tool[]): boolean {
  const afterMarkup = CALL_MARKUP.exec(text.replace(QUOTED, ""))?.[1];
  const words = afterMarkup?.split(/[^\w-]+/) ?? [];
  return tools.some((tool) => words.includes(tool.name));
}

/**
 * A call or a list of calls, in a code fence or not, that is all of the reply or that the model says it is about to
 * make: "I will use write: {…}". Any other words around it make it a quotation: "A call looks like this: {…}".
 */
function isCallAsJson(text: string, tools: Tool[]): boolean {
  const { 0: json = "", index = 0 } = JSON_BLOCK.exec(text) ?? {};
  const [before, after] = [text.slice(0, index), text.slice(index + json.length)];
  const isAlone = (before + after).replace(FENCE, "").trim() === "";
  if (!isAlone && (!ANNOUNCES.test(before) || ILLUSTRATES.test(before))) return false;
  const [first] = [parseJson(json)].flat();
  const call = isObject(first) && isObject(first.function) ? first.function : first;
  if (!isObject(call) || !(call.arguments ?? call.parameters ?? call.args ?? call.input)) return false;
  return findTool(tools, String(call.name ?? call.tool ?? call.function)) !== undefined;
}
