// From the orchestrator to the extensions: its hooks become their events, and what they registered becomes its own.

import type { MaybePromise, Tool } from "../../agent/types.ts";
import { checkedResult, imagesIn } from "../../extensions/content.ts";
import type { BuildSystemPromptOptions, EventName } from "../../extensions/events.ts";
import type { Extension } from "../../extensions/extension.ts";
import { namingWhatLacks } from "../../extensions/lacking.ts";
import * as merge from "../../extensions/merge.ts";
import { AgentNotifications } from "../../extensions/notifications.ts";
import { Runner } from "../../extensions/runner.ts";
import { catchStrayErrors } from "../../extensions/stray-errors.ts";
import type { SourceInfo, ToolDefinition } from "../../extensions/types.ts";
import { textOf } from "../../model/messages.ts";
import type { Model, ThinkingLevel } from "../../model/types.ts";
import type { Core } from "../core.ts";
import type { AppEvent, SessionChange } from "../events.ts";
import type { Feature, PlannedRun, SlashCommand } from "../feature.ts";
import { Host } from "./extension-host.ts";

export interface Shortcuts {
  shortcuts: { key: string; description?: string }[];
}

export interface Completions {
  items: { value: string; label: string }[];
}

export class Binding {
  readonly runner: Runner;
  #core: Core;
  #host: Host;
  #notifications: AgentNotifications;
  #releaseErrors: () => void;
  /** One tool for each definition, because the orchestrator tells a change of tools by identity. */
  #tools = new WeakMap<ToolDefinition, Tool>();
  #previous: { model?: Model; level: ThinkingLevel } = { level: "off" };

  constructor(core: Core) {
    this.#core = core;
    this.#host = new Host(core);
    this.runner = new Runner(this.#host);
    core.models.wireHooks = merge.wireHooks(this.runner);
    this.#notifications = new AgentNotifications(this.runner);
    const paths = (): string[] => this.runner.extensions.map(({ source }) => source.path);
    this.#releaseErrors = catchStrayErrors(paths, (path, error) => this.#host.report(path, "background", error));
  }

  /** Replaces the extensions that are loaded. */
  async load(sources: SourceInfo[]): Promise<void> {
    await this.runner.endSession("reload");
    this.runner.unload();
    this.#host.reset();
    await this.runner.load(sources);
  }

  hooks(): Feature {
    const { runner } = this;
    const when = <T>(name: EventName, ask: () => T): T | undefined => (runner.hears(name) ? ask() : undefined);
    return {
      tools: () => this.#registered("tools").map(({ item }) => this.#toolFor(item)),
      slashCommands: () => this.#slashCommands(),
      promptSections: () => ({ tool_guidelines: this.#toolGuidelines() }),
      ready: () => {
        this.#previous = { model: this.#core.model, level: this.#core.agent.state.thinkingLevel };
        return runner.startSession({ reason: "startup" });
      },
      onInput: async (input) => {
        const changed = await merge.chainInput(runner, input);
        return changed === "handled" ? changed : { ...changed, images: changed.images ?? [] };
      },
      beforeRun: (run) => this.#beforeRun(run),
      transformContext: (messages) => when("context", () => merge.chainContext(runner, messages)) ?? messages,
      beforeToolCall: (call) => when("tool_call", () => merge.gateToolCall(runner, call)),
      afterToolCall: (call, result) => when("tool_result", () => merge.chainToolResult(runner, call, result)),
      beforeCompaction: ({ reason, customInstructions, signal, messages, ...rest }) => {
        const preparation = { ...rest, messagesToSummarize: messages };
        return merge.planCompaction(runner, { reason, customInstructions, signal, preparation });
      },
      beforeSessionChange: (change) => this.#beforeSessionChange(change),
      afterSessionChange: async ({ reason }, { file, leafId }) => {
        if (reason !== "tree") return runner.startSession({ reason, previousSessionFile: file });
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

  shortcuts(): Shortcuts {
    return {
      shortcuts: this.#registered("shortcuts").map(({ name, item }) => ({ key: name, description: item.description })),
    };
  }

  /** False when no extension has it. */
  async runShortcut(key: string): Promise<boolean> {
    const found = this.#registered("shortcuts").find(({ name }) => name === key.toLowerCase());
    if (found) await this.runner.guard(found.extension, key, () => found.item.handler(this.#host.context));
    return found !== undefined;
  }

  async complete(command: string, prefix: string): Promise<Completions> {
    const found = this.#registered("commands").find(({ name }) => name === command);
    const items =
      found &&
      (await this.runner.guard(found.extension, `/${command}`, () => found.item.getArgumentCompletions?.(prefix)));
    return { items: Array.isArray(items) ? items : [] };
  }

  /** Of two with one name, that of the extension which loaded later. */
  #registered<Kind extends "tools" | "commands" | "shortcuts">(kind: Kind): Registered<Kind>[] {
    const all = this.runner.extensions.flatMap((extension) =>
      [...extension[kind]].map(([name, item]) => ({ name, item, extension }) as Registered<Kind>),
    );
    return [...new Map(all.map((registered) => [registered.name, registered])).values()];
  }

  #slashCommands(): SlashCommand[] {
    return this.#registered("commands").map(({ name, item, extension }) => ({
      name,
      description: item.description,
      source: "extension",
      sourceInfo: extension.source,
      run: async (args) => {
        await this.runner.guard(extension, `/${name}`, () => item.handler(args, this.#host.commandContext));
      },
    }));
  }

  #toolFor(definition: ToolDefinition): Tool {
    const { name, description, parameters, executionMode, prepareArguments } = definition;
    const execute: Tool["execute"] = async (id, args, signal, onUpdate) =>
      checkedResult(
        await definition.execute(id, args, signal, (part) => onUpdate(checkedResult(part)), this.#host.context),
      );
    const tool = this.#tools.get(definition) ?? {
      name,
      description,
      parameters,
      executionMode,
      prepareArguments,
      execute,
    };
    this.#tools.set(definition, tool);
    return tool;
  }

  #toolGuidelines(): string {
    const active = this.#host.actions.getActiveTools();
    const lines = this.#registered("tools")
      .filter(({ name }) => active.includes(name))
      .flatMap(({ name, item }) =>
        [item.promptSnippet && `${name}: ${item.promptSnippet}`, item.promptGuidelines].flat(),
      );
    return [...new Set(lines)].flatMap((line) => (line ? `- ${line}` : [])).join("\n");
  }

  async #beforeRun(run: PlannedRun): Promise<void> {
    // A change of session that failed after `session_shutdown` left the old one open.
    await this.runner.startSession({ reason: "resume" });
    const content = run.messages.find((message) => message.role === "user")?.content ?? "";
    const { systemPrompt, messages } = await merge.chainRunStart(this.runner, {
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
    const { runner } = this;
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
    const { runner } = this;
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

interface Registered<Kind extends "tools" | "commands" | "shortcuts"> {
  name: string;
  item: NonNullable<ReturnType<Extension[Kind]["get"]>>;
  extension: Extension;
}
