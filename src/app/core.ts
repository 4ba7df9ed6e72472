// What the features share: the state of one running pith, and the few things that only the whole can do.

import { Agent } from "../agent/agent.ts";
import { Emitter } from "../agent/emitter.ts";
import type { AgentMessage, Halt, MaybePromise, Tool } from "../agent/types.ts";
import { messageOf } from "../io/errors.ts";
import { Models } from "../model/models.ts";
import type { Model, Provider } from "../model/types.ts";
import { DEFAULT_SETTINGS, type Settings } from "../resources/settings.ts";
import { Session } from "../session/session.ts";
import type { AppEvent, SessionChange } from "./events.ts";
import { type CommandSpec, chain, type Feature, firstAnswer, type SlashCommand } from "./feature.ts";
import type { Command, Result } from "./features/index.ts";
import type { AppOptions } from "./options.ts";
import { Prefix } from "./prefix.ts";
import { Ui } from "./ui.ts";

/** Stands in the agent's state until a model is chosen. */
const NO_MODEL: Model = {
  id: "none",
  name: "No model",
  provider: "none",
  api: "none",
  baseUrl: "",
  reasoning: false,
  input: ["text"],
  contextWindow: 128_000,
  maxTokens: 0,
  cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 },
};

interface Job {
  controller: AbortController;
  done: Promise<void>;
  /** A message came during the job. Older ones in the queues were held back by an abort, and start nothing. */
  gotMessage: boolean;
}

export class Core {
  readonly options: AppOptions;
  readonly features: Feature[] = [];
  readonly events = new Emitter<AppEvent>();
  readonly ui: Ui;
  readonly models: Models;
  readonly agent: Agent;
  readonly prefix: Prefix = new Prefix(this);
  /** Features replace these three as they start, so read them each time. */
  settings: Settings = structuredClone(DEFAULT_SETTINGS);
  trusted = false;
  session: Session;
  /** The names of the tools that the model gets. Undefined means all. */
  activeTools: string[] | undefined;

  #job: Job | undefined;
  #news: AgentMessage[] = [];

  constructor(options: AppOptions) {
    this.options = options;
    this.ui = new Ui((event) => this.emit(event), options.mode === "tui" || options.mode === "rpc");
    this.models = new Models(options);
    this.session = Session.inMemory(options.cwd);
    this.activeTools = options.tools;
    this.agent = this.#newAgent();
    // The app has more to do after the agent has settled, and says so itself.
    this.agent.subscribe((event) => (event.type === "agent_settled" ? undefined : this.emit(event)));
  }

  /** The chosen model. To change it, set `agent.state.model`. */
  get model(): Model | undefined {
    return this.agent.state.model === NO_MODEL ? undefined : this.agent.state.model;
  }

  /** One attempt at one reply, by any model. */
  readonly provider: Provider = (request, sink) =>
    (this.options.provider ?? this.models.provider)({ sessionId: this.session.header.id, ...request }, sink);

  /** True during a run, a compaction or any other `work`. */
  get busy(): boolean {
    return this.#job !== undefined;
  }

  /** Aborted when the current work is. */
  get signal(): AbortSignal | undefined {
    return this.#job?.controller.signal;
  }

  emit(event: AppEvent): MaybePromise<void> {
    return this.events.emit(event);
  }

  async send<Sent extends Command>(command: Sent): Promise<Result<Sent>> {
    return (await this.commandSpec(command.type).run(command as never)) as Result<Sent>;
  }

  commandSpec(type: string): CommandSpec {
    const spec = this.features.find(({ commands }) => commands && Object.hasOwn(commands, type))?.commands?.[type];
    if (!spec) throw new Error(`Unknown command: ${type}`);
    return spec;
  }

  /** One for each name: pith's own wins, then an extension's, then a skill or a template. */
  slashCommands(): SlashCommand[] {
    const rank = ({ source }: SlashCommand): number => [undefined, "extension", "skill", "prompt"].indexOf(source);
    const all = this.features.flatMap((feature) => feature.slashCommands?.() ?? []).sort((a, b) => rank(a) - rank(b));
    return [...Map.groupBy(all, ({ name }) => name).values()].flatMap((rivals) => rivals.slice(0, 1));
  }

  allTools(): Tool[] {
    const tools = [...this.features.flatMap((feature) => feature.tools?.() ?? []), ...(this.options.customTools ?? [])];
    return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
  }

  /** Adds a message to the context without starting a run: now when idle, otherwise before the next request. */
  async tell(message: AgentMessage): Promise<void> {
    this.#news.push(message);
    if (!this.busy) await this.#deliverNews();
  }

