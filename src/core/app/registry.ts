// All that a module or an extension can add to pith. Each method returns the function that takes it back.

import type { ParseArgsOptionDescriptor } from "node:util";
import type { MaybePromise, Tool } from "../agent/types.ts";
import type { JsonSchema } from "../io/schema.ts";
import { isObject } from "../io/values.ts";
import type { Models } from "../model/models.ts";
import type { Provider } from "../model/types.ts";
import type { SessionStore } from "../session/store.ts";
import type { Operations } from "../tools/operations.ts";
import type { EventName, EventOf, Events, ResultOf } from "./hooks.ts";
import type { AppOptions } from "./options.ts";
import type { SettingSpec } from "./settings.ts";

/** Order is by tier. Users' extensions are `normal`, and no module may count on its place within a tier. */
export type Tier = "early" | "normal" | "late";
export type Dispose = () => void;
export type Handler<Name extends EventName> = (
  event: EventOf<Name>,
) => MaybePromise<ResultOf<Name> | undefined> | MaybePromise<void>;

export interface SourceInfo {
  path: string;
  scope: "user" | "project" | "temporary";
}

export interface SlashCommand {
  description?: string;
  /** Runs at once, also while the agent works. */
  handler?(args: string): unknown;
  /** In place of `handler`: gives the text that is sent for the command. */
  expand?(args: string): MaybePromise<string>;
  getArgumentCompletions?(prefix: string): MaybePromise<{ value: string; label: string }[] | null>;
  /** It needs the terminal UI, and exists nowhere else. */
  terminalOnly?: boolean;
  /** Left out for pith's own. */
  source?: "extension" | "skill" | "prompt";
  sourceInfo?: SourceInfo;
}

/** A command of RPC mode and of `App.send`. It fails by throwing a sentence for people. */
export interface RpcCommand<Args = never, Result = unknown> {
  schema: JsonSchema;
  run(args: Args): MaybePromise<Result>;
}

/** By default, `--some-name` sets `someName` in `pith.options`. */
export interface Flag extends ParseArgsOptionDescriptor {
  description: string;
  /** What the help calls its value, such as `PATH`. */
  value?: string;
  /** Gives the options that the flag stands for. It throws for a bad value. */
  toOptions?(value: never, options: AppOptions): MaybePromise<Partial<AppOptions>>;
  /** Runs in place of a session, with the other words of the command line. It gives the exit code. */
  run?(words: string[], options: AppOptions): Promise<number>;
}

/** The prompt and the `@file` arguments of the command line. */
export interface Task {
  message: string;
  files: string[];
}

/** An exit code, or another command line to start over with. */
export type Ending = number | { restartWith: string[] };

const TIERS: Tier[] = ["early", "normal", "late"];
const SETTLING_FIELDS = ["block", "cancel", "halt", "retry"];

export class Table<Item> {
  /** In order. The list is replaced at each change, so it is safe to walk, and its identity can key a cache. */
  entries: readonly { name: string; item: Item; tier: Tier }[] = [];

  readonly add = (name: string, item: Item, tier: Tier = "normal"): Dispose => {
    const entry = { name, item, tier };
    const previous = this.entries.findLastIndex((other) => TIERS.indexOf(other.tier) <= TIERS.indexOf(tier));
    this.entries = this.entries.toSpliced(previous + 1, 0, entry);
    return () => {
      this.entries = this.entries.filter((other) => other !== entry);
    };
  };

  /** Of two with one name, the later takes the earlier one's place. */
  byName(): Map<string, Item> {
    return new Map(this.entries.map(({ name, item }) => [name, item]));
  }
}

export class Registry {
  readonly #handlers = new Map<string, Table<(event: never) => unknown>>();
  readonly registered = {
    tools: new Table<Tool>(),
    commands: new Table<SlashCommand>(),
    shortcuts: new Table<{ description?: string; handler(): unknown }>(),
    rpc: new Table<() => MaybePromise<Record<string, RpcCommand>>>(),
    settings: new Table<SettingSpec>(),
    flags: new Table<Flag>(),
    subcommands: new Table<{ usage?: string; description: string; run(args: string[]): Promise<number> }>(),
    clients: new Table<(task: Task) => Promise<Ending>>(),
    sections: new Table<() => string>(),
    wrappers: new Table<(inner: Operations) => Operations>(),
    providers: new Table<(inner: Provider) => Provider>(),
    masks: new Table<<Value>(value: Value) => Value>(),
    stores: new Table<(inner: SessionStore) => SessionStore>(),
    models: new Table<Models>(),
  };

  /** Replaces a tool of the same name, also a built-in one. */
  registerTool = (tool: Tool, tier?: Tier): Dispose => {
    // A replacement that declares nothing is judged like the tool that it replaces.
    const effects = !tool.effects && this.registered.tools.byName().get(tool.name)?.effects;
    return this.registered.tools.add(tool.name, effects ? { ...tool, effects } : tool, tier);
  };
  /** `/name`. Of two with one name, pith's own wins, then an extension's, then a skill's or a template's. */
  registerCommand = this.registered.commands.add;
  /** The name is a key, written like `ctrl+alt+p`. */
  registerShortcut = this.registered.shortcuts.add;
  /** A group of RPC commands by their `type`. The function is called when the first command is sent. */
  registerRpc = this.registered.rpc.add;
  /** A key of settings.json. One with a dot lies in a group. */
  registerSetting = this.registered.settings.add;
  registerFlag = this.registered.flags.add;
  /** `pith NAME ...`. It gives the exit code. */
  registerSubcommand = this.registered.subcommands.add;
  /** What talks to the user in a mode. */
  registerClient = this.registered.clients.add;
  /** A part of the system prompt. */
  registerSection = this.registered.sections.add;
  /** Puts a layer around the file and shell operations of the tools. An earlier tier is nearer to the machine. */
  registerOperations = this.registered.wrappers.add;
  /** Puts a layer around each request to a model, be it a turn or a summary. */
  registerRequests = this.registered.providers.add;
  /** Hides secrets in tool results, attachments and all else that passes `pith.mask`. */
  registerMask = this.registered.masks.add;
  /** Puts a layer around the store of each session that is opened. */
  registerStore = this.registered.stores.add;
  /** Replaces the list of providers with one that knows more. */
  registerModels = this.registered.models.add;

  on<Name extends EventName>(name: Name, handler: Handler<Name>, tier?: Tier): Dispose {
    return this.#handlers.getOrInsertComputed(name, () => new Table()).add(name, handler, tier);
  }

  hears(name: EventName): boolean {
    return Boolean(this.#handlers.get(name)?.entries.length);
  }

  /** Passes an event through its handlers, as hooks.ts describes, and returns what they made of it. */
  async fire<Name extends EventName>(name: Name, fields: Events[Name]): Promise<EventOf<Name>> {
    const event = { type: name, ...fields };
    for (const { item: handler } of this.#handlers.get(name)?.entries ?? []) {
      const returned = handler(event as never);
      const result = returned instanceof Promise ? await returned : returned;
      if (!isObject(result)) continue;
      Object.assign(event, name === "before_provider_request" ? { payload: result } : result);
      const isDenial = isObject(result.decision) && result.decision.decision === "denied";
      if (isDenial || result.action === "handled" || SETTLING_FIELDS.some((field) => result[field])) break;
    }
    return event;
  }
}
