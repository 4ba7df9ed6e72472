// Keeps the context inside the window: at a threshold before each request, after an overflow, and when asked.

import { convertToLlm } from "../agent/messages.ts";
import type { AgentEvent, Halt } from "../agent/types.ts";
import { messageOf } from "../io/values.ts";
import { budgetFor } from "../model/budget.ts";
import type { AssistantMessage } from "../model/types.ts";
import { type CompactionPlan, commitCompaction, planCompaction } from "../session/compaction/plan.ts";
import { type ContextSize, measureContext, tokensIn } from "../session/compaction/size.ts";
import { roomNeeded, type Summary, type SummaryJob, summarize } from "../session/compaction/summarize.ts";
import type { EntryOf } from "../session/entries.ts";
import type { CompactionReason, CompactionResult } from "./events.ts";
import type { RequestPrefix } from "./prefix.ts";
import type { Requests } from "./requests.ts";
import type { Runtime } from "./runtime.ts";

/** Undefined when there was nothing to compact. */
type Compacted = CompactionResult | undefined;

/** Each compaction after an overflow aims lower than the last. */
const MAX_OVERFLOWS_IN_A_ROW = 3;

export class Compaction {
  /** What the provider said, while an overflow waits for its compaction. */
  #overflow: string | undefined;
  /** The sizes of the requests that overflowed since one last got through. */
  #refusedSizes: number[] = [];
  /** Compaction failed or did not help in this run, so it waits until the window is really full. */
  #isPostponed = false;

  constructor(
    private readonly pith: Runtime,
    private readonly requests: Requests,
    private readonly prefix: RequestPrefix,
  ) {}

  /** The size of the next request. */
  measure(): ContextSize {
    return measureContext(this.pith.session, this.pith.agent.state.messages);
  }

