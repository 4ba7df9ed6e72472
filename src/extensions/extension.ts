// One extension: what it has registered, and the `pi` object through which it does so.

import type { ExtensionHost } from "./host.ts";
import { lacking, namingWhatLacks, refuseOptions } from "./lacking.ts";
import { describeError } from "./stray-errors.ts";
import type {
  CommandDefinition,
  ExtensionAPI,
  ExtensionContext,
  ShortcutDefinition,
  SourceInfo,
  ToolDefinition,
} from "./types.ts";

export type AnyHandler = (event: never, ctx: ExtensionContext) => unknown;

const EVENT_NAMES = `session_start session_shutdown session_info_changed session_before_switch session_before_fork
  session_before_tree session_tree session_before_compact session_compact session_compact_failed model_select
  thinking_level_select input before_agent_start agent_start agent_end agent_settled turn_start turn_end message_start
  message_update message_end context before_provider_headers before_provider_request after_provider_response
  tool_execution_start tool_call tool_execution_update tool_result tool_execution_end`.split(/\s+/);
const LACKING_TOOL_FIELDS = ["renderCall", "renderResult", "exposure", "defaultActive", "prepareLoadout"];
/** A name outside this would make the provider reject every request. */
const TOOL_NAME = /^[\w-]{1,64}$/;

export class Extension {
  readonly source: SourceInfo;
  /** By event name, or by `channel:NAME` for the bus. A list is replaced, never changed, so a dispatch can walk it. */
  readonly handlers = new Map<string, AnyHandler[]>();
  readonly tools = new Map<string, ToolDefinition>();
  readonly commands = new Map<string, CommandDefinition>();
  readonly shortcuts = new Map<string, ShortcutDefinition>();
  #providers = new Set<string>();
  #host: ExtensionHost;
  #unloaded = false;

  constructor(source: SourceInfo, host: ExtensionHost) {
    this.source = source;
    this.#host = host;
  }

  report(event: string, error: unknown): void {
    this.#host.report(this.source.path, event, describeError(error));
  }

  /** Runs the extension's code with no time limit, and reports what it throws. */
  async guard<T>(what: string, action: () => T): Promise<Awaited<T> | undefined> {
    try {
      return await action();
    } catch (error) {
      this.report(what, error);
    }
  }

  /** Takes back all that was registered. A timer that the extension left running can no longer act. */
  unload(): void {
    this.#unloaded = true;
    for (const registry of [this.handlers, this.tools, this.commands, this.shortcuts]) registry.clear();
    for (const name of this.#providers) this.#host.actions.unregisterProvider(name);
    this.#providers.clear();
  }

  createApi(broadcast: (channel: string, data: unknown) => void): ExtensionAPI {
    const api: ExtensionAPI = {
      ...this.#host.actions,
      on: (name, handler) => {
        if (!EVENT_NAMES.includes(name)) throw lacking(`The event "${name}"`);
        return this.#listen(name, handler);
      },
      registerTool: (tool) => this.#addTool(tool as ToolDefinition),
      registerCommand: (name, command) => {
        expect(/^[^\s/]+$/.test(name), `The command name "${name}" must be one word, without a slash.`);
        expect(typeof command?.handler === "function", `The command "${name}" needs a handler function.`);
        this.commands.set(name, command);
      },
      registerShortcut: (key, shortcut) => {
        expect(typeof shortcut?.handler === "function", `The shortcut "${key}" needs a handler function.`);
        this.shortcuts.set(key.toLowerCase(), shortcut);
      },
      registerProvider: (name, config) => {
        if (typeof name !== "string") throw lacking("registerProvider with a Provider object");
        refuseOptions("registerProvider", config, ["streamSimple", "refreshModels", "images", "classifiers"]);
        refuseOptions("registerProvider's oauth", Object(config).oauth, ["login"]);
        this.#host.actions.registerProvider(name, config);
        this.#providers.add(name);
      },
      events: { on: (channel, listener) => this.#listen(`channel:${channel}`, listener), emit: broadcast },
    };
    return new Proxy(namingWhatLacks("pi", api), {
      get: (target, key): unknown => {
        expect(!this.#unloaded, "This copy of the extension was unloaded. Stop its timers in session_shutdown.");
        return Reflect.get(target, key);
      },
    });
  }

  #listen(name: string, handler: AnyHandler): () => void {
    expect(typeof handler === "function", `The handler for "${name}" must be a function.`);
    const current = (): AnyHandler[] => this.handlers.get(name) ?? [];
    this.handlers.set(name, [...current(), handler]);
    const isOther = (other: AnyHandler): boolean => other !== handler;
    return () => this.handlers.set(name, current().filter(isOther));
  }

  #addTool(tool: ToolDefinition): void {
    const { name, description, parameters, execute } = tool;
    expect(typeof name === "string" && TOOL_NAME.test(name), `The tool name "${name}" must match ${TOOL_NAME}.`);
    expect(typeof description === "string", `The tool "${name}" needs a description.`);
    expect(parameters?.type === "object", `The tool "${name}" needs parameters from Type.Object({ ... }).`);
    expect(typeof execute === "function", `The tool "${name}" needs an execute function.`);
    // The tool works without these, so it is kept.
    for (const field of LACKING_TOOL_FIELDS.filter((field) => field in tool)) {
      this.report("registerTool", lacking(`"${field}" of the tool "${name}"`));
    }
    if (!this.tools.has(name)) this.#host.toolAdded(name);
    this.tools.set(name, tool);
  }
}

function expect(condition: boolean, problem: string): void {
  if (!condition) throw new Error(problem);
}
