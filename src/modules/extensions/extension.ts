// One extension, and the API that it is given. All that it registers goes straight to pith, and is noted so that it
// can be taken back. Nothing that it throws, and no promise of its own that never settles, gets past this file.

import type { Dispose, EventName, EventOf, Pith, SlashCommand, SourceInfo, Tool, ToolResult } from "../../core.ts";
import { isObject, type JsonObject, messageOf, type Registry, type Tier } from "../../core.ts";
import { capResult } from "../../shared/cap-result.ts";
import type { Dialect } from "../../shared/dialect.ts";
import { checkedResult, checkTool, expect, lacking } from "../../shared/extension-checks.ts";
import { answerAfterFailure, CHECKS, copyOf, EVENT_NAMES } from "./answers.ts";
import type { Clock } from "./clock.ts";
import { importExtension } from "./imports.ts";
import { describeError } from "./stray-errors.ts";

/** What all extensions have in common. */
export interface Common {
  pith: Pith;
  clock: Clock;
  dialect?: Dialect;
  /** Extensions are loaded during the `load` event, too late to hear it from pith. */
  loadHandlers: Registry;
  report(extensionPath: string, event: string, error: string): void;
}

/** Any of the extension's functions. Each gets the dialect's context as one more argument. */
type Callback = (...args: unknown[]) => unknown;
type Attempt = { answer: unknown } | { failure: string };

const SESSION_START_LIMIT_MS = 3000;
/** Code that holds the thread cannot be interrupted, only named. */
const BLOCKING_LIMIT_MS = 1000;

export class Extension {
  readonly #registrations: Dispose[] = [];
  #isUnloaded = false;

  constructor(
    readonly source: SourceInfo,
    private readonly common: Common,
  ) {}

