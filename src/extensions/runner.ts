// Loads extensions and calls their handlers, one at a time, in load order and then in the order of registration.
// Nothing that an extension throws, and no promise of its own that never settles, gets past this file.

import { messageOf } from "../io/errors.ts";
import { within } from "../io/within.ts";
import type { EventName, EventOf, Events, ResultOf } from "./events.ts";
import { type AnyHandler, Extension } from "./extension.ts";
import type { ExtensionHost } from "./host.ts";
import { refuseOptions } from "./lacking.ts";
import { forgetExtensions, importExtension } from "./modules.ts";
import type { SourceInfo } from "./types.ts";

/** How long one extension loads alone. After that, the next one starts beside it. */
const HEAD_START_MS = 50;
const STARTUP_LIMIT_MS = 3000;
/** Code that holds the thread cannot be interrupted, only named. */
const BLOCKING_LIMIT_MS = 1000;
const AFTER_ABORT_LIMIT_MS = 500;
const TICK_MS = 100;
/** Pi lets these notifications return something. Dropping it without a word would look like success. */
const LACKING_RESULTS: Partial<Record<EventName, string[]>> = {
  message_end: ["message"],
  turn_end: ["entries", "continue"],
};

interface Outcome<Result = unknown> {
  extension: Extension;
  result?: Result;
  /** Why the handler gave no result. It has been reported. */
  failure?: string;
}

export class Runner {
  extensions: Extension[] = [];
  #host: ExtensionHost;
  #stillLoading = new Set<Extension>();
  #loads: Promise<unknown> = Promise.resolve();
  #lastChance: Promise<unknown> | undefined;
  /** Handlers that ran out of time once. A notification no longer waits for them. */
  #slow = new WeakSet<AnyHandler>();
  /** How the open session began. An extension that loads late is told too. */
  #started: EventOf<"session_start"> | undefined;

  constructor(host: ExtensionHost) {
    this.#host = host;
  }

