// From the extensions to the orchestrator: what `pi` and `ctx` do.

import type { AgentMessage, MaybePromise, ToolResult } from "../../../agent/types.ts";
import { asStored, checkedContent, customMessage, withinLimits } from "../../../extensions/content.ts";
import { exec } from "../../../extensions/exec.ts";
import type { ExtensionHost } from "../../../extensions/host.ts";
import { namingWhatLacks, refuseOptions } from "../../../extensions/lacking.ts";
import type { ExtensionCommandContext, ExtensionContext, SessionReader } from "../../../extensions/types.ts";
import { messageOf } from "../../../io/errors.ts";
import { imagesOf, specOf, textOf } from "../../../model/messages.ts";
import { measureContext } from "../../../session/compaction/size.ts";
import type { Core } from "../../core.ts";
import { workbenchOf } from "../tools/workbench.ts";
import { UiBridge } from "./ui.ts";

type Actions = ExtensionHost["actions"];

export class Host implements ExtensionHost {
  readonly home: string;
  readonly actions: Actions;
  readonly context: ExtensionContext;
  readonly commandContext: ExtensionCommandContext;
  /** Messages that go along with the user's next prompt. */
  readonly forNextPrompt: AgentMessage[] = [];
  /** Settles when the last message from `sendUserMessage` is in its queue. */
  messagesQueued: Promise<void> = Promise.resolve();
  #core: Core;
  #ui: UiBridge;
  #reported = new Set<string>();
  #timedPrograms = 0;
  #heldPrompts: (() => Promise<void>)[] | undefined;