  /** False when it failed or took too long. All that it had registered is then gone. */
  async load(): Promise<boolean> {
    const run = async (): Promise<unknown> =>
      (await importExtension(this.source.path, this.common.dialect))(this.#createApi());
    const attempt = await this.#attempt("load", run);
    if (!attempt)
      this.#report("load", `It is too slow to load. "extensionTimeoutSeconds" in settings.json allows more.`);
    if (attempt && "answer" in attempt) return true;
    this.unload();
    return false;
  }

  /** A timer that the extension left running can no longer act. */
  unload(): void {
    this.#isUnloaded = true;
    for (const dispose of this.#registrations.splice(0)) dispose();
  }

  #createApi(): Pith {
    const { pith, dialect } = this.common;
    const checked: Partial<Pith> = {
      on: (name, handler, tier) => this.#listen(name, handler as Callback, tier),
      registerTool: (tool) => this.#addTool(tool),
      registerCommand: (name, command) => this.#addCommand(name, command),
      registerShortcut: (key, shortcut) => this.#addShortcut(key, shortcut),
      registerFlag: (name, flag) => {
        expect(/^(boolean|string)$/.test(flag?.type), `The flag "${name}" needs the type "boolean" or "string".`);
        expect(!pith.registered.flags.byName().has(name), `The flag "${name}" is taken. Rename it.`);
        return this.#keep(pith.registerFlag(name, flag));
      },
      registerSetting: (key, spec) => {
        const overlaps = (other: string): boolean => `${other}.`.startsWith(`${key}.`) || key.startsWith(`${other}.`);
        expect(!pith.registered.settings.byName().keys().some(overlaps), `The setting "${key}" is taken. Rename it.`);
        return this.#keep(pith.registerSetting(key, spec));
      },
    };
    const api = this.#withMembers(checked);
    const members = dialect?.membersFor({
      api,
      keep: (dispose) => this.#keep(dispose),
      guard: (what, action) => this.#guard(what, action),
      report: (what, error) => this.#report(what, error),
    });
    return this.#withMembers({ ...checked, ...members });
  }

  /** pith with some members of its own. One that neither has is undefined, so that an extension can test for it. */
  #withMembers(own: object): Pith {
    const { pith } = this.common;
    const get = (_: object, key: string): unknown => {
      expect(!this.#isUnloaded, "This copy of the extension was unloaded. Stop its timers in session_shutdown.");
      if (key in own) return Reflect.get(own, key);
      const member = Reflect.get(pith, key);
      if (typeof member !== "function") return member;
      if (!/^(register|subscribe)/.test(key)) return member.bind(pith);
      return (...args: unknown[]) => this.#keep(member.call(pith, ...args.map((arg) => this.#naming(key, arg))));
    };
    return new Proxy<Pith>(own as Pith, { get });
  }

  #listen(name: EventName, handler: Callback, tier?: Tier): Dispose {
    if (!EVENT_NAMES.includes(name)) throw lacking(`The event "${name}"`);
    expect(typeof handler === "function", `The handler for "${name}" must be a function.`);
    const { pith, dialect } = this.common;
    const { path } = this.source;
    const check = CHECKS[name] as ((answer: JsonObject, context: object) => object) | undefined;
    let wasLate = false;

    const wrapped = async (event: EventOf<EventName>): Promise<object | undefined> => {
      const seen = copyOf(event);
      const attempting = this.#attempt(name, async () => {
        const answer = await handler(seen, dialect?.context);
        return check?.(isObject(answer) ? answer : {}, { event, seen, pith, path });
      });
      // pith does not wait again for a late handler that can only observe.
      if (wasLate && !check) return undefined;
      const attempt = await attempting;
      if (attempt && "answer" in attempt) return attempt.answer as object | undefined;
      let failure = attempt?.failure;
      if (!attempt && !pith.signal?.aborted) {
        failure = `It gave no answer in ${this.#limitMs(name) / 1000} s, so pith went on.`;
        this.#report(name, failure);
        wasLate = true;
      }
      return answerAfterFailure(name, path, failure ?? "The user interrupted.");
    };
    return this.#keep((name === "load" ? this.common.loadHandlers : pith).on(name, wrapped, tier));
  }

  #addTool(tool: Tool): Dispose {
    checkTool(tool);
    const { pith, dialect } = this.common;
    const execute: Tool["execute"] = async (id, args, signal, onUpdate) => {
      const update = (part: ToolResult): void => onUpdate(checkedResult(part));
      const result = await (tool.execute as Callback)(id, args, signal, update, dialect?.context);
      return capResult(pith, checkedResult(result as ToolResult));
    };
    return this.#keep(pith.registerTool({ ...tool, execute }));
  }

  #addCommand(name: string, definition: SlashCommand): Dispose {
    expect(/^[^\s/]+$/.test(name), `The command name "${name}" must be one word, without a slash.`);
    expect(typeof definition?.handler === "function", `The command "${name}" needs a handler function.`);
    const { pith, dialect } = this.common;
    const command: SlashCommand = {
      ...definition,
      source: "extension",
      sourceInfo: this.source,
      handler: (args) => this.#guard(`/${name}`, () => (definition.handler as Callback)(args, dialect?.commandContext)),
      getArgumentCompletions: async (prefix) => {
        const items = await this.#guard(`completing /${name}`, () => definition.getArgumentCompletions?.(prefix));
        return Array.isArray(items) ? items : [];
      },
    };
    // pith's own commands cannot be replaced, and the user may not be the one who could rename this one.
    const own = pith.prompts.commands().get(name);
    const isTaken = own !== undefined && own.source === undefined;
    if (isTaken) pith.ui.warnOnce(`/${name} is taken, so the one in ${this.source.path} is /ext:${name}.`);
    return this.#keep(pith.registerCommand(isTaken ? `ext:${name}` : name, command));
  }

  #addShortcut(key: string, shortcut: { description?: string; handler: Callback }): Dispose {
    expect(typeof shortcut?.handler === "function", `The shortcut "${key}" needs a handler function.`);
    const { pith, dialect } = this.common;
    const handler = (): unknown => this.#guard(key, () => shortcut.handler(dialect?.context));
    return this.#keep(pith.registerShortcut(key.toLowerCase(), { description: shortcut.description, handler }));
  }

  /** pith calls a registered function later, when nothing else would tell whose error it is. */
  #naming(what: string, given: unknown): unknown {
    if (typeof given !== "function") return given;
    return (...args: unknown[]) => {
      try {
        return given(...args);
      } catch (error) {
        throw new Error(`The extension ${this.source.path} failed in ${what}: ${describeError(error)}`);
      }
    };
  }

  #keep(dispose: Dispose): Dispose {
    this.#registrations.push(dispose);
    return dispose;
  }

  #limitMs(what: string): number {
    const limit = this.common.pith.settings.extensionTimeoutSeconds * 1000;
    return what === "session_start" ? Math.min(limit, SESSION_START_LIMIT_MS) : limit;
  }

  /** Runs the extension's code within its time limit. Undefined when that ran out. */
  #attempt(what: string, action: () => Promise<unknown>): Promise<Attempt | undefined> {
    const started = performance.now();
    const attempt = action().then(
      (answer): Attempt => ({ answer }),
      (error): Attempt => {
        this.#report(what, error);
        return { failure: messageOf(error) };
      },
    );
    const frozenMs = performance.now() - started;
    if (frozenMs > BLOCKING_LIMIT_MS)
      this.#report(what, `It is slow: pith froze for ${Math.round(frozenMs / 1000)} s.`);
    return this.common.clock.wait(attempt, this.#limitMs(what));
  }

  /** Runs the extension's code with no time limit, and reports what it throws. */
  #guard(what: string, action: () => unknown): Promise<unknown> {
    return Promise.try(action).catch((error) => void this.#report(what, error));
  }

  #report(what: string, error: unknown): void {
    this.common.report(this.source.path, what, describeError(error));
  }
}