  async load(sources: SourceInfo[]): Promise<void> {
    const loads: Promise<unknown>[] = [];
    for (const source of sources) {
      const extension = new Extension(source, this.#host);
      this.extensions.push(extension);
      const started = performance.now();
      const loading = this.#load(extension);
      await within(HEAD_START_MS, loading);
      reportBlocking(extension, "load", started);
      loads.push(loading);
    }
    this.#loads = Promise.all(loads);
    this.#lastChance = undefined;
    await within(Math.min(STARTUP_LIMIT_MS, this.#host.timeoutMs()), this.#loads);
    for (const extension of this.#stillLoading) {
      extension.report("load", "It is slow to load. pith goes on, and the extension joins when it is ready.");
    }
  }

  /** An extension that is still loading may be a guard, so the first tool call waits as long as for a handler. */
  async awaitLatecomers(): Promise<void> {
    if (this.#stillLoading.size === 0) return;
    this.#lastChance ??= this.#wait(this.#loads, this.#host.timeoutMs());
    await this.#lastChance;
  }

  async unload(reason: "reload" | "quit"): Promise<void> {
    await this.endSession(reason);
    for (const extension of this.extensions.splice(0)) extension.unload();
    this.#stillLoading.clear();
    forgetExtensions();
  }

  /** These two do nothing twice in a row, so every `session_start` has one `session_shutdown`. */
  async startSession(fields: Events["session_start"]): Promise<void> {
    if (this.#started) return;
    this.#started = { type: "session_start", ...fields };
    await this.notify(this.#started);
  }

  async endSession(reason: Events["session_shutdown"]["reason"]): Promise<void> {
    if (!this.#started) return;
    this.#started = undefined;
    await this.notify({ type: "session_shutdown", reason });
  }

  get inSession(): boolean {
    return this.#started !== undefined;
  }

  hears(name: EventName): boolean {
    return this.extensions.some(({ handlers }) => handlers.get(name)?.length);
  }

  /** Each handler is called only when the caller asks for the next outcome, so it sees the changes made so far. */
  async *ask<Name extends EventName>(event: EventOf<Name>): AsyncGenerator<Outcome<ResultOf<Name>>> {
    for (const extension of [...this.extensions]) {
      for (const handler of extension.handlers.get(event.type) ?? []) {
        yield (await this.#call(extension, handler, event)) as Outcome<ResultOf<Name>>;
      }
    }
  }

  async notify<Name extends EventName>(event: EventOf<Name>, extensions = this.#loaded()): Promise<void> {
    for (const extension of extensions) {
      for (const handler of extension.handlers.get(event.type) ?? []) {
        const outcome = this.#call(extension, handler, event);
        if (this.#slow.has(handler)) continue;
        const { result } = await outcome;
        const refuse = (): void => refuseOptions(`the result of ${event.type}`, result, LACKING_RESULTS[event.type]);
        if (result) await extension.guard(event.type, refuse);
      }
    }
  }

  #loaded(): Extension[] {
    return this.extensions.filter((extension) => !this.#stillLoading.has(extension));
  }

  async #load(extension: Extension): Promise<void> {
    this.#stillLoading.add(extension);
    try {
      const factory = await importExtension(extension.source.path, this.#host.home);
      await factory(extension.createApi((channel, data) => this.#broadcast(channel, data)));
    } catch (error) {
      extension.report("load", error);
      extension.unload();
    }
    this.#stillLoading.delete(extension);
    if (this.#started) await this.notify(this.#started, [extension]);
  }

  #broadcast(channel: string, data: unknown): void {
    for (const extension of this.extensions) {
      for (const listener of extension.handlers.get(`channel:${channel}`) ?? []) {
        void extension.guard(channel, () => listener(data as never, this.#host.context));
      }
    }
  }

  async #call(extension: Extension, handler: AnyHandler, event: { type: EventName }): Promise<Outcome> {
    const limitMs = Math.min(this.#host.timeoutMs(), event.type === "session_start" ? STARTUP_LIMIT_MS : Infinity);
    const started = performance.now();
    const outcome = (async (): Promise<Outcome> => {
      try {
        return { extension, result: await handler(event as never, this.#host.context) };
      } catch (error) {
        extension.report(event.type, error);
        return { extension, failure: messageOf(error) };
      }
    })();
    reportBlocking(extension, event.type, started);

    const inTime = await this.#wait(outcome, limitMs);
    if (inTime) return inTime;
    if (this.#host.context.signal?.aborted) return { extension, failure: "The user interrupted." };
    const failure = `It gave no answer in ${limitMs / 1000} s, so pith went on.`;
    if (!this.#slow.has(handler) || event.type === "tool_call") extension.report(event.type, failure);
    this.#slow.add(handler);
    return { extension, failure };
  }

  /** Like `within`, but with a clock that can stop. `work` must not reject. */
  async #wait<T>(work: Promise<T>, limitMs: number): Promise<T | undefined> {
    const { promise: timeUp, resolve } = Promise.withResolvers<undefined>();
    const tickMs = Math.min(TICK_MS, limitMs);
    let leftMs = limitMs;
    const clock = setInterval(() => {
      if (this.#host.context.signal?.aborted) leftMs = Math.min(leftMs, AFTER_ABORT_LIMIT_MS);
      else if (this.#host.clockStopped()) return;
      leftMs -= tickMs;
      if (leftMs <= 0) resolve(undefined);
    }, tickMs);
    return Promise.race([work, timeUp]).finally(() => clearInterval(clock));
  }
}

function reportBlocking(extension: Extension, what: string, started: number): void {
  const elapsedMs = performance.now() - started;
  if (elapsedMs > BLOCKING_LIMIT_MS)
    extension.report(what, `It is slow: pith froze for ${Math.round(elapsedMs / 1000)} s.`);
}
