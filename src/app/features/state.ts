// What a client can ask about the present, and its answers to dialogs.

import { Type } from "@sinclair/typebox";
import { convertToLlm } from "../../agent/messages.ts";
import type { QueueMode } from "../../agent/queue.ts";
import type { AgentMessage } from "../../agent/types.ts";
import { estimateMessageTokens, estimateTokens } from "../../model/budget.ts";
import { specOf, textOf } from "../../model/messages.ts";
import type { Message, Model, ThinkingLevel, ToolSpec } from "../../model/types.ts";
import type { Header } from "../../session/entries.ts";
import type { Core } from "../core.ts";
import { chain, command, type Feature, type SlashCommand } from "../feature.ts";

export interface AppState {
  model?: Model;
  thinkingLevel: ThinkingLevel;
  isStreaming: boolean;
  isCompacting: boolean;
  steeringMode: QueueMode;
  followUpMode: QueueMode;
  sessionFile?: string;
  sessionId: string;
  sessionName?: string;
  autoCompactionEnabled: boolean;
  messageCount: number;
  pendingMessageCount: number;
}

/** What the next request holds, with an estimate of each part's tokens. */
export interface NextRequest {
  systemPrompt: { text: string; tokens: number };
  tools: { tool: ToolSpec; tokens: number }[];
  messages: { message: Message; tokens: number }[];
}

export function state(core: Core) {
  const { agent } = core;
  let isCompacting = false;

  function getState(): AppState {
    return {
      model: core.model,
      thinkingLevel: agent.state.thinkingLevel,
      isStreaming: core.busy && (agent.running || !isCompacting),
      isCompacting,
      steeringMode: agent.steering.mode,
      followUpMode: agent.followUps.mode,
      sessionFile: core.session.file,
      sessionId: core.session.header.id,
      sessionName: core.session.name,
      autoCompactionEnabled: core.settings.compaction.enabled,
      messageCount: agent.state.messages.length,
      pendingMessageCount: agent.steering.messages.length + agent.followUps.messages.length,
    };
  }

  async function getContext(): Promise<NextRequest> {
    const text = agent.running ? agent.state.systemPrompt : core.prefix.propose();
    const context = await chain(core.features, agent.state.messages, (feature, all) => feature.transformContext?.(all));
    return {
      systemPrompt: { text, tokens: estimateTokens(text) },
      tools: core.prefix
        .tools()
        .map(specOf)
        .map((tool) => ({ tool, tokens: estimateTokens(JSON.stringify(tool)) })),
      messages: convertToLlm(context).map((message) => ({ message, tokens: estimateMessageTokens(message) })),
    };
  }

  function getLastText(): { text: string | null } {
    const textIn = (message?: AgentMessage): string => (message?.role === "assistant" ? textOf(message.content) : "");
    return { text: textIn(agent.state.messages.findLast(textIn)) || null };
  }

  function getCommands(): { commands: Pick<SlashCommand, "name" | "description" | "source" | "sourceInfo">[] } {
    const all = core.slashCommands();
    return {
      commands: all.map(({ name, description, source, sourceInfo }) => ({ name, description, source, sourceInfo })),
    };
  }

  function warnOfHiddenCommands(): void {
    const shown = new Map(core.slashCommands().map(({ name, sourceInfo }) => [name, sourceInfo?.path]));
    for (const { name, sourceInfo } of core.features.flatMap((feature) => feature.slashCommands?.() ?? [])) {
      if (sourceInfo?.path === shown.get(name)) continue;
      core.ui.notify(`/${name} is taken, so the one in ${sourceInfo?.path} cannot be used. Rename it.`, "warning");
    }
  }

  return {
    ready: warnOfHiddenCommands,
    reload: warnOfHiddenCommands,
    onEvent(event) {
      if (event.type === "compaction_start") isCompacting = true;
      if (event.type === "compaction_end") isCompacting = false;
    },
    commands: {
      get_state: command({}, getState),
      get_session_header: command({}, (): Header => core.session.header),
      get_messages: command({}, (): { messages: AgentMessage[] } => ({ messages: [...agent.state.messages] })),
      get_context: command({}, getContext),
      get_last_assistant_text: command({}, getLastText),
      get_commands: command({}, getCommands),
      extension_ui_response: command(
        {
          id: Type.String(),
          value: Type.Optional(Type.String()),
          confirmed: Type.Optional(Type.Boolean()),
          cancelled: Type.Optional(Type.Boolean()),
        },
        (answer): void => core.ui.answer(answer.id, answer),
      ),
    },
  } satisfies Feature;
}
