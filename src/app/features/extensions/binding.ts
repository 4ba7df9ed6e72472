// From the orchestrator to the extensions: its hooks and events become theirs.

import type { MaybePromise } from "../../../agent/types.ts";
import { imagesIn } from "../../../extensions/content.ts";
import type { BuildSystemPromptOptions, EventName, Events } from "../../../extensions/events.ts";
import { namingWhatLacks } from "../../../extensions/lacking.ts";
import * as merge from "../../../extensions/merge.ts";
import { AgentNotifications } from "../../../extensions/notifications.ts";
import { Runner } from "../../../extensions/runner.ts";
import { catchStrayErrors } from "../../../extensions/stray-errors.ts";
import type { SourceInfo } from "../../../extensions/types.ts";
import { textOf } from "../../../model/messages.ts";
import type { Model, ThinkingLevel } from "../../../model/types.ts";
import type { Core } from "../../core.ts";
import type { AppEvent, SessionChange } from "../../events.ts";
import type { Feature, PlannedRun } from "../../feature.ts";
import { Host } from "./host.ts";
import { Registrations } from "./registrations.ts";

export class Binding {
  readonly registered: Registrations;
  #runner: Runner;
  #core: Core;
  #host: Host;
  #notifications: AgentNotifications;
  #releaseErrors: () => void;
  #previous: { model?: Model; level: ThinkingLevel } = { level: "off" };

