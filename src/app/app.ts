// The one orchestrator, as its clients see it: commands in, events out, both plain data.

import type { Listener } from "../agent/types.ts";
import { isObject } from "../io/json.ts";
import { Core } from "./core.ts";
import type { AppEvent } from "./events.ts";
import { type Command, FEATURES, type Result } from "./features/index.ts";
import type { AppOptions } from "./options.ts";

export class App {
  #core: Core;
  #started: Promise<void> | undefined;
  #closed: Promise<void> | undefined;

  /** Reads nothing yet, so a client can subscribe and draw first. */
  constructor(options: AppOptions) {
    const core = new Core(options);
    for (const create of FEATURES) core.features.push(create(core));
    for (const feature of core.features) if (feature.onEvent) core.events.subscribe(feature.onEvent);
    this.#core = core;
  }

  get options(): AppOptions {
    return this.#core.options;
  }

  /** The agent waits for a listener that returns a promise. */
  subscribe(listener: Listener<AppEvent>): () => void {
    return this.#core.events.subscribe(listener);
  }

  /** Loads settings, session, extensions and model. The first command does this too. */
  start(): Promise<void> {
    this.#started ??= this.#start();
    return this.#started;
  }

  /** Rejects with a sentence for people when the command cannot be carried out. */
  async send<Sent extends Command>(command: Sent): Promise<Result<Sent>> {
    // Starting may itself be waiting for an answer.
    if (command.type !== "extension_ui_response") await this.start();
    return this.#core.send(command);
  }

  /** Turns a record from outside the process into a command, or throws what is wrong with it. */
  async check(record: unknown): Promise<Command> {
    if (!isObject(record) || typeof record.type !== "string") throw new Error('A command is an object with a "type".');
    const { schemaProblems } = await import("../io/schema.ts");
    const problems = schemaProblems(this.#core.commandSpec(record.type).schema, record);
    if (problems.length > 0) throw new Error(`Bad ${record.type} command. ${problems.join("; ")}`);
    return record as Command;
  }

  /** The client can no longer answer: open and later dialogs count as cancelled. */
  stopAsking(): void {
    this.#core.ui.close();
  }

  /** Ends any run, and stops every process that pith started. */
  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  async #start(): Promise<void> {
    for (const feature of this.#core.features) await feature.start?.();
    for (const feature of this.#core.features) await feature.ready?.();
    this.#core.prefix.checkToolNames(this.options.tools ?? []);
  }

  async #close(): Promise<void> {
    this.stopAsking();
    await this.#core.stop();
    for (const feature of this.#core.features.toReversed()) await feature.close?.();
  }
}