  /** Ends any run, and compacts now. */
  async compact(instructions?: string): Promise<CompactionResult> {
    await this.pith.stop();
    const result = await this.pith.work((signal) => this.#compact("manual", signal, instructions));
    if (!result) throw new Error("There is nothing to compact yet.");
    return result;
  }

  /** A summary by the current model. */
  async summarize(job: SummaryJob, signal: AbortSignal): Promise<Summary> {
    const { model } = this.pith;
    if (!model) throw new Error("No model is set up to write the summary. Run `pith login`.");
    const summaryTokens = Math.min(job.summaryTokens, model.maxTokens);
    const fitted = { ...job, summaryTokens, instructions: this.pith.mask(job.instructions) };
    return summarize(fitted, (request) => this.requests.complete({ ...request, model, signal }));
  }

  noteEvent({ type }: AgentEvent): void {
    if (type === "agent_start") [this.#overflow, this.#isPostponed] = [undefined, false];
    if (type === "agent_start" || type === "turn_end") this.#refusedSizes = [];
  }

  /** True when the failure is an overflow, which the next `beforeRequest` then deals with. */
  takeOverflow({ failure, errorMessage }: AssistantMessage): boolean {
    if (failure?.kind !== "overflow" || !this.pith.settings.compaction.enabled) return false;
    this.#overflow = errorMessage ?? "The request was too long for the model.";
    return true;
  }

  /** Gives a halt when the request cannot be made to fit. */
  async beforeRequest(signal: AbortSignal): Promise<Halt | undefined> {
    const said = this.#overflow;
    this.#overflow = undefined;
    if (said !== undefined) return this.#afterOverflow(said, signal);
    const { model } = this.pith.agent.state;
    const threshold = model.contextWindow - budgetFor(model).reserve;
    const limit = this.#isPostponed ? model.contextWindow : threshold;
    if (!this.pith.settings.compaction.enabled || this.measure().tokens <= limit) return undefined;
    const problem = await this.#makeRoom("threshold", threshold, signal).then(() => undefined, messageOf);
    this.#isPostponed = this.measure().tokens > threshold;
    if (this.measure().tokens > model.contextWindow)
      return this.#cannotFit("The conversation does not fit the model's window.", problem);
  }

  async #afterOverflow(said: string, signal: AbortSignal): Promise<Halt | undefined> {
    const { tokens, messageTokens } = this.measure();
    const hasShrunk = messageTokens < (this.#refusedSizes.at(-1) ?? Infinity);
    if (!hasShrunk || this.#refusedSizes.push(messageTokens) > MAX_OVERFLOWS_IN_A_ROW) return this.#cannotFit(said);
    const result = await this.#makeRoom("overflow", tokens, signal).catch(messageOf);
    return typeof result === "object" ? undefined : this.#cannotFit(said, result);
  }

  #cannotFit(said: string, problem?: string): Halt {
    const { prefixTokens, messageTokens } = this.measure();
    const noGain =
      `Compaction frees no more: the system prompt and tools take about ${prefixTokens} tokens ` +
      `and the messages ${messageTokens}. Shorten either, or choose a model with a larger window.`;
    return { kind: "error", reason: `${said} ${problem ?? noGain}` };
  }

  async #makeRoom(reason: CompactionReason, limit: number, signal: AbortSignal): Promise<Compacted> {
    const { checkpoint } = await this.pith.fire("context_full", { limit });
    if (!checkpoint) return this.#compact(reason, signal);
    await this.pith.emit({ type: "compaction_start", reason });
    return this.#adopt(this.pith.session.append(checkpoint), reason);
  }

  /** After a throw the session is as it was. */
  async #compact(reason: CompactionReason, signal: AbortSignal, instructions?: string): Promise<Compacted> {
    const { pith } = this;
    const plan = planCompaction(pith.session, pith.agent.state.model.contextWindow, reason === "overflow");
    if (!plan) return undefined;
    await pith.emit({ type: "compaction_start", reason });
    const { messages: messagesToSummarize, previous: previousSummary, tokensBefore, tail } = plan;
    const preparation = { messagesToSummarize, previousSummary, tokensBefore, firstKeptEntryId: tail[0]?.entryId };
    const proposal = { reason, preparation, customInstructions: instructions, signal };
    const { cancel, compaction } = await pith.fire("session_before_compact", proposal);
    let checkpointId: string;
    try {
      if (cancel) throw new Error("A hook cancelled it.");
      const conversation = reason === "overflow" ? undefined : await this.#conversation(plan);
      const summary = compaction?.summary.trim()
        ? { text: compaction.summary }
        : await this.summarize({ ...plan, instructions, conversation }, signal);
      signal.throwIfAborted();
      checkpointId = commitCompaction(pith.session, plan, summary, [...pith.registered.tools.byName().values()]);
    } catch (error) {
      const aborted = signal.aborted || cancel === true;
      const advice = "The history is unchanged. Try /compact again, or with another model.";
      const errorMessage = aborted ? undefined : `${messageOf(error)} ${advice}`;
      await pith.fire("session_compact_failed", { reason, aborted, errorMessage });
      await pith.emit({ type: "compaction_end", reason, aborted, willRetry: false, errorMessage });
      throw new Error(errorMessage ?? "Compaction was cancelled.");
    }
    return this.#adopt(checkpointId, reason);
  }

  /** Puts a checkpoint that was just appended in force, and announces it. */
  async #adopt(checkpointId: string, reason: CompactionReason): Promise<CompactionResult> {
    const { pith } = this;
    const entry = pith.session.requireEntry(checkpointId) as EntryOf<"compaction">;
    pith.useSession();
    const { summary, firstKeptEntryId = entry.id, tokensBefore, tokensAfter = 0, usage, details } = entry;
    const result = { summary, firstKeptEntryId, tokensBefore, estimatedTokensAfter: tokensAfter, usage, details };
    await pith.fire("session_compact", { reason, compactionEntry: entry });
    await pith.emit({ type: "compaction_end", reason, result, aborted: false, willRetry: reason === "overflow" });
    return result;
  }

  /** The request that the next turn would send, which the provider has cached. Short of room, less the tail that stays. */
  async #conversation(plan: CompactionPlan): Promise<SummaryJob["conversation"]> {
    const { model, messages: all, thinkingLevel } = this.pith.agent.state;
    const free = model.contextWindow - this.measure().tokens;
    const messages = free > roomNeeded(plan) ? all : all.slice(0, all.length - plan.tail.length);
    if (free + tokensIn(all.slice(messages.length)) <= roomNeeded(plan) || messages.length === 0) return undefined;
    const context = await this.pith.fire("context", { messages });
    const prefix = { systemPrompt: this.prefix.text(), tools: this.pith.session.prefix?.tools ?? [] };
    return { ...prefix, messages: convertToLlm(context.messages), thinkingLevel };
  }
}