  constructor(core: Core) {
    this.#core = core;
    this.#host = new Host(core);
    this.#runner = new Runner(this.#host);
    this.registered = new Registrations(core, this.#host, this.#runner);
    core.models.wireHooks = merge.wireHooks(this.#runner);
    this.#notifications = new AgentNotifications(this.#runner);
    const paths = (): string[] => this.#runner.extensions.map(({ source }) => source.path);
    this.#releaseErrors = catchStrayErrors(paths, (path, error) => this.#host.report(path, "background", error));
  }

  /** Replaces the extensions that are loaded. */
  async load(sources: SourceInfo[]): Promise<void> {
    await this.#runner.endSession("reload");
    this.#runner.unload();
    this.#host.reset();
    await this.#runner.load(sources);
  }

  hooks(): Feature {
    const runner = this.#runner;
    const when = <T>(name: EventName, ask: () => T): T | undefined => (runner.hears(name) ? ask() : undefined);
    return {
      tools: () => this.registered.tools(),
      slashCommands: () => this.registered.slashCommands(),
      promptSections: () => ({ tool_guidelines: this.registered.toolGuidelines() }),
      onInput: async (input) => {
        const changed = await merge.chainInput(runner, input);
        return changed === "handled" ? changed : { ...changed, images: changed.images ?? [] };
      },
      beforeRun: (run) => this.#beforeRun(run),
      transformContext: (messages) => when("context", () => merge.chainContext(runner, messages)) ?? messages,
      beforeToolCall: async (call) => {
        await runner.awaitLatecomers();
        return when("tool_call", () => merge.gateToolCall(runner, call));
      },
      afterToolCall: (call, result) => when("tool_result", () => merge.chainToolResult(runner, call, result)),
      beforeCompaction: ({ reason, customInstructions, signal, messages, ...rest }) => {
        const preparation = { ...rest, messagesToSummarize: messages };
        return merge.planCompaction(runner, { reason, customInstructions, signal, preparation });
      },
      beforeSessionChange: (change) => this.#beforeSessionChange(change),
    };
  }

  /** These run after every other feature's, so that an extension finds the session and its model in place. */
  lastHooks(): Feature {
    const runner = this.#runner;
    const start = (fields: Events["session_start"]): Promise<void> => {
      this.#previous = { model: this.#core.model, level: this.#core.agent.state.thinkingLevel };
      return runner.startSession(fields);
    };
    return {
      ready: () => start({ reason: "startup" }),
      reload: () => start({ reason: "reload" }),
      afterSessionChange: async ({ reason }, { file, leafId }) => {
        if (reason !== "tree") return start({ reason, previousSessionFile: file });
        await runner.notify({ type: "session_tree", oldLeafId: leafId, newLeafId: this.#core.session.leafId });
      },
      close: async () => {
        await runner.endSession("quit");
        runner.unload();
        this.#releaseErrors();
      },
    };
  }

  onEvent(event: AppEvent): MaybePromise<void> {
    switch (event.type) {
      case "agent_settled":
        return this.#host.holdingPrompts(() => this.#notifications.pass(event));
      case "agent_end":
      case "turn_end":
        // The loop looks at its queues right after these.
        return this.#notifications.pass(event)?.then(() => this.#host.messagesQueued);
      case "agent_start":
      case "turn_start":
      case "message_start":
      case "message_update":
      case "message_end":
      case "tool_execution_start":
      case "tool_execution_update":
      case "tool_execution_end":
        return this.#notifications.pass(event);
      case "session_info_changed":
      case "model_changed":
      case "thinking_level_changed":
      case "compaction_end":
        return this.#announce(event);
    }
  }

  async #beforeRun(run: PlannedRun): Promise<void> {
    // A change of session that failed after `session_shutdown` left the old one open.
    await this.#runner.startSession({ reason: "resume" });
    const content = run.messages.find((message) => message.role === "user")?.content ?? "";
    const { systemPrompt, messages } = await merge.chainRunStart(this.#runner, {
      prompt: textOf(content),
      images: imagesIn(content),
      systemPrompt: run.systemPrompt,
      systemPromptOptions: this.#promptOptions(),
    });
    run.systemPrompt = systemPrompt;
    run.messages.push(...this.#host.forNextPrompt.splice(0), ...messages);
  }

  #promptOptions(): BuildSystemPromptOptions {
    const { actions, context } = this.#host;
    const skills = actions.getCommands().filter(({ source }) => source === "skill");
    return namingWhatLacks("systemPromptOptions", {
      cwd: context.cwd,
      selectedTools: actions.getActiveTools(),
      skills: skills.map(({ name, description, sourceInfo }) => {
        return { name: name.replace("skill:", ""), description, filePath: sourceInfo.path };
      }),
      sections: {},
    });
  }

  async #beforeSessionChange({ reason, entryId = null, path }: SessionChange): Promise<"cancel" | undefined> {
    const runner = this.#runner;
    const oldLeafId = this.#core.session.leafId;
    if (reason === "tree") {
      return merge.gateSessionChange(runner, {
        type: "session_before_tree",
        preparation: { targetId: entryId, oldLeafId },
      });
    }
    const verdict = await (reason === "fork"
      ? merge.gateSessionChange(runner, { type: "session_before_fork", entryId: entryId ?? oldLeafId ?? "" })
      : merge.gateSessionChange(runner, { type: "session_before_switch", reason, targetSessionFile: path }));
    if (verdict) return verdict;
    // Now, while the old session can still be read and written.
    await this.#core.stop();
    await runner.endSession(reason);
  }

  async #announce(event: AppEvent): Promise<void> {
    const runner = this.#runner;
    const { model: previousModel, level: previousLevel } = this.#previous;
    if (event.type === "session_info_changed") await runner.notify(event);
    if (event.type === "model_changed") {
      this.#previous.model = event.model;
      const source = runner.inSession ? "set" : "restore";
      await runner.notify({ type: "model_select", model: event.model, previousModel, source });
    }
    if (event.type === "thinking_level_changed") {
      this.#previous.level = event.level;
      await runner.notify({ type: "thinking_level_select", level: event.level, previousLevel });
    }
    if (event.type !== "compaction_end") return;
    const { reason, aborted, errorMessage } = event;
    const compactionEntry = this.#core.session.recent.findLast((entry) => entry.type === "compaction");
    if (event.result) await runner.notify({ type: "session_compact", reason, compactionEntry });
    else await runner.notify({ type: "session_compact_failed", reason, aborted, errorMessage });
  }
}
