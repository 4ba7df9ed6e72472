// The state of one running pith, and the rule that it does one piece of work at a time.

import { join } from "node:path";
import type { Agent } from "../agent/agent.ts";
import { Emitter } from "../agent/emitter.ts";
import type { AgentMessage, Halt, Listener, MaybePromise } from "../agent/types.ts";
import { findPlace, type Place } from "../io/place.ts";
import { FAUX_MODEL } from "../model/faux.ts";
import { Models } from "../model/models.ts";
import type { Model } from "../model/types.ts";
import { Session } from "../session/session.ts";
import type { AppEvent } from "./events.ts";
import type { QueueName } from "./hooks.ts";
import type { AppOptions } from "./options.ts";
import { type Dispose, Registry } from "./registry.ts";
import { SettingLayers, type Settings } from "./settings.ts";
import { Ui } from "./ui.ts";

/** Stands in the agent's state until a model is chosen. */
export const NO_MODEL: Model = { ...FAUX_MODEL, id: "none", provider: "none", reasoning: false };

export abstract class Runtime extends Registry {
  readonly place: Place;
  readonly ui: Ui;
  readonly settingLayers: SettingLayers;
  /** Read its state, but change it only through the methods here, which also keep the session in step. */
  abstract readonly agent: Agent;
  readonly #events = new Emitter<AppEvent>();
  readonly #ownModels: Models;
  #session: Session;
  /** `gotMessage`: one came during the work. Older ones in the queues were held back by an abort, and start nothing. */
  #work: { controller: AbortController; done: Promise<void>; gotMessage: boolean } | undefined;
  readonly #untold: AgentMessage[] = [];

  constructor(readonly options: Readonly<AppOptions>) {
    super();
    this.place = findPlace(options);
    this.ui = new Ui((event) => this.emit(event), options.mode === "tui" || options.mode === "rpc");
    this.settingLayers = new SettingLayers(join(options.home, "settings.json"), this.registered.settings);
    this.#ownModels = new Models(options);
    this.#session = Session.inMemory(options.cwd);
  }

  /** The values in force now. A later change gives another object. */
  get settings(): Readonly<Settings> {
    return this.settingLayers.merged.settings;
  }

  get session(): Session {
    return this.#session;
  }

  get models(): Models {
    return this.registered.models.entries.at(-1)?.item ?? this.#ownModels;
  }

  get model(): Model | undefined {
    return this.agent.state.model === NO_MODEL ? undefined : this.agent.state.model;
  }

  /** True during a run, a compaction or any other `work`. */
  get busy(): boolean {
    return this.#work !== undefined;
  }

  /** Aborted when the current work is. */
  get signal(): AbortSignal | undefined {
    return this.#work?.controller.signal;
  }

  /** For clients. The agent waits for a listener that returns a promise. */
  subscribe(listener: Listener<AppEvent>): Dispose {
    return this.#events.subscribe(listener);
  }

  emit(event: AppEvent): MaybePromise<void> {
    return this.#events.emit(event);
  }

  /** Any JSON value, with the secrets in it hidden. */
  mask<Value>(value: Value): Value {
    return this.registered.masks.entries.reduce((masked, { item: mask }) => mask(masked), value);
  }

  /** Gives the agent a session's context: another one's, or the same one's after a change other than a new message. */
  useSession(session = this.#session): void {
    if (session !== this.#session) this.#session.close();
    this.#session = session;
    this.agent.state.messages = session.buildContext().messages;
  }

  /** Adds a message to the context without starting a run: now when idle, otherwise before the next request. */
  async tell(message: AgentMessage): Promise<void> {
    this.#untold.push(message);
    if (!this.busy) await this.appendUntold();
  }

  /** Starts a run, or queues the messages when pith is busy. */
  deliver(messages: AgentMessage[], queue: QueueName = "followUp"): void {
    if (this.#work) {
      this.#work.gotMessage = true;
      for (const message of messages) this.agent[queue](message);
      return;
    }
    const run = async (signal: AbortSignal): Promise<Halt | undefined> => {
      const halt = await this.run(messages, signal);
      // After a halt the queues wait for the user, as after an abort.
      if (halt) this.#work?.controller.abort();
      return halt;
    };
    void this.work(run, (halt) => this.emit({ type: "agent_settled", aborted: halt?.kind === "aborted", halt }));
  }

  /** Does one thing that needs the context to itself. `stop` aborts it. What was queued meanwhile runs afterwards. */
  async work<T>(task: (signal: AbortSignal) => Promise<T>, after?: (result: T) => MaybePromise<void>): Promise<T> {
    if (this.busy) throw new Error("pith is busy. Wait for it to finish, or interrupt it first.");
    const { promise: done, resolve } = Promise.withResolvers<void>();
    const work = { controller: new AbortController(), done, gotMessage: false };
    this.#work = work;
    try {
      const result = await task(work.controller.signal).finally(async () => {
        await this.appendUntold();
        this.#work = undefined;
      });
      await after?.(result);
      return result;
    } finally {
      if (work.gotMessage && this.agent.hasQueued && !work.controller.signal.aborted) this.deliver([]);
      resolve();
    }
  }

  /** Aborts what pith is doing and waits for it to end. The queues stay as they are. */
  async stop(): Promise<void> {
    while (this.#work) {
      this.#work.controller.abort();
      await this.#work.done;
    }
  }

  async idle(): Promise<void> {
    while (this.#work) await this.#work.done;
  }

  protected async appendUntold(): Promise<void> {
    for (let message = this.#untold.shift(); message; message = this.#untold.shift()) await this.agent.append(message);
  }

  protected abstract run(messages: AgentMessage[], signal: AbortSignal): Promise<Halt | undefined>;
}