  /** Starts a run, or queues the messages when pith is busy. */
  deliver(messages: AgentMessage[], queue: "steer" | "followUp" = "followUp"): void {
    if (!this.#job) return void this.#run(messages);
    this.#job.gotMessage = true;
    for (const message of messages) this.agent[queue](message);
  }

  /** Does one thing that needs the context to itself. `stop` aborts it. What was queued meanwhile runs afterwards. */
  async work<T>(task: (signal: AbortSignal) => Promise<T>, after?: (result: T) => MaybePromise<void>): Promise<T> {
    if (this.busy) throw new Error("pith is busy. Wait for it to finish, or interrupt it first.");
    const { promise: done, resolve } = Promise.withResolvers<void>();
    const job = { controller: new AbortController(), done, gotMessage: false };
    const { signal } = job.controller;
    this.#job = job;
    try {
      const result = await task(signal).finally(async () => {
        await this.#deliverNews();
        this.#job = undefined;
      });
      await after?.(result);
      return result;
    } finally {
      if (job.gotMessage && this.agent.hasQueued && !signal.aborted) this.deliver([]);
      resolve();
    }
  }

  /** Aborts what pith is doing and waits for it to end. The queues stay as they are. */
  async stop(): Promise<void> {
    while (this.#job) {
      this.#job.controller.abort();
      await this.#job.done;
    }
  }

  async idle(): Promise<void> {
    while (this.#job) await this.#job.done;
  }

  /** Gives the agent the session's context again, after a change other than an appended message. */
  syncContext(): void {
    this.agent.state.messages = [...this.session.buildContext().messages];
  }

  /** Ends any run, then lets `apply` move the leaf or replace `session`. False when a feature or `apply` cancelled. */
  async changeSession(change: SessionChange, apply: (signal: AbortSignal) => MaybePromise<unknown>): Promise<boolean> {
    if (await firstAnswer(this.features, (feature) => feature.beforeSessionChange?.(change))) return false;
    await this.stop();
    const previous = { file: this.session.file, leafId: this.session.leafId };
    const changed = await this.work(async (signal) => {
      if ((await apply(signal)) === "cancel") return false;
      this.syncContext();
      await this.emit({ type: "session_changed", ...change });
      return true;
    });
    if (changed) for (const feature of this.features) await feature.afterSessionChange?.(change, previous);
    return changed;
  }

  async #run(messages: AgentMessage[]): Promise<void> {
    await this.work(
      async (signal) => {
        const halt = await this.#prompt(messages, signal);
        // After a halt the queues wait for the user, like after an abort.
        if (halt) this.#job?.controller.abort();
        return halt;
      },
      (halt) => this.emit({ type: "agent_settled", aborted: halt?.kind === "aborted", halt }),
    );
  }

  async #prompt(messages: AgentMessage[], signal: AbortSignal): Promise<Halt | undefined> {
    const run = { messages, systemPrompt: "" };
    try {
      run.systemPrompt = this.prefix.propose();
      for (const feature of this.features) await feature.beforeRun?.(run, signal);
      this.prefix.adopt(run.systemPrompt);
    } catch (error) {
      for (const message of messages) await this.agent.append(message);
      return { kind: "error", reason: messageOf(error) };
    }
    await this.#deliverNews();
    return this.agent.prompt(run.messages, signal);
  }

  async #deliverNews(): Promise<void> {
    for (let message = this.#news.shift(); message; message = this.#news.shift()) await this.agent.append(message);
  }

  #newAgent(): Agent {
    const { features } = this;
    return new Agent({
      model: NO_MODEL,
      provider: this.provider,
      beforeRequest: async (signal) => {
        this.prefix.refreshTools();
        await this.#deliverNews();
        return firstAnswer(features, (feature) => feature.beforeRequest?.(signal));
      },
      transformContext: (all) => chain(features, all, (feature, messages) => feature.transformContext?.(messages)),
      recover: async (...args) => (await firstAnswer(features, (feature) => feature.recover?.(...args))) ?? false,
      beforeToolCall: (...args) => firstAnswer(features, (feature) => feature.beforeToolCall?.(...args)),
      afterToolCall: (call, raw) => chain(features, raw, (feature, result) => feature.afterToolCall?.(call, result)),
      shouldStopAfterTurn: (...args) => firstAnswer(features, (feature) => feature.shouldStopAfterTurn?.(...args)),
    });
  }
}
