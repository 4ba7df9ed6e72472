// Keeps the context inside the window: at a threshold before each request, after an overflow, and when asked.

import { Type } from "@sinclair/typebox";
import { notice } from "../../agent/messages.ts";
import type { Halt } from "../../agent/types.ts";
import { messageOf } from "../../io/errors.ts";
import { budgetFor } from "../../model/budget.ts";
import type { CompactionPlan } from "../../session/compaction/plan.ts";
import { measureContext } from "../../session/compaction/size.ts";
import type { Summary, SummaryJob } from "../../session/compaction/summarize.ts";
import type { Core } from "../core.ts";
import type { CompactionReason, CompactionResult } from "../events.ts";
import { command, type Feature, firstAnswer } from "../feature.ts";
import { complete } from "./retry.ts";

/** Each compaction after an overflow aims lower than the last. */
const MOST_OVERFLOWS_IN_A_ROW = 3;
const RESTATED = "pith.restated";

export function compaction(core: Core) {
  /** What the provider said, while an overflow waits for its compaction. */
  let overflow: string | undefined;
  /** The sizes of the requests that overflowed since one last got through. */
  let refused: number[] = [];
  /** Compaction failed or did not help in this run, so it waits until the window is really full. */
  let postponed = false;

  const window = (): number => core.agent.state.model.contextWindow;
  const threshold = (): number => window() - budgetFor(core.agent.state.model).reserve;
  const tokens = (): number => measureContext(core.session, core.agent.state.messages).tokens;

  async function atThreshold(signal: AbortSignal): Promise<Halt | undefined> {
    if (tokens() <= (postponed ? window() : threshold())) return undefined;
    const problem = await compact(core, "threshold", signal).then(() => undefined, messageOf);
    postponed = tokens() > threshold();
    return tokens() > window() ? cannotFit(problem) : undefined;
  }

  async function afterOverflow(said: string, signal: AbortSignal): Promise<Halt | undefined> {
    const { messageTokens } = measureContext(core.session, core.agent.state.messages);
    const helped = messageTokens < (refused.at(-1) ?? Infinity);
    if (!helped || refused.push(messageTokens) > MOST_OVERFLOWS_IN_A_ROW) return cannotFit(undefined, said);
    try {
      return (await compact(core, "overflow", signal)) ? undefined : cannotFit(undefined, said);
    } catch (error) {
      return cannotFit(messageOf(error), said);
    }
  }

  function cannotFit(problem: string | undefined, said = "The conversation does not fit the model's window."): Halt {
    const { prefixTokens, messageTokens } = measureContext(core.session, core.agent.state.messages);
    const noGain =
      `Compaction frees no more: the system prompt and tools take about ${prefixTokens} tokens ` +
      `and the messages ${messageTokens}. Shorten either, or choose a model with a larger window.`;
    return { kind: "error", reason: `${said} ${problem ?? noGain}` };
  }

  async function byHand(instructions?: string): Promise<CompactionResult> {
    if (!core.model) throw new Error("No model is set up to write the summary. Run `pith login`.");
    await core.stop();
    const result = await core.work((signal) => compact(core, "manual", signal, instructions));
    if (!result) throw new Error("There is nothing to compact yet.");
    return result;
  }

  return {
    beforeRun() {
      overflow = undefined;
      refused = [];
      postponed = false;
      return restateAfterPi(core);
    },
    beforeRequest(signal) {
      const said = overflow;
      overflow = undefined;
      if (said !== undefined) return afterOverflow(said, signal);
      return core.settings.compaction.enabled ? atThreshold(signal) : undefined;
    },
    recover(failed) {
      if (failed.failure?.kind !== "overflow" || !core.settings.compaction.enabled) return false;
      overflow = failed.errorMessage ?? "The request was too long for the model.";
      return true;
    },
    onEvent(event) {
      if (event.type === "turn_end") refused = [];
    },
    commands: {
      compact: command(
        { customInstructions: Type.Optional(Type.String()) },
        ({ customInstructions }): Promise<CompactionResult> => byHand(customInstructions),
      ),
      set_auto_compaction: command({ enabled: Type.Boolean() }, ({ enabled }): void => {
        core.settings.compaction.enabled = enabled;
      }),
    },
  } satisfies Feature;
}

/** Pi's checkpoints drop the pins and the user's words. Finding them takes a long read, so Pi's own sessions wait. */
async function restateAfterPi(core: Core): Promise<void> {
  const { header, recent } = core.session;
  const latest = recent.findLast(
    (entry) => entry.type === "compaction" || (entry.type === "custom_message" && entry.customType === RESTATED),
  );
  if (!header.pithVersion || latest?.type !== "compaction" || latest.details?.quotes) return;
  const { restate } = await import("../../session/compaction/carry.ts");
  const text = restate(core.session, budgetFor(core.agent.state.model).userWords / 2);
  if (text) await core.tell(notice(RESTATED, text, false));
}

/** A summary by the current model, with the retries of any other request. */
export async function askForSummary(core: Core, job: SummaryJob, signal: AbortSignal): Promise<Summary> {
  const { summarize } = await import("../../session/compaction/summarize.ts");
  const { model } = core.agent.state;
  const fitted = { ...job, summaryTokens: Math.min(job.summaryTokens, model.maxTokens) };
  return summarize(fitted, (request) => complete(core, { ...request, model, tools: [], thinkingLevel: "off", signal }));
}

/** Undefined when there is nothing to compact. After a throw the session is as it was. */
async function compact(
  core: Core,
  reason: CompactionReason,
  signal: AbortSignal,
  instructions?: string,
): Promise<CompactionResult | undefined> {
  const { planCompaction, commitCompaction } = await import("../../session/compaction/plan.ts");
  const plan = planCompaction(core.session, core.agent.state.model.contextWindow, reason === "overflow");
  if (!plan) return undefined;
  await core.emit({ type: "compaction_start", reason });
  let result: CompactionResult;
  try {
    const summary = await summaryFor(core, { ...plan, instructions }, reason, signal);
    signal.throwIfAborted();
    const entry = commitCompaction(core.session, plan, summary);
    const { firstKeptEntryId = entry.id, tokensBefore, tokensAfter = 0, usage, details } = entry;
    result = {
      summary: entry.summary,
      firstKeptEntryId,
      tokensBefore,
      estimatedTokensAfter: tokensAfter,
      usage,
      details,
    };
  } catch (error) {
    const aborted = signal.aborted || error instanceof Cancelled;
    const errorMessage = aborted
      ? undefined
      : `${messageOf(error)} The history is unchanged. Try /compact again, or with another model.`;
    await core.emit({ type: "compaction_end", reason, aborted, willRetry: false, errorMessage });
    throw new Error(errorMessage ?? "Compaction was cancelled.");
  }
  core.syncContext();
  await core.emit({ type: "compaction_end", reason, result, aborted: false, willRetry: reason === "overflow" });
  return result;
}

class Cancelled extends Error {}

/** An extension may cancel, or give a summary of its own. */
async function summaryFor(
  core: Core,
  plan: CompactionPlan,
  reason: CompactionReason,
  signal: AbortSignal,
): Promise<Summary> {
  const planned = {
    reason,
    messages: plan.messages,
    previousSummary: plan.previous,
    firstKeptEntryId: plan.tail[0]?.entryId,
    tokensBefore: plan.tokensBefore,
    customInstructions: plan.instructions,
    signal,
  };
  const answer = await firstAnswer(core.features, (feature) => feature.beforeCompaction?.(planned));
  if (answer === "cancel") throw new Cancelled();
  return answer?.summary.trim() ? { text: answer.summary } : askForSummary(core, plan, signal);
}
