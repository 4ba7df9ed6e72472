// `--max-turns` and `--max-cost`. A run ends between turns, so every call keeps its result and the session resumes.

import type { Halt } from "../../agent/types.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";

export function limits(core: Core): Feature {
  const { maxTurns = Infinity, maxCost = Infinity } = core.options;
  let turns = 0;
  let cost = 0;

  function halt(limit: string): Halt {
    return { kind: "limit", reason: `Stopped at ${limit}, with the task unfinished. Send another prompt to go on.` };
  }

  return {
    beforeRun() {
      turns = 0;
      cost = 0;
      const { id, cost: price } = core.agent.state.model;
      if (maxCost < Infinity && price.input + price.output === 0) {
        core.ui.notify(`${id} has no known price, so --max-cost may never stop it.`, "warning");
      }
    },
    onEvent(event) {
      if (event.type === "compaction_end") cost += event.result?.usage?.cost.total ?? 0;
      if (event.type === "message_end" && event.message.role === "assistant") cost += event.message.usage.cost.total;
    },
    shouldStopAfterTurn({ message, toolResults }, more) {
      turns++;
      if (message.stopReason === "length" && toolResults.length === 0 && !more) {
        return {
          kind: "limit",
          reason: 'The reply was cut at the model\'s output limit. Send "continue" for the rest.',
        };
      }
      if (!more) return undefined;
      if (turns >= maxTurns) return halt(`--max-turns ${maxTurns}`);
      return cost >= maxCost ? halt(`--max-cost ${maxCost} ($${cost.toFixed(4)} spent)`) : undefined;
    },
  };
}
