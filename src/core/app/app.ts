// The one orchestrator, which is also the one API: a module, an extension and a client are each given this object.
// What must never be optional is a plain call here: saving the session, settings, the model, retries and compaction.
// All else joins through the hooks of hooks.ts and the methods of registry.ts.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { Agent } from "../agent/agent.ts";
import { toolResultMessage } from "../agent/messages.ts";
import type { AgentEvent, AgentMessage, Halt, MaybePromise, Review, Turn } from "../agent/types.ts";
import { canonicalPath } from "../io/paths.ts";
import { projectFolders } from "../io/place.ts";
import { messageOf } from "../io/values.ts";
import { imagesOf, textOf } from "../model/messages.ts";
import { Compaction } from "./compaction.ts";
import { ModelChoice } from "./model-choice.ts";
import type { AppOptions } from "./options.ts";
import { RequestPrefix } from "./prefix.ts";
import { Prompts } from "./prompts.ts";
import { Requests } from "./requests.ts";
import { NO_MODEL, Runtime } from "./runtime.ts";
import { Sessions } from "./sessions.ts";
import { CORE_SETTINGS } from "./settings.ts";
import { Tools } from "./tools.ts";

export type Pith = App;
/** A module only registers. It does its work in its handlers, and loads the code for that when it is needed. */
export type Module = ((pith: Pith) => void) & {
  /** For what cannot wait until pith is built, such as the first frame. The executable adds the result to the options. */
  prepare?(options: AppOptions): Promise<Partial<AppOptions>>;
};

export class App extends Runtime {
  readonly tools = new Tools(this);
  readonly prefix = new RequestPrefix(this, this.tools);
  readonly requests = new Requests(this);
  readonly compaction = new Compaction(this, this.requests, this.prefix);
  readonly modelChoice = new ModelChoice(this);
  readonly prompts = new Prompts(this, this.modelChoice);
  readonly sessions = new Sessions(this);
  readonly agent = new Agent({
    model: NO_MODEL,
    provider: this.requests.provider,
    beforeRequest: (signal) => this.#beforeRequest(signal),
    transformContext: async (messages) => (await this.fire("context", { messages })).messages,
    recover: async (message, attempt, signal) =>
      (await this.fire("request_failed", { message, attempt })).retry ||
      this.compaction.takeOverflow(message) ||
      this.requests.backOff(message, attempt, signal),
    resolveEffects: (call) => this.tools.resolveEffects(call),
    beforeToolCall: (call, signal) => this.tools.admit(call, signal),
    afterToolCall: (call, result) => this.tools.review(call, result),
    reviewTurn: (...args) => this.#afterTurn(...args),
  });
  #trustedFolders: string[] = [];
  #started: Promise<void> | undefined;
  #isInSession = false;
  #closed: Promise<void> | undefined;

