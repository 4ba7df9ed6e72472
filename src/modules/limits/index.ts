// Ends a run that gets nowhere, or that reaches `--max-turns` or `--max-cost`. A run ends between turns, so every call
// keeps its result and the session resumes.

import type { Halt, Hooks, Pith } from "../../core.ts";
import { ProgressGuard } from "../../shared/progress-guard.ts";
import { UsageError } from "../../shared/usage.ts";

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
  let cost = 0;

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
    [turns, cost] = [0, 0];
    const { id, cost: price } = pith.agent.state.model;
    const isUnpriced = maxCost < Infinity && price.input + price.output === 0;
    if (isUnpriced) pith.ui.warn(`${id} has no known price, so --max-cost may never stop it.`);
  });
  pith.on("agent_start", () => guard.reset());
  pith.on("compaction_end", ({ result }) => {
    cost += result?.usage?.cost.total ?? 0;
  });
  pith.on("message_end", ({ message }) => {
    if (message.role === "assistant") cost += message.usage.cost.total;
  });

  function reachedLimit({ message, toolResults, more, nudge }: Hooks["after_turn"]): Halt | undefined {
    turns++;
    if (!more && !nudge) return message.stopReason === "length" && toolResults.length === 0 ? REPLY_WAS_CUT : undefined;
    if (turns >= maxTurns) return stoppedAt(`--max-turns ${maxTurns}`);
    return cost >= maxCost ? stoppedAt(`--max-cost ${maxCost} ($${cost.toFixed(4)} spent)`) : undefined;
  }
  pith.on("after_turn", (turn) => guard.review(turn, turn.incoming, pith.agent.state.tools), "early");
  pith.on("after_turn", (turn) => ({ halt: reachedLimit(turn) }), "late");
}

function stoppedAt(limit: string): Halt {
  return { kind: "limit", reason: `Stopped at ${limit}, with the task unfinished. Send another prompt to go on.` };
}

function aboveZero(name: string, text: string, what: string, fits: (value: number) => boolean): number {
  if (fits(Number(text)) && Number(text) > 0) return Number(text);
  throw new UsageError(`${name} takes ${what} above 0, not "${text}".`);
}