  constructor(core: Core) {
    this.#core = core;
    this.#ui = new UiBridge(core);
    this.home = core.options.home;
    this.actions = this.#createActions();
    this.context = namingWhatLacks("ctx", this.#createContext());
    this.commandContext = namingWhatLacks("ctx", Object.assign(this.#createContext(), sessionControls(core)));
  }

  timeoutMs(): number {
    return this.#core.settings.extensionTimeoutSeconds * 1000;
  }

  clockStopped(): boolean {
    return this.#ui.openDialogs + this.#timedPrograms > 0;
  }

  toolAdded(name: string): void {
    if (this.#core.activeTools) this.actions.setActiveTools([...this.#core.activeTools, name]);
  }

  /** Each error is told once: a broken `message_update` handler fails for every delta. */
  report(extensionPath: string, event: string, error: string): void {
    const key = [extensionPath, event, error].join("\n");
    if (this.#reported.has(key) && !event.startsWith("/")) return;
    this.#reported.add(key);
    void this.#core.emit({ type: "extension_error", extensionPath, event, error });
  }

  /** Cuts a result to so many times a tool's budget. Masked first, because half a key would no longer be recognised. */
  fit(result: ToolResult, budgets = 1): Promise<ToolResult> {
    const bench = workbenchOf(this.#core);
    return withinLimits(bench.mask(result), budgets * bench.context.outputBytes());
  }

  /** Takes back what the extensions of before a reload left behind. */
  reset(): void {
    this.#reported.clear();
    this.#ui.clear();
    this.#core.activeTools = this.#core.options.tools;
  }

  /** Prompts that are sent during `dispatch` wait for its end, so a `/reload` cannot take its handlers away. */
  async holdingPrompts(dispatch: () => MaybePromise<void>): Promise<void> {
    const held: (() => Promise<void>)[] = [];
    this.#heldPrompts = held;
    await dispatch();
    this.#heldPrompts = undefined;
    await Promise.all(held.map((send) => send()));
  }

  #createActions(): Actions {
    const core = this.#core;
    return {
      sendMessage: (message, options) => this.#sendMessage(message, options),
      sendUserMessage: (content, options) => this.#sendUserMessage(content, options),
      appendEntry: (customType, data) => {
        const id = core.session.append({ type: "custom", customType: String(customType), data: asStored(data) });
        void core.emit({ type: "entry_appended", entry: core.session.requireEntry(id) });
      },
      setLabel: (entryId, label) => void this.#attempt("setLabel", core.send({ type: "set_label", entryId, label })),
      getSessionName: () => core.session.name,
      setSessionName: (name) => void this.#attempt("setSessionName", core.send({ type: "set_session_name", name })),
      getAllTools: () => core.allTools().map(specOf),
      getActiveTools: () => core.prefix.tools().map(({ name }) => name),
      setActiveTools: (names) => {
        // `--tools` is the user's limit.
        core.activeTools = names.filter((name) => core.options.tools?.includes(name) ?? true);
      },
      getCommands: () =>
        core.slashCommands().flatMap(({ name, description, source, sourceInfo }) => {
          return source && sourceInfo ? { name, description, source, sourceInfo } : [];
        }),
      setModel: ({ provider, id }) =>
        core.send({ type: "set_model", provider, modelId: id }).then(Boolean, () => false),
      getThinkingLevel: () => core.agent.state.thinkingLevel,
      setThinkingLevel: (level) =>
        void this.#attempt("setThinkingLevel", core.send({ type: "set_thinking_level", level })),
      getSettings: () => ({ ...structuredClone(core.settings) }),
      registerProvider: (name, config) => core.models.registerProvider(name, config),
      unregisterProvider: (name) => core.models.unregisterProvider(name),
      exec: (program, args = [], options = {}) => {
        // A program with a time limit of its own does not count against the handler's.
        const timed = options.timeout ? 1 : 0;
        this.#timedPrograms += timed;
        return exec([program, ...args], core.options.env, { cwd: core.options.cwd, ...options }).finally(() => {
          this.#timedPrograms -= timed;
        });
      },
    };
  }

  #sendMessage(...[given, { triggerTurn, deliverAs } = {}]: Parameters<Actions["sendMessage"]>): void {
    const core = this.#core;
    const message = customMessage(given);
    if (deliverAs === "nextTurn") this.forNextPrompt.push(message);
    else if (triggerTurn ?? (deliverAs && core.busy)) core.deliver([message], queueFor(deliverAs ?? "steer"));
    else void core.tell(message);
  }

  #sendUserMessage(...[given, options = {}]: Parameters<Actions["sendUserMessage"]>): void {
    const content = checkedContent(given);
    const prompt = {
      type: "prompt",
      message: textOf(content),
      images: imagesOf(content),
      source: "extension",
      streamingBehavior: queueFor(options.deliverAs),
      literal: !options.expandPromptTemplates,
    } as const;
    const send = (): Promise<void> => this.#attempt("sendUserMessage", this.#core.send(prompt));
    if (this.#heldPrompts) this.#heldPrompts.push(send);
    else if (prompt.literal) this.messagesQueued = send();
    else void send();
  }

  /** The caller has moved on, so a failure can only be shown. */
  async #attempt(action: string, work: Promise<unknown>): Promise<void> {
    await work.catch((error) => this.#core.ui.notify(`An extension's ${action} failed: ${messageOf(error)}`, "error"));
  }

  #createContext(): ExtensionContext {
    const core = this.#core;
    const { agent, options } = core;
    return {
      cwd: options.cwd,
      mode: options.mode,
      ui: this.#ui.api,
      sessionManager: namingWhatLacks("ctx.sessionManager", sessionReader(core)),
      modelRegistry: namingWhatLacks("ctx.modelRegistry", {
        find: (provider, id) => core.models.find(provider, id),
        getAvailable: () => core.models.available(),
      }),
      get hasUI() {
        return core.ui.available;
      },
      get model() {
        return core.model;
      },
      get thinkingLevel() {
        return agent.state.thinkingLevel;
      },
      get signal() {
        return core.signal;
      },
      isIdle: () => !core.busy,
      isProjectTrusted: () => core.trusted,
      hasPendingMessages: () => agent.hasQueued,
      getSystemPrompt: () => (agent.running ? agent.state.systemPrompt : core.prefix.propose()),
      getContextUsage: () => contextUsage(core),
      abort: () => void core.stop(),
      shutdown: () => void core.idle().then(() => core.emit({ type: "shutdown_requested" })),
      compact: ({ customInstructions, onComplete, onError } = {}) => {
        const compact = (): Promise<unknown> => core.send({ type: "compact", customInstructions });
        void this.#attempt("compact", core.idle().then(compact).then(onComplete, onError));
      },
    };
  }
}

function contextUsage({ model, session, agent }: Core): ReturnType<ExtensionContext["getContextUsage"]> {
  const { tokens } = measureContext(session, agent.state.messages);
  return model && { tokens, contextWindow: model.contextWindow, percent: (100 * tokens) / model.contextWindow };
}

function queueFor(deliverAs: string | undefined): "steer" | "followUp" {
  return deliverAs === "steer" ? "steer" : "followUp";
}

function sessionControls(core: Core): Omit<ExtensionCommandContext, keyof ExtensionContext> {
  const known = <Options>(options: Options): Options => {
    refuseOptions("a change of session", options, ["setup", "withSession", "position", "replaceInstructions"]);
    return options;
  };
  return {
    waitForIdle: () => core.send({ type: "wait_for_idle" }),
    reload: () => core.send({ type: "reload" }),
    newSession: (more?: object) => core.send({ ...known(more), type: "new_session" }),
    switchSession: (sessionPath, more?: object) => core.send({ ...known(more), type: "switch_session", sessionPath }),
    fork: (entryId, more?: object) => core.send({ ...known(more), type: "fork", entryId }),
    navigateTree: (entryId, more) => core.send({ ...known(more), type: "navigate_tree", entryId }),
  };
}

function sessionReader(core: Core): SessionReader {
  return {
    getBranch: (from?: string) => core.session.branch(from),
    getEntries: () => core.session.entries(),
    getEntry: (id) => core.session.entry(id),
    getLeafEntry: () => (core.session.leafId ? core.session.entry(core.session.leafId) : undefined),
    getLeafId: () => core.session.leafId,
    getLabel: (id) => core.session.labels().get(id),
    getHeader: () => core.session.header,
    getCwd: () => core.options.cwd,
    getSessionId: () => core.session.header.id,
    getSessionFile: () => core.session.file,
    getSessionName: () => core.session.name,
  };
}