  /** Reads nothing yet, so a client can subscribe and draw first. */
  constructor(
    options: AppOptions,
    readonly modules: Module[] = [],
  ) {
    super(options);
    for (const [key, spec] of Object.entries(CORE_SETTINGS)) this.registerSetting(key, spec);
    this.agent.subscribe((event) => this.#onAgentEvent(event));
    this.subscribe((event) => (this.hears(event.type) ? this.fire(event.type, event).then(() => {}) : undefined));
    for (const module of modules) module(this);
  }

  /** The folders of the project that may bring their own settings and code, from its root down. */
  get trustedFolders(): readonly string[] {
    return this.#trustedFolders;
  }

  /** `PITH_HOME`, then the `.pith` of each trusted folder. What a later one holds wins. */
  configFolders(): string[] {
    const own = this.#trustedFolders.map((folder) => join(folder, ".pith")).filter((path) => existsSync(path));
    return [this.place.home, ...own.filter((path) => canonicalPath(path) !== canonicalPath(this.place.home))];
  }

  /** Loads the settings, the session, the extensions and the model. The first command does this too. */
  start(): Promise<void> {
    this.#started ??= this.#start();
    return this.#started;
  }

  /** Reads every file again, as soon as pith is idle. */
  async reload(): Promise<void> {
    if (this.busy) this.ui.notify("pith will reload when this run ends.");
    while (this.busy) await this.idle();
    await this.work(async () => {
      await this.fire("session_shutdown", { reason: "reload" });
      await this.load("reload");
      this.models.reload();
      const fresh =
        this.model && typeof this.options.model !== "object" && this.models.find(this.model.provider, this.model.id);
      if (fresh) await this.modelChoice.adopt({ model: fresh });
      this.prefix.renew();
      await this.fire("session_start", { reason: "reload" });
    });
    this.ui.notify("Reloaded settings, context files, skills, prompts and extensions.");
  }

  /** The part of a start that needs no session: trust, settings, and what the modules read. */
  async load(reason: "startup" | "reload"): Promise<void> {
    const trusted = this.options.approve ? projectFolders(this.place) : [];
    this.#trustedFolders = (await this.fire("project_trust", { trusted })).trusted;
    const [, ...ofProject] = this.configFolders();
    this.settingLayers.read(ofProject.map((folder) => join(folder, "settings.json")));
    await this.fire("load", { reason });
    for (const problem of this.settingLayers.merged.problems) this.ui.warn(problem);
    const commands = this.prompts.commands();
    for (const { name, item } of this.registered.commands.entries) {
      if (!item.sourceInfo || item.source === commands.get(name)?.source) continue;
      this.ui.warnOnce(`/${name} is taken, so the one in ${item.sourceInfo?.path} cannot be used. Rename it.`);
    }
  }

  /** Ends any run, and stops every process that pith started. */
  close(): Promise<void> {
    this.#closed ??= this.#close();
    return this.#closed;
  }

  protected async run(messages: AgentMessage[], signal: AbortSignal): Promise<Halt | undefined> {
    try {
      const content = messages.find((message) => message.role === "user")?.content ?? "";
      const planned = { prompt: textOf(content), images: imagesOf(content), systemPrompt: this.prefix.text() };
      const { systemPrompt } = await this.fire("before_agent_start", { ...planned, messages });
      this.modelChoice.recordLevel();
      this.prefix.adopt(systemPrompt);
    } catch (error) {
      for (const message of messages) await this.agent.append(message);
      return { kind: "error", reason: messageOf(error) };
    }
    await this.appendUntold();
    this.tools.takeHeadlessRefusal();
    this.#applyQueueModes();
    return this.agent.prompt(messages, signal);
  }

  async #start(): Promise<void> {
    const { sandbox, tools = [] } = this.options;
    if (sandbox) this.settingLayers.set("sandbox", sandbox);
    const hasSandbox = this.registered.settings.byName().get("sandbox") !== CORE_SETTINGS.sandbox;
    if (!hasSandbox && !sandbox) this.ui.warn("This build of pith has no sandbox: commands run with all your rights.");
    await this.load("startup");
    // A mistyped name would silently leave the model without that tool, and a mistyped path without its prompt.
    const known = this.tools.all().map((tool) => tool.name);
    const unknown = tools.find((tool) => !known.includes(tool));
    if (unknown) throw new Error(`There is no tool named "${unknown}". Choose from: ${known.join(", ")}.`);
    this.prefix.freshSections();
    this.useSession(await this.sessions.first());
    await this.modelChoice.restore(true);
    this.#isInSession = true;
    await this.fire("session_start", { reason: "startup" });
  }

  async #close(): Promise<void> {
    this.ui.close();
    await this.stop();
    if (this.#isInSession) await this.fire("session_shutdown", { reason: "quit" });
    await this.fire("close", {});
    this.session.close();
  }

  /** The loop waits for this, so a prompt is on disk before its request goes out. */
  #onAgentEvent(event: AgentEvent): MaybePromise<void> {
    // The app has more to do after the agent has settled, and says so itself.
    if (event.type === "agent_settled") return;
    if (event.type === "tool_execution_update")
      return this.emit({ ...event, partialResult: this.mask(event.partialResult) });
    // A result is saved as it finishes, ahead of its message, which waits for the whole batch.
    if (event.type === "tool_execution_end") this.session.appendMessage(toolResultMessage(event, event.result));
    if (event.type === "message_end" && event.message.role !== "toolResult") this.session.appendMessage(event.message);
    this.compaction.noteEvent(event);
    if (event.type !== "message_end" || event.message.role !== "assistant") return this.emit(event);
    this.modelChoice.noteReply(event.message);
    return Promise.all([this.requests.noteReply(event.message), this.emit(event)]).then(() => {});
  }

  async #beforeRequest(signal: AbortSignal): Promise<Halt | undefined> {
    this.prefix.refreshTools();
    const { halt } = await this.fire("before_request", {});
    await this.appendUntold();
    return halt ?? this.compaction.beforeRequest(signal);
  }

  async #afterTurn(turn: Turn, incoming: AgentMessage[], more: boolean): Promise<Review> {
    const { halt, nudge } = await this.fire("after_turn", { ...turn, incoming, more });
    this.#applyQueueModes();
    return { halt: (more || nudge ? undefined : this.tools.takeHeadlessRefusal()) ?? halt, nudge };
  }

  #applyQueueModes(): void {
    this.agent.steering.mode = this.settings.steeringMode;
    this.agent.followUps.mode = this.settings.followUpMode;
  }
}
