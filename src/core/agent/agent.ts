// The loop's stateful wrapper: it holds the context, the two queues and the listeners, and allows one run at a time.

import { messageOf } from "../io/values.ts";
import { typedText, userMessage } from "../model/messages.ts";
import { Emitter } from "./emitter.ts";
import { ABORTED, runLoop } from "./loop.ts";
import type { AgentEvent, AgentHooks, AgentMessage, AgentState, Halt, Listener, Run } from "./types.ts";

export type AgentOptions = AgentHooks & Pick<AgentState, "model"> & Partial<AgentState>;

export type QueueMode = "one-at-a-time" | "all";

/** Messages that wait for the loop. The mode says how many of them one turn takes. */
export interface MessageQueue {
  mode: QueueMode;
  readonly messages: AgentMessage[];
}

export class Agent {
  readonly state: AgentState;
  readonly steering: MessageQueue = { mode: "one-at-a-time", messages: [] };
  readonly followUps: MessageQueue = { mode: "one-at-a-time", messages: [] };
  #hooks: AgentHooks;
  #events = new Emitter<AgentEvent>();
  #controller: AbortController | undefined;
  #added: AgentMessage[] = [];

  constructor({ model, thinkingLevel = "off", systemPrompt = "", tools = [], messages = [], ...hooks }: AgentOptions) {
    this.state = { model, thinkingLevel, systemPrompt, tools, messages };
    this.#hooks = hooks;
  }

  get running(): boolean {
    return this.#controller !== undefined;
  }

  get hasQueued(): boolean {
    return this.steering.messages.length + this.followUps.messages.length > 0;
  }

  subscribe(listener: Listener): () => void {
    return this.#events.subscribe(listener);
  }

  /** Runs until the model is done and both queues are empty. Returns why, if it ended earlier. */
  async prompt(prompt: string | AgentMessage[], signal?: AbortSignal): Promise<Halt | undefined> {
    if (this.running) throw new Error("The agent is already running. Use steer() or followUp().");
    this.#controller = new AbortController();
    const run = this.#newRun(signal ? AbortSignal.any([signal, this.#controller.signal]) : this.#controller.signal);
    let halt = await this.#runOnce(run, typeof prompt === "string" ? [userMessage(prompt)] : prompt);
    // A message that was queued while `agent_end` went out is too late for that loop, and gets its own.
    while (!halt && run.hasQueued()) halt = run.signal.aborted ? ABORTED : await this.#runOnce(run, []);
    this.#controller = undefined;
    await run.emit({ type: "agent_settled", aborted: halt?.kind === "aborted", halt });
    return halt;
  }

  /** Enters at the next turn boundary. */
  steer(message: string | AgentMessage): void {
    this.#enqueue(this.steering, message);
  }

  /** Enters when the task would otherwise stop. */
  followUp(message: string | AgentMessage): void {
    this.#enqueue(this.followUps, message);
  }

  /** Leaves the queues as they are: the next run takes what is in them. */
  abort(): void {
    this.#controller?.abort();
  }

  clearQueues(): { steering: AgentMessage[]; followUps: AgentMessage[] } {
    const cleared = { steering: this.steering.messages.splice(0), followUps: this.followUps.messages.splice(0) };
    void this.#announceQueues();
    return cleared;
  }

  /** Puts a message into the context. During a run, call it only from `beforeRequest`. */
  async append(message: AgentMessage): Promise<void> {
    await this.#events.emit({ type: "message_start", message });
    await this.#add(message);
  }

  async #add(message: AgentMessage): Promise<void> {
    this.state.messages.push(message);
    if (this.running) this.#added.push(message);
    await this.#events.emit({ type: "message_end", message });
  }

  async #runOnce(run: Run, prompts: AgentMessage[]): Promise<Halt | undefined> {
    let halt: Halt | undefined;
    try {
      await run.emit({ type: "agent_start" });
      halt = await runLoop(run, prompts);
    } catch (error) {
      // A hook or a listener threw. The run still ends with its events, so no client waits forever.
      halt = { kind: "error", reason: messageOf(error) };
    }
    await run.emit({ type: "agent_end", messages: this.#added.splice(0), willRetry: false });
    return halt;
  }

  #newRun(signal: AbortSignal): Run {
    return {
      state: this.state,
      hooks: this.#hooks,
      signal,
      emit: (event) => this.#events.emit(event),
      append: (message) => this.append(message),
      add: (message) => this.#add(message),
      hasQueued: () => this.hasQueued,
      drain: async (queue) => {
        const messages = this[queue].messages.splice(0, this[queue].mode === "all" ? Infinity : 1);
        if (messages.length > 0) await this.#announceQueues();
        return messages;
      },
    };
  }

  #enqueue(queue: MessageQueue, message: string | AgentMessage): void {
    queue.messages.push(typeof message === "string" ? userMessage(message) : message);
    void this.#announceQueues();
  }

  async #announceQueues(): Promise<void> {
    const [steering = [], followUp = []] = [this.steering, this.followUps].map(({ messages }) =>
      messages.filter((message) => message.role === "user").map(typedText),
    );
    await this.#events.emit({ type: "queue_update", steering, followUp });
  }
}
