// From the orchestrator to the extensions: the hooks and events of a run become theirs.

import type { AgentMessage, MaybePromise, ToolResult } from "../../../agent/types.ts";
import type { BuildSystemPromptOptions } from "../../../extensions/events.ts";
import { namingWhatLacks } from "../../../extensions/lacking.ts";
import * as merge from "../../../extensions/merge.ts";
import { AgentNotifications } from "../../../extensions/notifications.ts";
import { Runner } from "../../../extensions/runner.ts";
import { catchStrayErrors } from "../../../extensions/stray-errors.ts";
import type { SourceInfo } from "../../../extensions/types.ts";
import { imagesOf, textOf } from "../../../model/messages.ts";
import type { ToolCall } from "../../../model/types.ts";
import type { Core } from "../../core.ts";
import type { AppEvent } from "../../events.ts";
import type { Input, PlannedCompaction, PlannedRun } from "../../feature.ts";
import { Host } from "./host.ts";
import { Registrations } from "./registrations.ts";
import { SessionEvents } from "./session-events.ts";

export class Binding {
  readonly registered: Registrations;
  readonly sessions: SessionEvents;
  #runner: Runner;
  #host: Host;
  #notifications: AgentNotifications;
  #releaseErrors: () => void;

  constructor(core: Core) {
    this.#host = new Host(core);
    this.#runner = new Runner(this.#host);
    this.registered = new Registrations(this.#host, this.#runner);
    this.sessions = new SessionEvents(core, this.#runner);
    this.#notifications = new AgentNotifications(this.#runner);
    core.models.wireHooks = merge.wireHooks(this.#runner);
    const paths = (): string[] => this.#runner.extensions.map(({ source }) => source.path);
    this.#releaseErrors = catchStrayErrors(paths, (path, error) => this.#host.report(path, "background", error));
  }

  /** Replaces the extensions that are loaded. */
  async load(sources: SourceInfo[]): Promise<void> {
    await this.#runner.unload("reload");
    this.#host.reset();
    await this.#runner.load(sources);
  }

  async close(): Promise<void> {
    await this.#runner.unload("quit");
    this.#releaseErrors();
  }

  onInput(input: Input): Promise<Input | "handled"> {
    return merge.chainInput(this.#runner, input);
  }

  async beforeRun(run: PlannedRun): Promise<void> {
    // A change of session that failed after `session_shutdown` left the old one open.
    await this.#runner.startSession({ reason: "resume" });
    const content = run.messages.find((message) => message.role === "user")?.content ?? "";
    const { systemPrompt, messages } = await merge.chainRunStart(this.#runner, {
      prompt: textOf(content),
      images: imagesOf(content),
      systemPrompt: run.systemPrompt,
      systemPromptOptions: this.#promptOptions(),
    });
    run.systemPrompt = systemPrompt;
    run.messages.push(...this.#host.forNextPrompt.splice(0), ...messages);
  }

  transformContext(messages: AgentMessage[]): Promise<AgentMessage[]> {
    return merge.chainContext(this.#runner, messages);
  }

  beforeToolCall(call: ToolCall): Promise<{ block: string } | undefined> {
    return merge.gateToolCall(this.#runner, call);
  }

  async afterToolCall(call: ToolCall, result: ToolResult): Promise<ToolResult> {
    const changed = await merge.chainToolResult(this.#runner, call, result);
    // Twice the budget leaves room to add to a result that has filled it.
    return changed.content === result.content ? changed : this.#host.fit(changed, 2);
  }

  beforeCompaction(plan: PlannedCompaction): Promise<"cancel" | { summary: string } | undefined> {
    const { reason, customInstructions, signal, messages, ...rest } = plan;
    const preparation = { ...rest, messagesToSummarize: messages };
    return merge.planCompaction(this.#runner, { reason, customInstructions, signal, preparation });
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
      default:
        return this.sessions.announce(event);
    }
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
}
