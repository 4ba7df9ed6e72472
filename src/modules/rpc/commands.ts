// The commands that need only the core: prompts, queues, the model, and the current state.

import { Optional, Type } from "@sinclair/typebox";
import type { Choice, Dialog, DialogAnswer, Pith } from "../../core.ts";
import { nameOf, THINKING_LEVELS, thinkingLevelsOf } from "../../core.ts";
import * as client from "../../shared/client.ts";
import { command } from "../../shared/rpc.ts";
import { contextUsage, statsIn } from "../../shared/session-stats.ts";

declare module "../../shared/rpc.ts" {
  interface RpcCommands extends ReturnType<typeof generalCommands> {}
}

const text = Type.String();
const flag = Type.Boolean();
const anyOf = <const Word extends string>(words: readonly Word[]) => Type.Unsafe<Word>({ enum: words });
const QUEUE_MODE = anyOf(["all", "one-at-a-time"]);
const PROMPT = {
  message: text,
  images: Optional(Type.Array(Type.Object({ type: Type.Literal("image"), data: text, mimeType: text }))),
  files: Optional(Type.Array(text)),
  attach: Optional(flag),
  literal: Optional(flag),
  source: Optional(anyOf(["interactive", "rpc", "extension"])),
  streamingBehavior: Optional(anyOf(["steer", "followUp"])),
};
const ANSWER = { id: text, value: Optional(text), confirmed: Optional(flag), cancelled: Optional(flag) };

export function generalCommands(pith: Pith, isCompacting: () => boolean) {
  const { prompts, modelChoice, settingLayers, compaction, agent } = pith;
  return {
    prompt: command(PROMPT, (prompt) => prompts.send(prompt)),
    steer: command(PROMPT, (prompt) => prompts.enqueue(prompt, "steer")),
    follow_up: command(PROMPT, (prompt) => prompts.enqueue(prompt, "followUp")),
    abort: command({}, () => client.abortAll(pith)),
    clear_queue: command({}, () => client.takeQueued(agent)),
    wait_for_idle: command({}, () => prompts.waitForIdle()),
    compact: command({ customInstructions: Optional(text) }, (args) => compaction.compact(args.customInstructions)),
    abort_retry: command({}, () => pith.requests.abortRetry()),
    extension_ui_response: command(ANSWER, (answer) => answerDialog(pith, answer)),

    set_steering_mode: command({ mode: QUEUE_MODE }, ({ mode }) => settingLayers.set("steeringMode", mode)),
    set_follow_up_mode: command({ mode: QUEUE_MODE }, ({ mode }) => settingLayers.set("followUpMode", mode)),
    set_auto_compaction: command({ enabled: flag }, ({ enabled }) => settingLayers.set("compaction.enabled", enabled)),
    set_auto_retry: command({ enabled: flag }, ({ enabled }) => settingLayers.set("retry.enabled", enabled)),

    get_available_models: command({}, async () => ({ models: await pith.models.refresh() })),
    set_model: command({ provider: text, modelId: text }, async ({ provider, modelId }) =>
      modelChoice.switchTo({ model: await pith.models.exact(provider, modelId) }),
    ),
    cycle_model: command({}, () => cycleModel(pith)),
    get_available_thinking_levels: command({}, () => ({ levels: thinkingLevelsOf(agent.state.model) })),
    set_thinking_level: command({ level: anyOf(THINKING_LEVELS) }, ({ level }) => modelChoice.setLevel(level)),
    cycle_thinking_level: command({}, () => client.cycleLevel(pith)),

    get_state: command({}, () => stateOf(pith, isCompacting())),
    get_session_header: command({}, () => pith.session.header),
    get_session_stats: command({}, () => sessionStats(pith)),
    get_messages: command({}, () => ({ messages: [...agent.state.messages] })),
    get_transcript: command({}, () => ({ messages: client.transcriptOf(pith.session) })),
    get_last_assistant_text: command({}, () => ({ text: answerToLastPrompt(pith) ?? null })),
    get_context: command({}, () => client.nextRequest(pith)),
    get_commands: command({}, () => ({ commands: client.describeCommands(pith) })),
    get_argument_completions: command({ name: text, prefix: text }, async ({ name, prefix }) => ({
      items: (await prompts.commands().get(name)?.getArgumentCompletions?.(prefix)) ?? [],
    })),
    get_shortcuts: command({}, () => ({
      shortcuts: [...pith.registered.shortcuts.byName()].map(([key, { description }]) => ({ key, description })),
    })),
    run_shortcut: command({ key: text }, async ({ key }) => {
      const shortcut = pith.registered.shortcuts.byName().get(key.toLowerCase());
      if (!shortcut) throw new Error(`No extension has the shortcut ${key}.`);
      await shortcut.handler();
    }),
  };
}

/** An answer of the wrong shape still ends the dialog, so that a program which ignores the error does not hang. */
function answerDialog({ ui }: Pith, answer: DialogAnswer & { id: string }): void {
  const dialog = ui.answer(answer.id, answer);
  const lacking = dialog && !answer.cancelled && lackingIn(answer, dialog);
  if (lacking) throw new Error(`The dialog counts as cancelled, because its answer needs ${lacking}.`);
}

function lackingIn({ value, confirmed }: DialogAnswer, dialog: Dialog): string | undefined {
  if (dialog.method === "confirm") return confirmed === undefined ? '"confirmed"' : undefined;
  if (dialog.method !== "select") return value === undefined ? 'a "value"' : undefined;
  const isOption = dialog.options.some((option) => option === value);
  return isOption ? undefined : `a "value" from ${JSON.stringify(dialog.options)}`;
}

/** After a run that failed, an earlier prompt's answer would pass for this one's. */
function answerToLastPrompt({ agent }: Pith): string | undefined {
  const { messages } = agent.state;
  return client.lastReply(messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1));
}

function stateOf({ agent, session, settings, model, busy }: Pith, isCompacting: boolean) {
  return {
    model,
    thinkingLevel: agent.state.thinkingLevel,
    isStreaming: busy && (agent.running || !isCompacting),
    isCompacting,
    steeringMode: settings.steeringMode,
    followUpMode: settings.followUpMode,
    sessionFile: session.file,
    sessionId: session.header.id,
    sessionName: statsIn(session).name,
    autoCompactionEnabled: settings.compaction.enabled,
    messageCount: agent.state.messages.length,
    pendingMessageCount: agent.steering.messages.length + agent.followUps.messages.length,
  };
}

async function sessionStats(pith: Pith) {
  const { file, header } = pith.session;
  const { input, output, cacheRead, cacheWrite, ...counts } = await statsIn(pith.session).count();
  const tokens = { input, output, cacheRead, cacheWrite, total: input + output + cacheRead + cacheWrite };
  return { sessionFile: file, sessionId: header.id, ...counts, tokens, contextUsage: contextUsage(pith) };
}

async function cycleModel(pith: Pith): Promise<(Choice & { isScoped: false }) | null> {
  const { state } = pith.agent;
  const model = client.nextAfter(pith.models.available(), (one) => nameOf(one) === nameOf(state.model));
  if (!model) return null;
  return { model: await pith.modelChoice.switchTo({ model }), thinkingLevel: state.thinkingLevel, isScoped: false };
}
