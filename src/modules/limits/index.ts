// Ends a run that gets nowhere, or that reaches `--max-turns` or `--max-cost`. A run ends between turns, so every call
// keeps its result and the session resumes.

import type { AgentMessage, Halt, Hooks, Pith, Review } from "../../core.ts";
import { effectsOf, notice, toolCallsOf } from "../../core.ts";
import { ProgressGuard, withoutLoop } from "../../shared/progress-guard.ts";
import { statsIn } from "../../shared/session-stats.ts";
import { UsageError } from "../../shared/usage.ts";
import { cuttingLoops } from "./cut-loops.ts";

declare module "../../core/app/options.ts" {
  interface AppOptions {
    /** Both limits count from each prompt. */
    maxTurns?: number;
    maxCost?: number;
  }
}

const REPLY_WAS_CUT: Halt = {
  kind: "limit",
  reason: 'The reply was cut at the model\'s output limit. Send "continue" for the rest.',
};

export default function limits(pith: Pith): void {
  const { maxTurns = Infinity, maxCost = Infinity } = pith.options;
  const guard = new ProgressGuard();
  let turns = 0;
  let costBefore = 0;
  /** All that the session has paid for, summaries and subagents included. Without a limit, nothing is added up. */
  const sessionCost = (): number => (maxCost < Infinity ? statsIn(pith.session).totals.cost : 0);
  /** The files whose last change failed, and whether the model was reminded of such a one in this run. */
  const unchanged = new Set<string>();
  let wasReminded = false;

  pith.registerFlag("max-turns", {
    type: "string",
    value: "N",
    description: "stop after N replies of the model",
    toOptions: (text: string) => ({ maxTurns: aboveZero("--max-turns", text, "a whole number", Number.isInteger) }),
  });
  pith.registerFlag("max-cost", {
    type: "string",
    value: "DOLLARS",
    description: "stop once a prompt has cost this much",
    toOptions: (text: string) => ({ maxCost: aboveZero("--max-cost", text, "a number of dollars", Number.isFinite) }),
  });

  pith.on("before_agent_start", () => {
    [turns, costBefore, wasReminded] = [0, sessionCost(), false];
    unchanged.clear();
    const { id, cost: price } = pith.agent.state.model;
    const isUnpriced = maxCost < Infinity && price.input + price.output === 0;
    if (isUnpriced) pith.ui.warn(`${id} has no known price, so --max-cost may never stop it.`);
  });
  pith.on("agent_start", () => guard.reset());

  function reachedLimit({ message, toolResults, more, nudge }: Hooks["after_turn"]): Halt | undefined {
    turns++;
    if (!more && !nudge) return message.stopReason === "length" && toolResults.length === 0 ? REPLY_WAS_CUT : undefined;
    if (turns >= maxTurns) return stoppedAt(`--max-turns ${maxTurns}`);
    const cost = sessionCost() - costBefore;
    return cost >= maxCost ? stoppedAt(`--max-cost ${maxCost} ($${cost.toFixed(4)} spent)`) : undefined;
  }

  /** Small models report success right after a change that failed. A refusal is no such failure. */
  function remindOfFailure({ message, toolResults, more, nudge }: Hooks["after_turn"]): Review | undefined {
    for (const [index, call] of toolCallsOf(message).entries()) {
      const { writes = [], command } = effectsOf(pith.agent.state.tools, call);
      const result = toolResults[index];
      // A later change, or a command, may have done the job in another way.
      if (writes.length > 0 || command !== undefined) unchanged.clear();
      if (result?.isError && !Object(result.details).notRun) for (const path of writes) unchanged.add(path);
    }
    if (more || nudge || wasReminded || unchanged.size === 0) return undefined;
    wasReminded = true;
    const shown = `The last change to ${[...unchanged].join(", ")} failed.`;
    const text = `${shown} Make it again with a tool call, or say in your final answer that the file is unchanged.`;
    return { nudge: notice("nudge", text, true, { shown }) };
  }

  pith.registerRequests("limits", cuttingLoops);
  pith.on("after_turn", remindOfFailure);
  pith.on("context", ({ messages }) => ({ messages: messages.map(withoutLoops) }), "early");
  pith.on("after_turn", (turn) => guard.review(turn, turn.incoming, pith.agent.state.tools), "early");
  pith.on("after_turn", (turn) => ({ halt: reachedLimit(turn) }), "late");
}

const shortened = new WeakMap<AgentMessage, AgentMessage>();

/** A reply that went round in a loop is stored whole. Sent back whole, it would cost much and start the loop again. */
function withoutLoops(message: AgentMessage): AgentMessage {
  if (message.role !== "assistant") return message;
  return shortened.getOrInsertComputed(message, () => {
    const content = message.content.map((block) => {
      if (block.type === "text") return { ...block, text: withoutLoop(block.text) };
      // A server rejects signed reasoning that has been changed. Chat Completions keeps only a field's name here.
      const isPlainThinking = block.type === "thinking" && /^[a-z_]*$/.test(block.thinkingSignature ?? "");
      return isPlainThinking ? { ...block, thinking: withoutLoop(block.thinking) } : block;
    });
    return Bun.deepEquals(content, message.content) ? message : { ...message, content };
  });
}

function stoppedAt(limit: string): Halt {
  return { kind: "limit", reason: `Stopped at ${limit}, with the task unfinished. Send another prompt to go on.` };
}

function aboveZero(name: string, text: string, what: string, fits: (value: number) => boolean): number {
  if (fits(Number(text)) && Number(text) > 0) return Number(text);
  throw new UsageError(`${name} takes ${what} above 0, not "${text}".`);
}
